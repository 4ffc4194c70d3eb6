package export

import (
	"encoding/csv"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/ardprobe/ardprobe/internal/plain"
	"github.com/ardprobe/ardprobe/results"
)

type csvWriter struct {
	w       *csv.Writer
	columns []column
	fields  []string
}

func newCSVWriter(w io.Writer, columns []column) *csvWriter {
	c := &csvWriter{csv.NewWriter(w), columns, make([]string, len(columns))}
	for i, column := range columns {
		c.fields[i] = column.name
	}
	_ = c.w.Write(c.fields) // The writer keeps an error for its next call.
	return c
}

func (c *csvWriter) write(row *results.Row) error {
	for i := range c.columns {
		c.fields[i] = field(c.columns[i].kind, c.columns[i].read(row))
	}
	return c.w.Write(c.fields)
}

func (c *csvWriter) finish() error {
	c.w.Flush()
	return c.w.Error()
}

func field(kind kind, c cell) string {
	switch {
	case !c.filled, kind == ownText:
		return c.text
	case kind == foreignText:
		return inert(c.text)
	case kind == boolean:
		return strconv.FormatBool(c.number != 0)
	case kind == moment:
		return results.Time(c.number).UTC().Format(time.RFC3339)
	default:
		return strconv.FormatInt(c.number, 10)
	}
}

// inert puts an apostrophe wherever a spreadsheet could start a formula: at the start of the text,
// and after a semicolon, at which it splits cells in much of the world whatever our quotes say.
func inert(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r <= ' ' || r > '~' || r == ';' }) && !startsFormula(text) {
		return text
	}
	cells := strings.Split(plain.Line(text), ";")
	for i, cell := range cells {
		if startsFormula(cell) {
			cells[i] = "'" + cell
		}
	}
	return strings.Join(cells, ";")
}

func startsFormula(text string) bool {
	text = strings.TrimLeft(text, ` "`)
	return text != "" && strings.IndexByte("=+-@", text[0]) >= 0
}
