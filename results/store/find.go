package store

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// Find returns a domain's record in the latest of the runs that has one. Failing that, it looks for the
// name with or without "www.".
func (s *Store) Find(ctx context.Context, runs History, domain string) (*Run, *Record, error) {
	twin, www := strings.CutPrefix(domain, "www.")
	if !www {
		twin = "www." + domain
	}
	var waiting *Run
	listed := len(runs)
	runs = runs.WithWaves()
	for _, name := range []string{domain, twin} {
		for i := range slices.Backward(runs) {
			record, named, err := s.recordOf(ctx, &runs[i], name)
			if record != nil || err != nil {
				return &runs[i], record, err
			}
			if named && waiting == nil {
				waiting = &runs[i]
			}
		}
		if waiting != nil {
			return nil, nil, fmt.Errorf("run %d lists %s, and has not probed it yet", waiting.ID, name)
		}
	}
	if listed == 1 {
		return nil, nil, fmt.Errorf("%s is not on the list of run %d", domain, runs[0].ID)
	}
	return nil, nil, fmt.Errorf("%s is not on the list of any run in %s", domain, s.path)
}

func (s *Store) recordOf(ctx context.Context, run *Run, domain string) (record *Record, listed bool, err error) {
	for entry, err := range s.Entries(ctx, run) {
		if err != nil {
			return nil, false, err
		}
		if entry.Name == domain {
			record, err = s.Record(run, entry.Ordinal)
			return record, true, err
		}
	}
	return nil, false, nil
}
