package report

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/ardprobe/ardprobe/internal/ordered"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/explain"
	"github.com/ardprobe/ardprobe/results/quality"
	"github.com/ardprobe/ardprobe/results/store"
)

// Options change how a run is counted.
type Options struct {
	// Method, if set, has every row judged again from its evidence.
	Method *results.Method
	// Evidence keeps each publisher's observation with the report, for WriteHTML to show.
	Evidence bool
}

// ErrRecount refuses a method that needs more evidence than the run has.
var ErrRecount = errors.New("collects too little for a recount")

// Build makes the report of a stored run, with the trend over the finished runs before it.
func Build(ctx context.Context, s *store.Store, run *store.Run, options Options) (*Report, error) {
	method := run.Settings.Method
	if options.Method != nil {
		method = *options.Method
	}
	if !run.Settings.Method.Supports(method) {
		return nil, fmt.Errorf("run %d used the method %s, which %w as %s", run.ID, run.Settings.Method, ErrRecount, method)
	}
	earlier, err := earlierRuns(s, run)
	if err != nil {
		return nil, err
	}

	// A report under today's rules has its whole trend under them. An older one stays as it was.
	scan := s.Scan
	if run.Rules == results.Rules || options.Method != nil {
		scan = s.ScanCurrent
	}
	var r *Report
	var before, after census
	group, scanning := errgroup.WithContext(ctx)
	see := func(*results.Row) {}
	if len(earlier) > 0 {
		after = make(census, 0, run.List.Size)
		see = func(row *results.Row) { after = after.with(row, earlier) }
		group.Go(func() (err error) {
			before, err = takeCensus(scanning, scan, earlier, nil)
			return err
		})
	}
	group.Go(func() (err error) {
		r, err = aggregate(scanning, s, run, method, options, see)
		slices.Sort(after)
		return err
	})
	if err := group.Wait(); err != nil {
		return nil, err
	}

	// Only two censuses are held at once, however many runs there are.
	for i, to := 0, run; i < len(earlier); i, to = i+1, &earlier[i] {
		if i > 0 {
			spare := after
			after = before
			if before, err = takeCensus(ctx, scan, earlier[i:], spare); err != nil {
				return nil, err
			}
		}
		r.Trend = append(r.Trend, compare(&earlier[i], to, before, after, method))
	}
	slices.Reverse(r.Trend)
	return r, nil
}

// aggregate reads the run once, and shows each row to see as well.
func aggregate(ctx context.Context, s *store.Store, run *store.Run, method results.Method, options Options, see func(*results.Row)) (*Report, error) {
	aggregator := NewAggregator(run.Run, method, s.Bodies)
	var observations chunker[pageEvidence]
	add := func(record *store.Record) error {
		if options.Evidence && record.Status == results.StatusServing {
			observation, err := record.Observation()
			if err != nil {
				return err
			}
			observations.add(pageEvidence{observation, explain.Tries(observation, run.Settings.Method)})
		}
		see(&record.Row)
		return aggregator.Add(&record.Row, record.Observation)
	}
	batches := s.ScanBatches(ctx, run)
	if options.Method != nil {
		batches = s.Rejudge(ctx, run, method)
	}
	for record, err := range ordered.Each(batches) {
		if err == nil {
			err = add(record)
		}
		if err != nil {
			return nil, err
		}
	}
	r, err := aggregator.Report()
	if err != nil {
		return nil, err
	}
	if options.Method != nil && run.Versions() != quality.Versions() {
		r.RecountRules, r.RecountGrades = results.Rules, quality.Version
	}
	r.observations, err = observations.finish()
	return r, err
}
