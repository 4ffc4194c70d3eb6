package serve

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"github.com/ardprobe/ardprobe/internal/pace"
	"github.com/ardprobe/ardprobe/results/store"
)

const pollInterval = 500 * time.Millisecond

// state is the store's runs at one moment.
type state struct {
	runs store.History
	// latest is the last finished run, and nil if there is none.
	latest *store.Run
	// reported is the run whose report is shown by default. It passes over runs of known publishers, where nearly all publish.
	reported *store.Run
	// generation changes when a run finishes or is pruned.
	generation string
	// unreadable says that the last read failed, so the other fields are from an earlier one.
	unreadable bool
}

// finished returns the finished run with a number, or the one reported by default if id is empty.
func (now *state) finished(id string) (*store.Run, error) {
	if id == "" && now.latest == nil {
		return nil, missing("no run has finished yet")
	} else if id == "" {
		return now.reported, nil
	}
	i := slices.IndexFunc(now.runs, func(run store.Run) bool { return isRun(&run, id) })
	if i < 0 || now.runs[i].Partial() {
		return nil, missing("the store holds no finished run with that number")
	}
	return &now.runs[i], nil
}

func isRun(run *store.Run, id string) bool { return strconv.FormatUint(run.ID, 10) == id }

// readRuns reads the runs' records, which holds the file for well under a millisecond a run.
func (s *server) readRuns() {
	runs, err := s.store.Runs()
	finished := runs.Finished()
	next := &state{runs: runs, latest: finished.Latest()}
	next.reported = cmp.Or(finished.Where(func(run *store.Run) bool { return !run.List.OfPublishers() }).Latest(), next.latest)
	for _, run := range finished {
		next.generation += run.Queue
	}
	if last := s.state.Load(); err != nil && last != nil {
		*next = *last
		if !last.unreadable {
			s.Log.Error().Err(err).Msg("cannot read the store; answering from what was read before")
		}
	}
	next.unreadable = err != nil
	s.state.Store(next)
}

func (s *server) watch() {
	for pace.Sleep(s.lifetime, pollInterval) == nil {
		s.readRuns()
	}
}
