package store

import (
	"context"
	"iter"
	"slices"

	"github.com/ardprobe/ardprobe/internal/ordered"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
	"github.com/ardprobe/ardprobe/results/quality"
)

// Rejudge is ScanBatches with each row replaced by today's verdict on its evidence, under method.
func (s *Store) Rejudge(ctx context.Context, run *Run, method results.Method) iter.Seq2[[]Record, error] {
	return ordered.Map(s.ScanBatches(ctx, run), func(records []Record) ([]Record, error) { return records, s.rejudge(records, method) })
}

// ScanCurrent is Scan under today's rules. It judges again a run that was judged under others, so
// that a comparison does not take a change of the rules for a change of the web.
func (s *Store) ScanCurrent(ctx context.Context, run *Run) iter.Seq2[*Record, error] {
	if run.Rules == results.Rules {
		return s.Scan(ctx, run)
	}
	return ordered.Each(s.Rejudge(ctx, run, run.Settings.Method))
}

func (s *Store) rejudge(records []Record, method results.Method) error {
	var needBodies []observed
	for i := range records {
		observation, err := records[i].Observation()
		if err != nil {
			return err
		}
		if o := (observed{&records[i], observation}); len(slices.Collect(o.digests())) > 0 {
			needBodies = append(needBodies, o)
		} else if err := o.judge(method, nil); err != nil {
			return err
		}
	}
	for loaded, err := range WithBodies(s, needBodies, observed.digests) {
		if err == nil {
			err = loaded.Item.judge(method, loaded.Bodies)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

type observed struct {
	record      *Record
	observation *evidence.Observation
}

func (o observed) digests() iter.Seq[evidence.Digest] { return o.observation.Digests() }

func (o observed) judge(method results.Method, bodies evidence.Bodies) error {
	row, err := quality.GradedRow(o.observation, method, bodies)
	row.Ordinal, row.Rank, row.Lead = o.record.Ordinal, o.record.Rank, o.record.Lead
	o.record.Row = row
	return err
}
