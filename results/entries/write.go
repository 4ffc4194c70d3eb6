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
	l.change, l.err = e.Change, e.WriteLine(&l.text)
	return l
}

// WriteCatalogs brings the folder in step with the listing, and closes it.
func (l *Listing) WriteCatalogs(ctx context.Context, folder *Folder, leftOut func(Omission) error) (files, entries int, err error) {
	defer folder.Close()
	err = l.Catalogs(ctx, func(c Catalog) error {
		files, entries = files+1, entries+c.Entries
		return folder.Write(c)
	}, leftOut)
	if err != nil {
		return 0, 0, err
	}
	return files, entries, folder.Finish()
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
		return o.WriteLine(w)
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
