package entries

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
)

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
