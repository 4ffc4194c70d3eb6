// Package export writes a run's rows and evidence as tables, in JSON lines, CSV or Parquet.
package export

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/report"
	"github.com/ardprobe/ardprobe/results/store"
)

// Format is a way to write a table.
type Format string

// The formats. docs/exports.md describes each.
const (
	JSONL   Format = "jsonl"
	CSV     Format = "csv"
	Parquet Format = "parquet"
)

// Table says what each line stands for.
type Table string

// The tables.
const (
	TableRows      Table = "rows"
	TableRequests  Table = "requests"
	TableDocuments Table = "documents"
	TableEntries   Table = "entries"
	TableFinds     Table = "finds"
)

// TableNames returns the name of every table.
func TableNames() []string {
	return []string{string(TableRows), string(TableRequests), string(TableDocuments), string(TableEntries), string(TableFinds)}
}

// Options say what is written, and how. The zero value writes all the rows as JSON lines.
type Options struct {
	Format Format
	Table  Table
	// Statuses, unless empty, are those of the only domains written.
	Statuses []results.Status
	// VerdictsOnly leaves out what AppendJSON does not give, so that each row follows from its own evidence.
	VerdictsOnly bool
}

type lineWriter[T any] interface {
	Write(*T) error
	Close() error
}

func newWriter[T any](w io.Writer, format Format, columns []column[T]) (lineWriter[T], error) {
	switch format {
	case JSONL, "":
		return &jsonWriter[T]{w: w, columns: columns}, nil
	case CSV:
		return newCSVWriter(w, columns), nil
	case Parquet:
		return newParquetWriter(w, columns), nil
	default:
		return nil, fmt.Errorf("no format of tables is called %q", format)
	}
}

// Rows writes a table of the listed domains that have a row, in list order, and returns its number of lines.
// It makes many small writes, so w should be buffered.
func Rows(ctx context.Context, w io.Writer, s *store.Store, run *store.Run, options Options) (int, error) {
	j := job{w: w, store: s, run: run, Options: options}
	switch options.Table {
	case TableRows, "":
		return j.rows(ctx)
	case TableFinds:
		return j.finds(ctx)
	case TableRequests:
		return j.requests(ctx)
	case TableDocuments:
		return writeTable(ctx, j, documentColumns(&run.Run), func(record *store.Record) ([]document, error) { return documentsOf(s, run, record) })
	case TableEntries:
		return writeTable(ctx, j, entryColumns(&run.Run), func(record *store.Record) ([]entry, error) {
			documents, err := documentsOf(s, run, record)
			return entriesOf(documents), err
		})
	default:
		return 0, fmt.Errorf("no table is called %q", options.Table)
	}
}

type job struct {
	w     io.Writer
	store *store.Store
	run   *store.Run
	Options
	// see, if set, is shown every row, whatever its status.
	see func(*results.Row)
}

func (j job) rows(ctx context.Context) (int, error) {
	var derived []column[results.Row]
	if !j.VerdictsOnly {
		publishers, err := report.PublishersOf(ctx, j.store, j.run)
		if err != nil {
			return 0, err
		}
		guesses, err := report.NewGuessFinder(&j.run.Run, j.store.Bodies)
		if err != nil {
			return 0, err
		}
		var guessedFor string
		if j.run.List.Subdomains() != nil {
			j.see = func(row *results.Row) { guessedFor = guesses.GuessedFor(row) }
		}
		derived = derivedColumns(&j.run.Run, publishers, &guessedFor)
	}
	out, err := j.rowWriter(derived)
	if err != nil {
		return 0, err
	}
	written := 0
	err = j.each(ctx, func(record *store.Record) error {
		written++
		return out.Write(&record.Row)
	})
	if err != nil {
		return written, err
	}
	return written, out.Close()
}

// rowWriter writes what every row has, and some more columns.
func (j job) rowWriter(more []rowColumn) (lineWriter[results.Row], error) {
	out, err := newWriter(j.w, j.Format, columns(&j.run.Run, more))
	if lines, ok := out.(*jsonWriter[results.Row]); ok {
		lines.columns, lines.start = more, func(b []byte, row *results.Row) ([]byte, error) { return AppendJSON(b, row, &j.run.Run) }
	}
	return out, err
}

func writeTable[T any](ctx context.Context, j job, columns []column[T], linesOf func(*store.Record) ([]T, error)) (written int, err error) {
	out, err := newWriter(j.w, j.Format, columns)
	if err != nil {
		return 0, err
	}
	err = j.each(ctx, func(record *store.Record) error {
		lines, err := linesOf(record)
		for i := 0; i < len(lines) && err == nil; i++ {
			err = out.Write(&lines[i])
			written++
		}
		return err
	})
	if err != nil {
		return written, err
	}
	return written, out.Close()
}

func (j job) wants(record *store.Record) bool {
	return len(j.Statuses) == 0 || slices.Contains(j.Statuses, record.Status)
}

func (j job) each(ctx context.Context, write func(*store.Record) error) error {
	read := j.Statuses
	if j.see != nil {
		read = nil
	}
	for record, err := range j.store.Scan(ctx, j.run, read...) {
		if err == nil && j.see != nil {
			j.see(&record.Row)
		}
		if err == nil && j.wants(record) {
			err = write(record)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
