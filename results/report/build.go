package report

import (
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/store"
)

// Options change how a run is counted.
type Options struct {
	// Method, if set, has every row judged again from its evidence.
	Method *results.Method
}

// Build makes the report of a stored run, with the trend over the finished runs before it.
func Build(ctx context.Context, s *store.Store, run *store.Run, options Options) (*Report, error) {
	method := run.Settings.Method
	if options.Method != nil {
		method = *options.Method
	}
	if !run.Settings.Method.Supports(method) {
		return nil, fmt.Errorf("run %d used the method %s, which collects too little for a recount as %s: probe again with 'ardprobe run --method %[3]s'",
			run.ID, run.Settings.Method, method)
	}
	earlier, err := earlierRuns(s, run)
	if err != nil {
		return nil, err
	}

	var before, after census
	group, scanning := errgroup.WithContext(ctx)
	if len(earlier) > 0 {
		after = make(census, 0, run.List.Size)
		group.Go(func() (err error) {
			before, err = takeCensus(scanning, s, &earlier[0], nil)
			return err
		})
	}
	aggregator := NewAggregator(run.Run, method, s.Bodies)
	group.Go(func() error {
		for record, err := range s.Scan(scanning, run) {
			if err == nil && options.Method != nil {
				err = recount(s, record, method)
			}
			if err == nil {
				err = aggregator.Add(&record.Row)
			}
			if err != nil {
				return err
			}
			if after != nil {
				after = after.with(&record.Row)
			}
		}
		slices.Sort(after)
		return nil
	})
	if err := group.Wait(); err != nil {
		return nil, err
	}

	var trend []Step
	for i, to := 0, run; i < len(earlier); i, to = i+1, &earlier[i] {
		if i > 0 {
			spare := after
			after = before
			if before, err = takeCensus(ctx, s, &earlier[i], spare); err != nil {
				return nil, err
			}
		}
		trend = append(trend, compare(&earlier[i], to, before, after, method))
	}
	slices.Reverse(trend)

	r, err := aggregator.Report()
	if err != nil {
		return nil, err
	}
	r.Trend = trend
	return r, nil
}

// recount replaces the record's row with the verdict on its evidence under method.
func recount(s *store.Store, record *store.Record, method results.Method) error {
	observation, err := record.Observation()
	if err != nil {
		return err
	}
	bodies, err := s.Bodies(observation.Digests())
	if err != nil {
		return err
	}
	row, err := results.Judge(observation, method, bodies)
	if err != nil {
		return err
	}
	row.Ordinal, row.Rank = record.Ordinal, record.Rank
	record.Row = row
	return nil
}
