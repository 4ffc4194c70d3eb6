package report

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/ardprobe/ardprobe/internal/ordered"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/finds"
	"github.com/ardprobe/ardprobe/results/quality"
	"github.com/ardprobe/ardprobe/results/store"
)

// Options change how a run is counted.
type Options struct {
	// Method, if set, has every row judged again from its evidence.
	Method *results.Method
	// As, if set, is a rule to count by as well.
	As *CountingRule
	// Evidence keeps each publisher's observation with the report, for WriteHTML to show.
	Evidence bool
	// Earlier, if set, are the runs to follow before this one, oldest first, in place of all those of its list.
	Earlier store.History
	// By are groupings of this run, by which adoption is split.
	By []*Grouping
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
	return withHistory(ctx, s, run, method, options, func(ctx context.Context, see func(*results.Row)) (*Report, error) {
		return aggregate(ctx, s, run, method, options, see)
	})
}

// aggregate reads the run once, and shows each row to see as well.
func aggregate(ctx context.Context, s *store.Store, run *store.Run, method results.Method, options Options, see func(*results.Row)) (*Report, error) {
	aggregator := NewAggregator(run.Run, method, s.Bodies)
	aggregator.by = newBreakdownTally(options.By)
	if options.As != nil {
		aggregator.rules.ask(*options.As)
	}
	var observations chunker[pageEvidence]
	others := otherSites{everyStatus: aggregator.names()}
	add := func(record *store.Record) error {
		if options.Evidence && record.Status == results.StatusServing {
			observation, err := record.Observation()
			if err != nil {
				return err
			}
			observations.add(newPageEvidence(&record.Row, observation, run.Settings.Method))
		} else if options.Evidence {
			others.add(&record.Row)
		}
		see(&record.Row)
		return aggregator.Add(&record.Row, record.Observation)
	}
	batches := ordered.Map(s.ScanBatches(ctx, run), unpackPublishers)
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
	if r.UserAgents, err = userAgentsOf(s, run); err != nil {
		return nil, err
	}
	if options.Method == nil {
		if r.Finds, _, err = finds.Count(ctx, s, run, true); err != nil {
			return nil, err
		}
	}
	r.others = others
	r.observations, err = observations.finish()
	return r, err
}

// unpackPublishers has the evidence of publishers unpacked on another core, before the aggregator asks for it.
func unpackPublishers(records []store.Record) (_ []store.Record, err error) {
	for i := 0; i < len(records) && err == nil; i++ {
		if records[i].Status == results.StatusServing {
			_, err = records[i].Observation()
		}
	}
	return records, err
}

// userAgentsOf follows a refresh back to the last run that probed the whole list. It returns nil for any other run.
func userAgentsOf(s *store.Store, run *store.Run) ([]string, error) {
	if run.Refresh == nil {
		return nil, nil
	}
	runs, err := s.Runs()
	find := func(id uint64) *store.Run { return runs.Where(func(r *store.Run) bool { return r.ID == id }).Latest() }
	agents := []string{run.Settings.UserAgent}
	for run.Refresh != nil && run.Refresh.Domains < run.List.Size {
		parent := find(run.Refresh.Parent)
		if parent == nil {
			agents = append(agents, fmt.Sprintf("(that of run %d, which was pruned)", run.Refresh.Parent))
			parent = find(run.Base)
		}
		if run = parent; run == nil {
			break
		}
		if !slices.Contains(agents, run.Settings.UserAgent) {
			agents = append(agents, run.Settings.UserAgent)
		}
	}
	return agents, err
}
