// Package export writes a run's rows as JSON lines, CSV or Parquet.
package export

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/store"
)

// Format is a way to write rows.
type Format string

// The formats. docs/exports.md describes each.
const (
	JSONL   Format = "jsonl"
	CSV     Format = "csv"
	Parquet Format = "parquet"
)

// Options say which rows are written, and how. The zero value writes all of them as JSON lines.
type Options struct {
	Format Format
	// Statuses, unless empty, are the only ones written.
	Statuses []results.Status
}

type rowWriter interface {
	write(*results.Row) error
	finish() error
}

// Rows writes one row for each listed domain that has one, in list order, and returns their number.
// It makes many small writes, so w should be buffered.
func Rows(ctx context.Context, w io.Writer, s *store.Store, run *store.Run, options Options) (int, error) {
	var out rowWriter
	switch options.Format {
	case JSONL, "":
		out = &jsonWriter{w: w, run: &run.Run}
	case CSV:
		out = newCSVWriter(w, columns(&run.Run))
	case Parquet:
		out = newParquetWriter(w, columns(&run.Run))
	default:
		return 0, fmt.Errorf("no format of rows is called %q", options.Format)
	}
	written := 0
	for record, err := range s.Scan(ctx, run) {
		if err != nil {
			return written, err
		}
		if len(options.Statuses) > 0 && !slices.Contains(options.Statuses, record.Status) {
			continue
		}
		if err := out.write(&record.Row); err != nil {
			return written, err
		}
		written++
	}
	return written, out.finish()
}
