package diff

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/finds"
)

// The kinds that only finds have.
const (
	Found    Kind = "found"
	NotAsked Kind = "not_asked"
)

// Finds compares what two counts found beyond their lists. It is no part of the list's changes.
type Finds struct {
	Old     int          `json:"old"`
	New     int          `json:"new"`
	Totals  map[Kind]int `json:"totals"`
	Changes []Change     `json:"changes"`
}

// compareFinds returns nil if neither side has any. A find of one side may be listed on the other.
func compareFinds(ctx context.Context, old, now Side) (*Finds, error) {
	then, err := old.finds(ctx)
	today, nowErr := now.finds(ctx)
	if err := cmp.Or(err, nowErr); err != nil || len(then)+len(today) == 0 {
		return nil, err
	}
	targets := map[string]bool{}
	for _, find := range slices.Concat(then, today) {
		targets[find.Target] = true
	}
	wanted := func(name string, _ results.Status) bool { return targets[name] }
	before, after := map[string]*State{}, map[string]*State{}
	if err := cmp.Or(old.readWithFinds(ctx, wanted, before), now.readWithFinds(ctx, wanted, after)); err != nil {
		return nil, err
	}
	d := &Diff{Totals: map[Kind]int{}, Changes: []Change{}}
	for _, target := range slices.Sorted(maps.Keys(targets)) {
		switch c := (Change{Domain: target, Old: before[target], New: after[target]}); {
		case c.Old == nil:
			// No lead reached it then, which does not show that it began to publish since.
			c.Kind = Found
			d.add(c)
		case c.New == nil:
			c.Kind = NotAsked
			d.add(c)
		default:
			if err := d.compare(c, old, now); err != nil {
				return nil, err
			}
		}
	}
	d.sortChanges()
	return &Finds{len(then), len(today), d.Totals, d.Changes}, nil
}

func (r runSide) finds(ctx context.Context) ([]finds.Find, error) {
	if len(r.run.Waves) == 0 {
		return nil, nil
	}
	summary, _, err := finds.Count(ctx, r.store, r.run)
	if err != nil {
		return nil, err
	}
	return summary.Finds, nil
}

func (r runSide) readWithFinds(ctx context.Context, wanted func(string, results.Status) bool, states map[string]*State) error {
	for _, part := range r.run.WithWaves() {
		r.run = &part
		if err := r.read(ctx, results.Full, wanted, states); err != nil {
			return err
		}
	}
	return nil
}

func (f *File) finds(context.Context) ([]finds.Find, error) {
	return cmp.Or(f.report.Finds, new(finds.Summary)).Finds, nil
}

func (f *File) readWithFinds(ctx context.Context, wanted func(string, results.Status) bool, states map[string]*State) error {
	found, _ := f.finds(ctx)
	for _, find := range found {
		s := &State{Status: results.StatusServing, Entries: find.Entries, Unseen: find.UnseenRoutes}
		s.keepSources(find.Sources, results.Full)
		states[find.Target] = s
	}
	return f.read(ctx, results.Full, wanted, states)
}
