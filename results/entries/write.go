package entries

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/ardprobe/ardprobe/internal/ordered"
)

// WriteEntries writes a line for each entry or, given an earlier listing, for each that differs
// from it. It counts the lines by their Change.
func (l *Listing) WriteEntries(ctx context.Context, w io.Writer, earlier *Listing, leftOut func(Omission) error) (map[Change]int, error) {
	lines := entriesAs(ctx, l, leftOut, lineOf)
	if earlier != nil {
		lines = ordered.Map(l.Since(ctx, earlier, leftOut), func(e *Entry) (line, error) { return lineOf(e), nil })
	}
	counts := map[Change]int{}
	for line, err := range lines {
		if err = cmp.Or(err, line.err); err == nil {
			_, err = w.Write(line.text.Bytes())
		}
		if err != nil {
			return nil, err
		}
		counts[line.change]++
	}
	return counts, nil
}

type line struct {
	change Change
	text   bytes.Buffer
	err    error
}

func lineOf(e *Entry) (l line) {
	l.change, l.err = e.Change, e.writeJSON(&l.text)
	return l
}

// CatalogCounts sums up the catalogs that were written.
type CatalogCounts struct{ Files, Entries, Emptied, TrustStripped int }

// WriteCatalogs brings the folder in step with the listing, and closes it. Given an earlier listing,
// the folder is left with only the catalogs that differ from it, unless it holds a whole export.
func (l *Listing) WriteCatalogs(ctx context.Context, folder *Folder, earlier *Listing, leftOut func(Omission) error) (counts CatalogCounts, err error) {
	defer folder.Close()
	write := func(parts []Catalog) error {
		for _, c := range parts {
			counts.Files, counts.Entries, counts.TrustStripped = counts.Files+1, counts.Entries+c.Entries, counts.TrustStripped+c.TrustStripped
			if c.Entries == 0 {
				counts.Emptied++
			}
			if err := folder.Write(c); err != nil {
				return err
			}
		}
		return nil
	}
	if earlier == nil || folder.HoldsWholeExport() {
		err = l.Catalogs(ctx, write, leftOut)
	} else if err = folder.markAsChanges(); err == nil {
		err = l.catalogsSince(ctx, earlier, write, leftOut)
	}
	if err != nil {
		return counts, err
	}
	return counts, folder.Finish()
}

// shownOmissions is the number of entries that a summary names for each reason.
const shownOmissions = 5

// Omissions sums up what an export left out.
type Omissions map[Reason]omitted

type omitted struct {
	count int
	first []Omission
}

// Recorder returns a function that counts an omission, and writes it to w as a line of JSON.
func (all Omissions) Recorder(w io.Writer) func(Omission) error {
	return func(o Omission) error {
		sum := all[o.Reason]
		if sum.count++; sum.count <= shownOmissions {
			sum.first = append(sum.first, o)
		}
		all[o.Reason] = sum
		return o.writeJSON(w)
	}
}

// String gives the count and the first entries for each reason, for a terminal.
func (all Omissions) String() string {
	var out strings.Builder
	for _, reason := range slices.Sorted(maps.Keys(all)) {
		sum := all[reason]
		fmt.Fprintf(&out, "Left out as %s: %d\n", reason, sum.count)
		for _, o := range sum.first {
			fmt.Fprintf(&out, "  %.200q from %.200q\n", o.Identifier, o.URL)
		}
		if more := sum.count - len(sum.first); more > 0 {
			fmt.Fprintf(&out, "  and %d more\n", more)
		}
	}
	return out.String()
}
