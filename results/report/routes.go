package report

import (
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
)

// routeTally counts how domains publish.
type routeTally struct {
	outcomes [evidence.RouteCount][results.OutcomeCount]int
	// sets is indexed by a bit for each route found.
	sets             [1 << evidence.RouteCount]int
	fullySeen        int
	paths, relations splitTally
}

func (t *routeTally) add(row *results.Row, seen visibility) {
	set := 0
	for route, outcome := range row.Outcomes {
		t.outcomes[route][outcome]++
		if outcome == results.Found {
			set |= 1 << route
		}
	}
	if seen == present {
		t.sets[set]++
		t.fullySeen++
	}
	if visibilityOf(row.Outcomes[evidence.ARDJSON], row.Outcomes[evidence.AICatalogJSON]) == present {
		t.paths.add(row.Outcomes[evidence.ARDJSON] == results.Found, row.Outcomes[evidence.AICatalogJSON] == results.Found)
	}
	var current, older bool
	for i := range row.Sources {
		current = current || row.Sources[i].Relation == evidence.RelARD || row.Sources[i].Relation == evidence.RelBoth
		older = older || row.Sources[i].Relation == evidence.RelAICatalog || row.Sources[i].Relation == evidence.RelBoth
	}
	t.relations.add(current, older)
}

func (t *routeTally) fill(r *Report) {
	for route := range r.Run.KnownRoutes.Set().All() {
		n := t.outcomes[route]
		r.Routes = append(r.Routes, RouteFigures{
			Route: route, Found: n[results.Found], Absent: n[results.Absent], Broken: n[results.Broken],
			Unknown: n[results.Unknown], Skipped: n[results.Skipped],
			Share: newShare(n[results.Found], n[results.Found]+n[results.Absent]+n[results.Broken]),
		})
	}
	for set, count := range t.sets {
		if count == 0 {
			continue
		}
		overlap := Overlap{Share: newShare(count, t.fullySeen)}
		for route := range evidence.RouteCount {
			if set&(1<<route) != 0 {
				overlap.Routes = append(overlap.Routes, route)
			}
		}
		r.Overlap = append(r.Overlap, overlap)
	}
	largestFirst(r.Overlap, func(o Overlap) int { return o.Share.Count })
	r.Paths = t.paths.split()
	if r.CountedAs.Tries(evidence.Link) {
		r.Relations = new(t.relations.split())
	}
}

type splitTally struct{ newOnly, both, oldOnly int }

func (t *splitTally) add(current, older bool) {
	switch {
	case current && older:
		t.both++
	case current:
		t.newOnly++
	case older:
		t.oldOnly++
	}
}

func (t *splitTally) split() Split {
	all := t.newOnly + t.both + t.oldOnly
	return Split{NewOnly: newShare(t.newOnly, all), Both: newShare(t.both, all), OldOnly: newShare(t.oldOnly, all)}
}
