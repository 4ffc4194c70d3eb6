package report

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
	"github.com/ardprobe/ardprobe/results/store"
)

// SeriesOf returns the runs that a report of the run follows, itself last.
func SeriesOf(ctx context.Context, s *store.Store, run *store.Run) (store.History, error) {
	_, series, err := earlierRuns(ctx, s, run, run.Settings.Method)
	return append(series, *run), err
}

// earlierRuns returns the finished runs before this one that share domains with it, and those of them
// that its panel follows. A partial run has none, because what it has yet to probe would look like churn.
// A run of known publishers has no part, because it does not look at the domains that might have adopted.
func earlierRuns(ctx context.Context, s *store.Store, run *store.Run, counted results.Method) (related, series store.History, err error) {
	runs, err := s.Runs()
	if err != nil || run.Partial() || run.Revisits() {
		return nil, nil, err
	}
	related, series, err = s.ComparableRuns(ctx, run, runs.Before(run).Finished().Where(func(other *store.Run) bool { return !other.Revisits() }))
	// One run by a narrower method would narrow the whole series, so it counts only for want of better.
	if wide := series.Where(func(other *store.Run) bool { return other.Settings.Method.Supports(counted) }); len(wide) > 0 {
		series = wide
	}
	return related, series, err
}

// history makes the parts of a report that rest on earlier runs, and reads each of those once.
type history struct {
	store           *store.Store
	run             *store.Run
	counted         results.Method
	related, series store.History
	// underTodaysRules has the runs of older rules judged again.
	underTodaysRules bool
	panel            *panel
}

// withHistory adds the trend and the growth to the report that aggregate makes of the run's own rows.
func withHistory(ctx context.Context, s *store.Store, run *store.Run, counted results.Method, options Options,
	aggregate func(context.Context, func(*results.Row)) (*Report, error),
) (r *Report, err error) {
	// A report under today's rules has its whole trend under them. An older one stays as it was.
	h := history{store: s, run: run, counted: counted, underTodaysRules: run.Rules == results.Rules || options.Method != nil}
	h.related, h.series = options.Earlier, options.Earlier
	if options.Earlier == nil {
		h.related, h.series, err = earlierRuns(ctx, s, run, counted)
	}
	if err != nil {
		return nil, err
	}
	if len(h.related) == 0 {
		return aggregate(ctx, func(*results.Row) {})
	}
	h.panel = newPanel(append(h.series.Records(), run.Run), counted)

	var first domainStates
	group, scanning := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		first, err = h.statesOf(scanning, 0, nil)
		return err
	})
	group.Go(func() (err error) {
		last, tried := make(domainStates, 0, run.List.Size), h.related.Latest().KnownRoutes.Set()
		r, err = aggregate(scanning, func(row *results.Row) { last = last.with(row, tried, h.panel) })
		slices.Sort(last)
		h.panel.last = last
		return err
	})
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return r, h.fill(ctx, r, first)
}

// fill holds the states of three runs at most, however many runs there are.
func (h *history) fill(ctx context.Context, r *Report, before domainStates) (err error) {
	var reuse domainStates
	for i := range h.related {
		from, to, after := &h.related[i], h.run, h.panel.last
		if slices.ContainsFunc(h.series, func(run store.Run) bool { return run.ID == from.ID }) {
			h.panel.add(&from.Run, before)
		}
		if i+1 < len(h.related) {
			to = &h.related[i+1]
			if after, err = h.statesOf(ctx, i+1, reuse); err != nil {
				return err
			}
		}
		r.Trend = append(r.Trend, compare(from, to, before, after, h.counted))
		before, reuse = after, before
	}
	r.Growth = h.panel.finish(&h.run.Run)
	return nil
}

// statesOf reads one of the related runs. It reuses the memory of its last argument.
func (h *history) statesOf(ctx context.Context, index int, reuse domainStates) (domainStates, error) {
	c, tried := slices.Grow(reuse[:0], h.related[index].List.Size), evidence.AllRoutes
	if index > 0 {
		tried = h.related[index-1].KnownRoutes.Set()
	}
	err := eachRow(ctx, h.store, &h.related[index], h.underTodaysRules, func(row *results.Row) { c = c.with(row, tried, h.panel) })
	slices.Sort(c)
	return c, err
}
