package report

import (
	"iter"
	"slices"

	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
	"github.com/ardprobe/ardprobe/results/quality"
	"github.com/ardprobe/ardprobe/results/store"
)

// recount replaces each record's row with the verdict on its evidence under method.
func recount(s *store.Store, records []store.Record, method results.Method) error {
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
	for loaded, err := range store.WithBodies(s, needBodies, observed.digests) {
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
	record      *store.Record
	observation *evidence.Observation
}

func (o observed) digests() iter.Seq[evidence.Digest] { return o.observation.Digests() }

func (o observed) judge(method results.Method, bodies evidence.Bodies) error {
	row, err := quality.GradedRow(o.observation, method, bodies)
	row.Ordinal, row.Rank = o.record.Ordinal, o.record.Rank
	o.record.Row = row
	return err
}
