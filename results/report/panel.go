package report

import (
	"context"
	"slices"

	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
	"github.com/ardprobe/ardprobe/results/store"
)

// Growth follows one panel of sites over a series of runs. The panel is the domains that the first run
// and the last both saw in full, so neither blocking nor a changed list can move its figures.
type Growth struct {
	// Method is the narrowest of the runs' methods, under which all are counted.
	Method results.Method `json:"method"`
	// Shared counts the domains on both the first list and the last, and Sites those in the panel.
	Shared int `json:"on_both_lists"`
	Sites  int `json:"sites"`
	// Joined and Left count the domains that are only on the last list, and only on the first.
	Joined int `json:"joined_list"`
	Left   int `json:"left_list"`
	// Change is from the first run to the last.
	Change Change `json:"change"`
	// Outside counts the changes that a diff of those two runs names beside the panel's: where a website
	// came or went, or a publisher was seen only in part.
	Outside Turnover `json:"outside_panel"`
	Points  []Point  `json:"points"`
}

// Turnover counts the sites that began to publish, and those that stopped.
type Turnover struct {
	Adopted int `json:"adopted"`
	Dropped int `json:"dropped"`
}

// Point is the panel at one run.
type Point struct {
	Run      RunRef `json:"run"`
	Adoption Share  `json:"adoption"`
	// Turnover is since the point before.
	Turnover
	// Carried counts the sites that the run did not list or see in full. Each keeps its last known state,
	// so a change behind a block shows when the site is seen again.
	Carried int `json:"carried"`
}

// standing is what a row tells a panel.
type standing uint8

const (
	standingUnknown standing = iota
	// These two have a status, but were not seen in full.
	looselyAbsent
	looselyPresent
	fullyAbsent
	fullyPresent
)

func (s standing) seenInFull() bool { return s >= fullyAbsent }
func (s standing) publishes() bool  { return s == looselyPresent || s == fullyPresent }

func (t *Turnover) add(before, after standing) {
	switch {
	case before == standingUnknown || after == standingUnknown || before.publishes() == after.publishes():
	case after.publishes():
		t.Adopted++
	default:
		t.Dropped++
	}
}

// panel makes a Growth from the census of the last run, and then those of the others, oldest first.
type panel struct {
	method results.Method
	// routes are those that every run knew.
	routes evidence.RouteSet
	last   census
	// states has the last known state of each domain of last, and standingUnknown for one outside the panel.
	states []standing
	growth Growth
}

func newPanel(series []results.Run, counted results.Method) *panel {
	p := &panel{method: counted, routes: evidence.AllRoutes}
	for i := range series {
		p.method, p.routes = max(p.method, series[i].Settings.Method), p.routes&series[i].KnownRoutes.Set()
	}
	return p
}

func (p *panel) standingOf(row *results.Row) standing {
	status := row.Status
	if p.method != results.Full {
		status = row.PathsStatus()
	} else if status == results.StatusServing && !slices.ContainsFunc(row.Sources, func(s results.Source) bool { return p.routes.Has(s.Route) }) {
		// It may have served by that route before any run tried it.
		return standingUnknown
	}
	switch seen := visibilityUnder(p.method, row); {
	case seen == present:
		return fullyPresent
	case seen == absent:
		return fullyAbsent
	case status == results.StatusServing:
		return looselyPresent
	case status == results.StatusNotServing || status == results.StatusNoSite:
		return looselyAbsent
	default:
		return standingUnknown
	}
}

// enrol chooses the panel's sites.
func (p *panel) enrol(first census) {
	g := &p.growth
	p.states = make([]standing, len(p.last))
	var turnover Turnover
	for i, j := range matches(first, p.last) {
		g.Shared++
		if before, after := standingIn(first[i]), standingIn(p.last[j]); before.seenInFull() && after.seenInFull() {
			g.Sites++
			p.states[j] = before
			turnover.add(before, after)
		} else {
			g.Outside.add(before, after)
		}
	}
	g.Method, g.Joined, g.Left = p.method, len(p.last)-g.Shared, len(first)-g.Shared
	g.Change = newChange(turnover.Adopted, turnover.Dropped, g.Sites)
}

func (p *panel) add(run *results.Run, c census) {
	if p.states == nil {
		p.enrol(c)
	}
	point := Point{Run: refOf(run), Carried: p.growth.Sites}
	for i, j := range matches(c, p.last) {
		if now := standingIn(c[i]); p.states[j] != standingUnknown && now.seenInFull() {
			point.Carried--
			point.add(p.states[j], now)
			p.states[j] = now
		}
	}
	publishing := 0
	for _, state := range p.states {
		if state.publishes() {
			publishing++
		}
	}
	point.Adoption = newShare(publishing, p.growth.Sites)
	p.growth.Points = append(p.growth.Points, point)
}

// finish returns a copy, so that the censuses can be freed.
func (p *panel) finish(last *results.Run) *Growth {
	p.add(last, p.last)
	return new(p.growth)
}

// RowSource shows each row of the run at that index to see.
type RowSource func(index int, see func(*results.Row)) error

// Follow makes the Growth of two runs or more, oldest first. It reads each once, the last one first.
func Follow(series []results.Run, rows RowSource) (*Growth, error) {
	p, last := newPanel(series, results.Full), len(series)-1
	take := func(index int, c census) (census, error) {
		err := rows(index, func(row *results.Row) { c = c.with(row, evidence.AllRoutes, p) })
		slices.Sort(c)
		return c, err
	}
	var c census
	var err error
	if p.last, err = take(last, nil); err != nil {
		return nil, err
	}
	for i := range last {
		if c, err = take(i, slices.Grow(c[:0], len(p.last))); err != nil {
			return nil, err
		}
		p.add(&series[i], c)
	}
	return p.finish(&series[last]), nil
}

// FollowStored is Follow for stored runs. current has them all judged under today's rules.
func FollowStored(ctx context.Context, s *store.Store, series store.History, current bool) (*Growth, error) {
	return Follow(series.Records(), func(index int, see func(*results.Row)) error {
		return eachRow(ctx, s, &series[index], current, see)
	})
}

func eachRow(ctx context.Context, s *store.Store, run *store.Run, current bool, see func(*results.Row)) error {
	records := s.Scan(ctx, run)
	if current {
		records = s.ScanCurrent(ctx, run)
	}
	for record, err := range records {
		if err != nil {
			return err
		}
		see(&record.Row)
	}
	return nil
}
