package store

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"
)

// Entries yields a run's list in order. It reads no rows, so it is far faster than Scan.
func (s *Store) Entries(ctx context.Context, run *Run) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		for first := 0; first < run.Batches(); first += batchesPerRead {
			numbers := make([]int, min(batchesPerRead, run.Batches()-first))
			for i := range numbers {
				numbers[i] = first + i
			}
			batches, err := s.List(run, numbers)
			if err := cmp.Or(err, ctx.Err()); err != nil {
				yield(Entry{}, err)
				return
			}
			for _, batch := range batches {
				for _, entry := range batch {
					if !yield(entry, nil) {
						return
					}
				}
			}
		}
	}
}

// Kinship says how close the lists of two runs are.
type Kinship uint8

// The degrees of kinship.
const (
	Disjoint Kinship = iota
	Overlapping
	// SameList allows for a list's churn: the two overlap and have one name and selection, or share
	// most of their domains.
	SameList
)

// sampledBatches is how much of the shorter list is looked for in the longer.
const sampledBatches = 64

// Kinship compares the lists of two runs.
func (s *Store) Kinship(ctx context.Context, a, b *Run) (Kinship, error) {
	if a.List.SHA256 == b.List.SHA256 {
		return SameList, nil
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
		return Disjoint, err
	}
	sample := map[string]bool{}
	for _, entry := range slices.Concat(batches...) {
		sample[entry.Name] = true
	}
	namesake, found := a.List.Name == b.List.Name && a.List.Selection == b.List.Selection, 0
	for entry, err := range s.Entries(ctx, b) {
		if err != nil {
			return Disjoint, err
		}
		if sample[entry.Name] {
			if found++; namesake || 2*found*a.List.Size > b.List.Size*len(sample) {
				return SameList, nil
			}
		}
	}
	if found > 0 {
		return Overlapping, nil
	}
	return Disjoint, nil
}

// Kin returns the candidates whose lists share domains with the run's. closest are those of the same
// list or, if there is none, the latest that overlaps.
func (s *Store) Kin(ctx context.Context, run *Run, candidates History) (related, closest History, err error) {
	for i := range candidates {
		kinship, err := s.Kinship(ctx, run, &candidates[i])
		if err != nil {
			return nil, nil, err
		}
		if kinship != Disjoint {
			related = append(related, candidates[i])
		}
		if kinship == SameList {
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
