package report

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"strings"

	"github.com/ardprobe/ardprobe/internal/plain"
)

// The layout of a downloaded chart, in pixels.
const (
	svgWidth, svgMargin      = 920.0, 24.0
	svgLine                  = 18.0
	svgPlotLeft, svgPlotSpan = 350.0, 290.0
	svgPlotHeight            = 220.0
)

// The lengths at which text wraps, in characters, since SVG cannot wrap it.
const titleLength, labelLength, noteLength = 80, 44, 130

const svgInk, svgMuted = "#1b1e23", "#5c626b"

var toneColours = map[tone]string{"": "#5aa7c4", toneUnseen: "#e3a24d", toneQuiet: "#b9bcc0", toneAdds: "#3d9970", toneRemoves: "#c8553d"}

// drawing is an SVG that grows downwards from y.
type drawing struct {
	strings.Builder
	y float64
}

// svg carries its title, numbers, note and source, since the file travels without its page.
func (c *chart) svg(r *Report) string {
	d := drawing{y: svgMargin}
	heading := c.Title
	if len(c.Flags) > 0 {
		heading += " (" + strings.Join(c.Flags, ", ") + ")"
	}
	d.paragraph(heading, titleLength, `font-size="17" font-weight="bold"`)
	d.y += svgLine / 2
	switch {
	case c.Curve != nil:
		d.curve(c)
	case c.Series:
		d.columns(c)
	default:
		d.bars(c)
	}
	d.y += svgLine / 2
	small := `font-size="12" fill="` + svgMuted + `"`
	d.paragraph(c.Note, noteLength, small)
	d.paragraph("Source: "+citation(r), noteLength, small)
	return fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" width="%[1]g" height="%[2]g" viewBox="0 0 %[1]g %[2]g" font-family="Helvetica, Arial, sans-serif" font-size="13" fill="%[3]s" role="img">`+
		`<title>%[4]s</title><rect width="100%%" height="100%%" fill="#fff"/>%[5]s</svg>`, svgWidth, d.y+svgMargin, svgInk, xmlText(heading), d.String())
}

func (d *drawing) bars(c *chart) {
	along := func(percent float64) float64 { return svgPlotLeft + percent*svgPlotSpan/100 }
	muted := `font-size="12" fill="` + svgMuted + `"`
	measure := c.ShareOf
	if measure == "" {
		measure = c.Columns[len(c.Columns)-1]
	} else if !c.NoInterval {
		measure += " (line: 95% interval)"
	}
	d.y += svgLine
	d.text(svgMargin, d.y, c.Label, muted)
	d.text(along(100)+12, d.y, measure, muted)
	d.text(along(0), d.y, "0", muted)
	d.text(along(100), d.y, c.Scale, muted+` text-anchor="end"`)
	for i, row := range c.Rows {
		d.y += 8
		top := d.y + 5
		d.paragraph(row.Label, labelLength, "")
		if row.Missing != "" {
			d.text(along(0), top+13, notMeasured, muted)
			continue
		}
		d.rect(along(row.Start), top, row.Bar*svgPlotSpan/100, 16, row.Tone)
		if row.High > 0 {
			d.line(along(row.Low), top+8, along(row.High), top+8)
		}
		if c.Steps && i < len(c.Rows)-1 {
			d.line(along(row.Level), top, along(row.Level), d.y+13)
		}
		d.text(along(100)+12, top+13, c.valueOf(row), "")
	}
}

func (c *chart) valueOf(row chartRow) string {
	switch {
	case c.ShareOf != "" && row.High > 0:
		return row.Percent + " (" + row.Interval + "), " + row.Fraction
	case c.ShareOf != "":
		return row.Percent + ", " + row.Fraction
	case c.Steps:
		total := row.Cells[len(row.Cells)-1] + " of " + row.Cells[len(row.Cells)-2]
		if change := strings.TrimSpace(row.Cells[0] + " " + row.Cells[1]); change != "" {
			return change + ", making " + total
		}
		return total
	default:
		return row.Cells[len(row.Cells)-1]
	}
}

// axes draws the frame of a chart over time, and returns its left edge, width and baseline.
func (d *drawing) axes(c *chart, top string) (left, width, base float64) {
	left, width, base = 3*svgMargin, svgWidth-4*svgMargin, d.y+2*svgLine+svgPlotHeight
	first, last := c.Rows[0], c.Rows[len(c.Rows)-1]
	d.text(svgMargin, d.y+svgLine, c.ShareOf, "")
	d.line(left, base, left+width, base)
	d.line(left, base, left, base-svgPlotHeight)
	d.text(left-6, base, "0", `text-anchor="end"`)
	d.text(left-6, base-svgPlotHeight+10, top, `text-anchor="end"`)
	d.text(left, base+svgLine, first.Label+": "+first.Percent+", "+first.Fraction, "")
	d.text(left+width, base+svgLine, last.Label+": "+last.Percent+", "+last.Fraction, `text-anchor="end"`)
	d.y = base + svgLine
	return left, width, base
}

func (d *drawing) curve(c *chart) {
	left, width, base := d.axes(c, c.Curve.Top)
	at := func(x, y float64) (float64, float64) { return left + x*width/100, base - (100-y)*svgPlotHeight/100 }
	for _, dot := range c.Curve.Dots {
		fromX, fromY := at(dot.FromX, dot.FromY)
		x, y := at(dot.X, dot.Y)
		d.line(fromX, fromY, x, y)
		fmt.Fprintf(d, `<circle cx="%.1f" cy="%.1f" r="4"><title>%s</title></circle>`, x, y, xmlText(dot.Label))
	}
}

func (d *drawing) columns(c *chart) {
	left, width, base := d.axes(c, c.Scale)
	each := width / float64(len(c.Rows))
	for i, row := range c.Rows {
		height := row.Bar * svgPlotHeight / 100
		d.rect(left+(float64(i)+0.1)*each, base-height, 0.8*each, height, row.Tone)
	}
}

func (d *drawing) rect(x, y, width, height float64, t tone) {
	fmt.Fprintf(d, `<rect x="%.1f" y="%.1f" width="%.1f" height="%.1f" fill="%s"/>`, x, y, width, height, toneColours[t])
}

func (d *drawing) line(x1, y1, x2, y2 float64) {
	fmt.Fprintf(d, `<line x1="%.1f" y1="%.1f" x2="%.1f" y2="%.1f" stroke="%s"/>`, x1, y1, x2, y2, svgInk)
}

func (d *drawing) text(x, y float64, words, attributes string) {
	fmt.Fprintf(d, `<text x="%.1f" y="%.1f" %s>%s</text>`, x, y, attributes, xmlText(words))
}

// paragraph breaks lines at a space or, in a word too long for one, anywhere.
func (d *drawing) paragraph(words string, length int, attributes string) {
	for rest := []rune(plain.Line(words)); len(rest) > 0; {
		end := len(rest)
		if end > length {
			for end = length; end > 0 && rest[end-1] != ' '; {
				end--
			}
			end = cmp.Or(end, length)
		}
		d.y += svgLine
		d.text(svgMargin, d.y, string(rest[:end]), attributes)
		rest = rest[end:]
	}
}

func xmlText(words string) string {
	var out strings.Builder
	_ = xml.EscapeText(&out, []byte(plain.Line(words))) // A strings.Builder does not fail.
	return out.String()
}
