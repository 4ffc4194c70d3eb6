package report

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/ardprobe/ardprobe/internal/ordered"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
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
	var scans []iter.Seq2[[]store.Record, error]
	if options.Method != nil {
		// A recount is of the list alone, and has no finds.
		scans = append(scans, s.Rejudge(ctx, run, method))
	} else {
		aggregator.CountFinds(run.Waves.Records())
		for _, part := range append(run.WithWaves()[1:], *run) {
			scans = append(scans, s.ScanBatches(ctx, &part))
		}
	}
	for _, scan := range scans {
		for next, err := range ordered.Each(ordered.Map(scan, aggregator.decodeAhead)) {
			if err != nil {
				return nil, err
			}
			row := &next.record.Row
			if row.Lead == nil {
				see(row)
				if options.Evidence && row.Status == results.StatusServing {
					observations.add(newPageEvidence(row, next.observation, run.Settings.Method))
				} else if options.Evidence {
					others.add(row)
				}
			}
			if err := aggregator.Add(row, next.observe); err != nil {
				return nil, err
			}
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
	r.others = others
	r.observations, err = observations.finish()
	return r, err
}

// decodedRecord is a record and, if it was decoded ahead, its evidence.
type decodedRecord struct {
	record      *store.Record
	observation *evidence.Observation
}

func (d *decodedRecord) observe() (*evidence.Observation, error) {
	if d.observation != nil {
		return d.observation, nil
	}
	return d.record.Observation()
}

// decodeAhead decodes the evidence that Add is sure to need. It may run on other cores beside Add.
func (a *Aggregator) decodeAhead(records []store.Record) (_ []decodedRecord, err error) {
	decoded := make([]decodedRecord, len(records))
	for i := 0; i < len(records) && err == nil; i++ {
		record := &records[i]
		decoded[i].record = record
		if record.Status == results.StatusServing || a.countsRequests(&record.Row) {
			decoded[i].observation, err = record.Observation()
		}
	}
	return decoded, err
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
