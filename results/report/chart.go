package report

import (
	"encoding/base64"
	"encoding/csv"
	"html/template"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/ardprobe/ardprobe/internal/plain"
)

// chart is a figure laid out for the page.
type chart struct {
	figure
	Rows []chartRow
	// Scale labels the far end of the bars, if they show shares.
	Scale string
	// CSV and SVG are URLs that hold the figure's data and its picture, if it has one. File is their name, less the extension.
	CSV, SVG template.URL
	File     string
	// Flags say that the figures are simulated, partial, of a sample by rank or recounted.
	Flags []string
}

type chartRow struct {
	line
	Fraction, Percent, Interval string
	// Bar, Low and High are percentages of the scale.
	Bar, Low, High float64
	// In a chart of steps, a bar begins at Start, and the count stands at Level after it.
	Start, Level float64
	// Cells are the counts as they are shown.
	Cells []string
}

// Span is the number of cells that follow the label in a row of shares.
func (c chart) Span() int {
	const shareCells = 4
	span := len(c.Columns) + shareCells
	if c.NoInterval {
		span--
	}
	if c.Plain {
		span--
	}
	return span
}

func newChart(f figure, r *Report) chart {
	c := chart{figure: f, Flags: flags(r)}
	c.Plain = f.Plain || !f.worthDrawing()
	top := f.scale()
	along := func(value float64) float64 { return math.Round(min(value/top, 1)*10_000) / 100 }
	for _, l := range f.Lines {
		row := chartRow{line: l, Fraction: l.Share.fraction(), Percent: l.Share.percent(), Interval: l.Share.interval()}
		if e := l.Share.Estimate; e != nil {
			row.Bar = along(e.Value)
			if !f.NoInterval && row.Interval != noNumber {
				row.Low, row.High = along(e.Low), along(e.High)
			}
		} else if f.ShareOf == "" && len(l.Counts) > 0 {
			row.Bar = along(float64(l.Counts[len(l.Counts)-1]))
		}
		for _, count := range l.Counts {
			row.Cells = append(row.Cells, plain.Number(count))
		}
		c.Rows = append(c.Rows, row)
	}
	if f.Steps {
		layOutWaterfall(c.Rows)
	}
	if f.ShareOf != "" {
		c.Scale = strconv.FormatFloat(100*top, 'f', -1, 32) + "%"
	}
	c.CSV = dataURL("text/csv", f.csv(r))
	if !c.Plain {
		c.SVG = dataURL("image/svg+xml", c.svg(r))
	}
	name := append(flags(r), "ard", r.Date, f.ID)
	if r.AsRule != nil && (f.Steps || f.ID == besideID) {
		name = append(name, r.AsRule.Rule.Name)
	}
	c.File = notInFileName.ReplaceAllString(strings.Join(name, "-"), "-")
	return c
}

var notInFileName = regexp.MustCompile(`[^A-Za-z0-9]+`)

func dataURL(mediaType, content string) template.URL {
	return template.URL("data:" + mediaType + ";charset=utf-8;base64," + base64.StdEncoding.EncodeToString([]byte(content)))
}

// worthDrawing reports whether there are two numbers to compare, and one that is not 0.
func (f *figure) worthDrawing() bool {
	numbers, positive := 0, false
	for _, l := range f.Lines {
		if e := l.Share.Estimate; e != nil {
			numbers, positive = numbers+1, positive || e.Value > 0
		} else if f.ShareOf == "" && len(l.Counts) > 0 {
			numbers, positive = numbers+1, positive || l.Counts[len(l.Counts)-1] > 0
		}
	}
	return numbers > 1 && positive
}

// layOutWaterfall makes a waterfall: between the two totals, each bar reaches from the count before its step to the count after.
func layOutWaterfall(rows []chartRow) {
	// thinnest keeps a step of one site in sight.
	const thinnest = 0.5
	for i := range rows {
		row := &rows[i]
		row.Level = row.Bar
		for column, sign := range []string{"+", "−"} {
			row.Cells[column] = sign + row.Cells[column]
			if row.Counts[column] == 0 {
				row.Cells[column] = ""
			}
		}
		if i == 0 || i == len(rows)-1 {
			continue
		}
		before := &rows[i-1]
		row.Bar = 0
		if change := row.Counts[len(row.Counts)-1] - before.Counts[len(before.Counts)-1]; change != 0 {
			row.Bar, row.Tone = max(thinnest, math.Round(100*math.Abs(row.Level-before.Level))/100), toneAdds
			if change < 0 {
				row.Tone = toneRemoves
			}
		}
		row.Start = min(row.Level, before.Level, 100-row.Bar)
	}
}

// scale returns the value at the far end of the bars. The wide interval of one tiny group may run
// past it, rather than flatten every bar.
func (f *figure) scale() float64 {
	var value, high float64
	for _, l := range f.Lines {
		if e := l.Share.Estimate; e != nil {
			value, high = max(value, e.Value), max(high, e.High)
		} else if f.ShareOf == "" && len(l.Counts) > 0 {
			value = max(value, float64(l.Counts[len(l.Counts)-1]))
		}
	}
	if f.ShareOf == "" || high == 0 {
		return max(value, 1)
	}
	if value > 0 {
		high = min(high, 2*value)
	}
	step := math.Pow(10, math.Floor(math.Log10(high)))
	return min(1, math.Ceil(high/step)*step)
}

// csv carries the flags, such as "simulated", on every line, since the file travels without its page.
func (f *figure) csv(r *Report) string {
	head := append([]string{plain.Cell(f.Label)}, f.Columns...)
	if f.ShareOf != "" {
		head = append(head, "Count", "Of", "Share", "Low (95%)", "High (95%)")
	}
	records := [][]string{append(head, "Note")}
	for _, l := range f.Lines {
		record := []string{plain.Cell(l.Label)}
		for _, count := range l.Counts {
			record = append(record, strconv.Itoa(count))
		}
		if f.ShareOf != "" && l.Missing == "" {
			record = append(record, strconv.Itoa(l.Share.Count), strconv.Itoa(l.Share.Of))
		}
		if e := l.Share.Estimate; e != nil {
			for _, value := range []float64{e.Value, e.Low, e.High} {
				record = append(record, strconv.FormatFloat(value, 'f', -1, 64))
			}
		}
		record = append(record, make([]string, len(head)-len(record))...)
		notes := flags(r)
		if l.Missing != "" {
			notes = append(notes, l.Missing)
		}
		records = append(records, append(record, strings.Join(notes, ", ")))
	}
	var out strings.Builder
	_ = csv.NewWriter(&out).WriteAll(records) // A strings.Builder does not fail.
	return out.String()
}

func flags(r *Report) (words []string) {
	if r.Simulated {
		words = append(words, "simulated")
	}
	if r.Partial {
		words = append(words, "partial")
	}
	if r.Run.List.Stratified() {
		words = append(words, "sample by rank")
	}
	if r.CountedAs != r.Run.Settings.Method || r.RecountRules != 0 {
		words = append(words, "recount as "+r.CountedAs.String())
	}
	return words
}
