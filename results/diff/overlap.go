package diff

import (
	"context"
	"fmt"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/ardprobe/ardprobe/internal/plain"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/store"
)

// Overlap counts the domains that are on both of two lists, and those of them that serve on each side.
type Overlap struct {
	Domains    int `json:"domains"`
	OldServing int `json:"old_serving"`
	NewServing int `json:"new_serving"`
}

func (o *Overlap) String() string {
	if o.Domains == 0 {
		return "The lists have no domain in common, so nothing can be compared."
	}
	return fmt.Sprintf("Of the %s on both lists, %s served and %s serve now.",
		plain.Count(o.Domains, "domain"), plain.Number(o.OldServing), plain.Number(o.NewServing))
}

// addSameSites compares the two sides on the sites that they share. It takes eight bytes for each domain.
func (d *Diff) addSameSites(ctx context.Context, old, now Side) (err error) {
	shared := 0
	a, b := old.about(), now.about()
	switch {
	case d.Growth != nil:
		shared = d.Growth.Shared
	case !a.namesAll || !b.namesAll || a.run != nil && b.run != nil && a.run.List.SHA256 == b.run.List.SHA256:
		return nil
	default:
		shared, err = countShared(ctx, old, now)
	}
	if shared != d.Old.Domains || shared != d.New.Domains {
		d.Overlap = &Overlap{shared, d.Old.Serving - d.Totals[Left], d.New.Serving - d.Totals[Joined]}
	}
	return err
}

// seriesOf returns nil unless both sides are runs of one store over which a panel can be followed.
func seriesOf(old, now Side) []results.Run {
	a, oldIsRun := old.(runSide)
	b, nowIsRun := now.(runSide)
	if !oldIsRun || !nowIsRun || a.store.Path() != b.store.Path() {
		return nil
	}
	if (store.History{*a.run, *b.run}).CheckSeries() == nil {
		return []results.Run{a.run.Run, b.run.Run}
	}
	return nil
}

func countShared(ctx context.Context, old, now Side) (shared int, err error) {
	var names []uint64
	err = old.read(ctx, results.WellKnown, func(domain string, _ results.Status) bool {
		names = append(names, xxhash.Sum64String(domain))
		return false
	}, map[string]*State{})
	if err != nil {
		return 0, err
	}
	slices.Sort(names)
	err = now.read(ctx, results.WellKnown, func(domain string, _ results.Status) bool {
		if _, found := slices.BinarySearch(names, xxhash.Sum64String(domain)); found {
			shared++
		}
		return false
	}, map[string]*State{})
	return shared, err
}

// LastPair chooses the two runs to compare when none is named: later, and the last finished run of its
// list before it, or else the last that shares domains with it. If there is none and search is set, it is
// the last two runs of some other list. old is nil if no finished run comes before later.
func LastPair(ctx context.Context, s *store.Store, later *store.Run, search bool) (old, now *store.Run, err error) {
	runs, err := s.Runs()
	if err != nil {
		return nil, nil, err
	}
	earlier := runs.Before(later).Finished()
	for now := later; now != nil && (search || now == later); now = earlier.Before(now).Latest() {
		if _, closest, err := s.ComparableRuns(ctx, now, earlier.Before(now)); err != nil || closest != nil {
			return closest.Latest(), now, err
		}
	}
	return earlier.Latest(), later, nil
}
