package store

import (
	"context"
	"fmt"
	"slices"
)

// overlap says how much the lists of two runs share.
type overlap uint8

const (
	disjoint overlap = iota
	overlapping
	// sameList allows for a list's churn: the two overlap and have one name and selection, or share
	// most of their domains.
	sameList
)

// sampledBatches is how much of the shorter list is looked for in the longer.
const sampledBatches = 64

func (s *Store) overlapOf(ctx context.Context, a, b *Run) (overlap, error) {
	if a.List.SHA256 == b.List.SHA256 {
		return sameList, nil
	}
	if a.List.Size > b.List.Size {
		a, b = b, a
	}
	numbers := make([]int, min(sampledBatches, a.Batches()))
	for i := range numbers {
		numbers[i] = i * a.Batches() / len(numbers)
	}
	batches, err := s.List(a, numbers)
	if err != nil {
		return disjoint, err
	}
	sample := map[string]bool{}
	for _, entry := range slices.Concat(batches...) {
		sample[entry.Name] = true
	}
	sameName, found := a.List.Name == b.List.Name && a.List.Selection == b.List.Selection, 0
	for entry, err := range s.Entries(ctx, b) {
		if err != nil {
			return disjoint, err
		}
		if sample[entry.Name] {
			found++
			// The second test is whether, by the sample, the two share over half of the longer list.
			if sameName || 2*found*a.List.Size > b.List.Size*len(sample) {
				return sameList, nil
			}
		}
	}
	if found > 0 {
		return overlapping, nil
	}
	return disjoint, nil
}

// ComparableRuns returns the candidates whose lists share domains with the run's. closest are those of the same
// list or, if there is none, the latest that overlaps.
func (s *Store) ComparableRuns(ctx context.Context, run *Run, candidates History) (related, closest History, err error) {
	for i := range candidates {
		shared, err := s.overlapOf(ctx, run, &candidates[i])
		if err != nil {
			return nil, nil, err
		}
		if shared != disjoint {
			related = append(related, candidates[i])
		}
		if shared == sameList {
			closest = append(closest, candidates[i])
		}
	}
	if closest == nil && related != nil {
		closest = History{*related.Latest()}
	}
	return related, closest, nil
}

// CheckSeries refuses runs over which no panel of sites can be followed.
func (h History) CheckSeries() error {
	if len(h) < 2 {
		return fmt.Errorf("a series needs two finished runs or more that share domains, and this one has %d", len(h))
	}
	for _, run := range h {
		switch {
		case run.Partial():
			return fmt.Errorf("run %d is unfinished, so it has no place in a series", run.ID)
		case run.Revisits():
			return fmt.Errorf("run %d probed only domains chosen for what earlier runs found, so it cannot show growth", run.ID)
		case run.Simulated != h[0].Simulated:
			return fmt.Errorf("only one of runs %d and %d is simulated, so they make no series", h[0].ID, run.ID)
		}
	}
	return nil
}
