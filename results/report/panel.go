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

// panelState says whether a row publishes, and whether it was seen in full.
type panelState uint8

const (
	stateUnknown panelState = iota
	absentPartlySeen
	presentPartlySeen
	absentSeenInFull
	presentSeenInFull
)

func (s panelState) seenInFull() bool { return s >= absentSeenInFull }
func (s panelState) publishes() bool  { return s == presentPartlySeen || s == presentSeenInFull }

func (t *Turnover) add(before, after panelState) {
	switch {
	case before == stateUnknown || after == stateUnknown || before.publishes() == after.publishes():
	case after.publishes():
		t.Adopted++
	default:
		t.Dropped++
	}
}

// panel makes a Growth from the states of the last run, and then those of the others, oldest first.
type panel struct {
	method results.Method
	// routes are those that every run knew.
	routes evidence.RouteSet
	last   domainStates
	// states has the last known state of each domain of last, and stateUnknown for one outside the panel.
	states []panelState
	growth Growth
}

func newPanel(series []results.Run, counted results.Method) *panel {
	p := &panel{method: counted, routes: evidence.AllRoutes}
	for i := range series {
		p.method, p.routes = max(p.method, series[i].Settings.Method), p.routes&series[i].KnownRoutes.Set()
	}
	return p
}

func (p *panel) stateOf(row *results.Row) panelState {
	status := row.Status
	if p.method != results.Full {
		status = row.PathsStatus()
	} else if status == results.StatusServing && !slices.ContainsFunc(row.Sources, func(s results.Source) bool { return p.routes.Has(s.Route) }) {
		// It may have served by that route before any run tried it.
		return stateUnknown
	}
	switch seen := visibilityUnder(p.method, row); {
	case seen == present:
		return presentSeenInFull
	case seen == absent:
		return absentSeenInFull
	case status == results.StatusServing:
		return presentPartlySeen
	case status == results.StatusNotServing || status == results.StatusNoSite:
		return absentPartlySeen
	default:
		return stateUnknown
	}
}

// chooseSites takes into the panel the domains that the first run and the last both saw in full.
func (p *panel) chooseSites(first domainStates) {
	g := &p.growth
	p.states = make([]panelState, len(p.last))
	var turnover Turnover
	for i, j := range matches(first, p.last) {
		g.Shared++
		if before, after := panelStateIn(first[i]), panelStateIn(p.last[j]); before.seenInFull() && after.seenInFull() {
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

func (p *panel) add(run *results.Run, c domainStates) {
	if p.states == nil {
		p.chooseSites(c)
	}
	point := Point{Run: refOf(run), Carried: p.growth.Sites}
	for i, j := range matches(c, p.last) {
		if now := panelStateIn(c[i]); p.states[j] != stateUnknown && now.seenInFull() {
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

// finish returns a copy, so that the states can be freed.
func (p *panel) finish(last *results.Run) *Growth {
	p.add(last, p.last)
	return new(p.growth)
}

// RowSource shows each row of the run at that index to see.
type RowSource func(index int, see func(*results.Row)) error

// Follow makes the Growth of two runs or more, oldest first. It reads each once, the last one first.
func Follow(series []results.Run, rows RowSource) (*Growth, error) {
	p, last := newPanel(series, results.Full), len(series)-1
	take := func(index int, c domainStates) (domainStates, error) {
		err := rows(index, func(row *results.Row) { c = c.with(row, evidence.AllRoutes, p) })
		slices.Sort(c)
		return c, err
	}
	var c domainStates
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

// FollowStored is Follow for stored runs. underTodaysRules has their evidence judged again if need be.
func FollowStored(ctx context.Context, s *store.Store, series store.History, underTodaysRules bool) (*Growth, error) {
	return Follow(series.Records(), func(index int, see func(*results.Row)) error {
		return eachRow(ctx, s, &series[index], underTodaysRules, see)
	})
}

func eachRow(ctx context.Context, s *store.Store, run *store.Run, underTodaysRules bool, see func(*results.Row)) error {
	records := s.Scan(ctx, run)
	if underTodaysRules {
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
