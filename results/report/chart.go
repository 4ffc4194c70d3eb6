package report

import (
	"encoding/base64"
	"encoding/csv"
	"html/template"
	"math"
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
	// CSV is a URL that holds the figure's data, and File its name.
	CSV  template.URL
	File string
}

type chartRow struct {
	line
	Fraction, Percent, Interval string
	// Bar, Low and High are percentages of the scale.
	Bar, Low, High float64
}

// Span is the number of cells that follow the label in a row of shares.
func (c chart) Span() int {
	const shareCells = 4
	if c.NoInterval {
		return len(c.Columns) + shareCells - 1
	}
	return len(c.Columns) + shareCells
}

func newChart(f figure, r *Report) chart {
	c := chart{figure: f}
	top := f.scale()
	along := func(value float64) float64 { return math.Round(min(value/top, 1)*10_000) / 100 }
	for _, l := range f.Lines {
		row := chartRow{line: l, Fraction: l.Share.fraction(), Percent: l.Share.percent(), Interval: l.Share.interval()}
		if e := l.Share.Estimate; e != nil {
			if row.Bar = along(e.Value); !f.NoInterval && row.Interval != noNumber {
				row.Low, row.High = along(e.Low), along(e.High)
			}
		} else if f.ShareOf == "" && len(l.Counts) > 0 {
			row.Bar = along(float64(l.Counts[len(l.Counts)-1]))
		}
		c.Rows = append(c.Rows, row)
	}
	if f.ShareOf != "" {
		c.Scale = strconv.FormatFloat(100*top, 'f', -1, 32) + "%"
	}
	c.CSV = template.URL("data:text/csv;charset=utf-8;base64," + base64.StdEncoding.EncodeToString([]byte(f.csv(r))))
	c.File = strings.Join(append(flags(r), "ard", r.Date, f.ID), "-") + ".csv"
	return c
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

// csv carries the words "simulated" and "partial" on every line, since the file travels without its page.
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
	return words
}
