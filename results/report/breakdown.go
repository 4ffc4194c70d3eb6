package report

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ardprobe/ardprobe/results"
)

// Breakdown is adoption by the values of one column. Its groups hold every domain probed, once.
type Breakdown struct {
	Column string `json:"column"`
	Source string `json:"source"`
	// Groups has the largest first, and ties by name.
	Groups []Group `json:"groups"`
	// NoValue holds the domains with an empty cell, and NoRow those that the source says nothing of.
	NoValue *Group `json:"no_value,omitzero"`
	NoRow   *Group `json:"no_row,omitzero"`
}

// breakdownTally has a count for each group of each grouping.
type breakdownTally struct {
	groupings []*Grouping
	counts    [][]groupCount
}

func newBreakdownTally(groupings []*Grouping) (t breakdownTally) {
	for _, g := range groupings {
		t.groupings, t.counts = append(t.groupings, g), append(t.counts, make([]groupCount, len(g.labels)))
	}
	return t
}

func (t *breakdownTally) add(row *results.Row, seen visibility) {
	for i, g := range t.groupings {
		t.counts[i][g.groups[row.Ordinal]].add(row, seen)
	}
}

func (t *breakdownTally) fill(r *Report) {
	for i, g := range t.groupings {
		b := Breakdown{Column: g.column, Source: g.source}
		for index, count := range t.counts[i] {
			switch {
			case count.domains == 0:
			case index == groupNoRow:
				b.NoRow = new(count.group(g.noRow))
			case index == groupNoValue:
				b.NoValue = new(count.group(g.noValue))
			default:
				b.Groups = append(b.Groups, count.group(g.labels[index]))
			}
		}
		slices.SortFunc(b.Groups, func(x, y Group) int { return cmp.Or(y.Domains-x.Domains, strings.Compare(x.Name, y.Name)) })
		r.Breakdowns = append(r.Breakdowns, b)
	}
}
