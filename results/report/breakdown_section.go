package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ardprobe/ardprobe/internal/plain"
)

// shownGroups is the number of a column's values that people are shown.
const shownGroups = 50

// breakdownSections is empty unless a breakdown was asked for.
func breakdownSections(r *Report) []section {
	if len(r.Breakdowns) == 0 {
		return nil
	}
	s := section{ID: "by", Title: "Adoption by group", Lead: groupLead}
	for i, b := range r.Breakdowns {
		groups, note := slices.Clone(b.Groups), "From "+plain.Line(b.Source)+"."
		if len(groups) > shownGroups+1 {
			// Small groups may hold all the publishers.
			largestFirst(groups, func(g Group) int { return g.Serving })
			groups = foldGroups(groups, shownGroups)
			note += fmt.Sprintf(" These are the %d with the most publishers, of %s; the JSON report has them all.", shownGroups, plain.Number(len(b.Groups)))
		}
		for _, rest := range []*Group{b.NoValue, b.NoRow} {
			if rest != nil {
				groups = append(groups, *rest)
			}
		}
		column := plain.Line(b.Column)
		f := groupFigure(fmt.Sprint("by-column-", i+1), "By "+column, column, groups, noneProbed)
		f.Note = strings.TrimSpace(note + " " + f.Note)
		s.Figures = append(s.Figures, f)
	}
	return []section{s}
}
