package export

import (
	"encoding/csv"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/ardprobe/ardprobe/internal/plain"
	"github.com/ardprobe/ardprobe/results/evidence"
)

type csvWriter[T any] struct {
	w       *csv.Writer
	columns []column[T]
	fields  []string
}

func newCSVWriter[T any](w io.Writer, columns []column[T]) *csvWriter[T] {
	c := &csvWriter[T]{csv.NewWriter(w), columns, make([]string, len(columns))}
	for i, column := range columns {
		c.fields[i] = column.name
	}
	_ = c.w.Write(c.fields) // The writer keeps an error for its next call.
	return c
}

func (c *csvWriter[T]) Write(row *T) error {
	for i := range c.columns {
		c.fields[i] = field(c.columns[i].kind, c.columns[i].read(row))
	}
	return c.w.Write(c.fields)
}

func (c *csvWriter[T]) Close() error {
	c.w.Flush()
	return c.w.Error()
}

func field(kind kind, c cell) string {
	switch {
	case !c.filled, kind == ownText:
		return c.text
	case kind == foreignText:
		return inert(c.text)
	case kind == prose:
		return plain.Cell(c.text)
	case kind == boolean:
		return strconv.FormatBool(c.number != 0)
	case kind == moment:
		return evidence.Time(c.number).UTC().Format(time.RFC3339)
	default:
		return strconv.FormatInt(c.number, 10)
	}
}

// inert percent-encodes whatever could start a formula or would need quotes. Quotes are no way out:
// much of the world's spreadsheets split cells at a semicolon in spite of them, and DuckDB fails on
// one that first appears after the rows from which it guesses the dialect.
func inert(text string) string {
	var encoded []byte
	for i := range len(text) {
		c := text[i]
		switch starts := i == 0 && strings.IndexByte(plain.FormulaStarts+"'", c) >= 0; {
		case starts || c <= ' ' || c > '~' || c == ',' || c == ';' || c == '"' || c == '\\':
			if encoded == nil {
				encoded = []byte(text[:i])
			}
			encoded = fmt.Appendf(encoded, "%%%02X", c)
		case encoded != nil:
			encoded = append(encoded, c)
		}
	}
	if encoded == nil {
		return text
	}
	return string(encoded)
}
