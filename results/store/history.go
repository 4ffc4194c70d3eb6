package store

import (
	"slices"

	"github.com/ardprobe/ardprobe/results"
)

// History is some of a store's runs, oldest first. Whatever needs an earlier run narrows it down.
type History []Run

// Where returns the runs that keep accepts.
func (h History) Where(keep func(*Run) bool) History {
	return slices.DeleteFunc(slices.Clone(h), func(run Run) bool { return !keep(&run) })
}

// Finished returns the runs in which every domain has a row.
func (h History) Finished() History { return h.Where(func(r *Run) bool { return !r.Partial() }) }

// Before returns the earlier runs of the same web as run: simulated and real ones are never mixed.
func (h History) Before(run *Run) History {
	return h.Where(func(r *Run) bool { return r.ID < run.ID && r.Simulated == run.Simulated })
}

// Latest returns the last run, or nil if there is none.
func (h History) Latest() *Run {
	if len(h) == 0 {
		return nil
	}
	return &h[len(h)-1]
}

// Records returns the runs without what only the store needs.
func (h History) Records() (records []results.Run) {
	for i := range h {
		records = append(records, h[i].Run)
	}
	return records
}

// WithWaves returns each run followed by its waves.
func (h History) WithWaves() (all History) {
	for i := range h {
		all = append(all, h[i].WithWaves()...)
	}
	return all
}
