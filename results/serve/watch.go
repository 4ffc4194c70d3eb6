package serve

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"runtime/debug"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/ardprobe/ardprobe/ard/registry"
	"github.com/ardprobe/ardprobe/internal/pace"
	"github.com/ardprobe/ardprobe/results/entries"
	"github.com/ardprobe/ardprobe/results/serve/index"
	"github.com/ardprobe/ardprobe/results/store"
)

const (
	pollInterval = 500 * time.Millisecond
	// retryPause follows a failure to index.
	retryPause = 30 * time.Second
	// maxEntriesPerSite keeps a few domains from filling the memory. Subdomains cost nothing, so they count with their site.
	maxEntriesPerSite = 5000
)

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

// finished returns the finished run with a number, or the latest if id is empty.
func (now *state) finished(id string) (*store.Run, error) {
	if id == "" && now.latest == nil {
		return nil, missing("no run has finished yet")
	} else if id == "" {
		return now.latest, nil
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

// catalog is what the registry offers, as of one run.
type catalog struct {
	*index.Index
	// run is nil if none has finished.
	run        *store.Run
	referrals  []registry.Referral
	generation string
	// overLimit counts, by publisher, the entries past maxEntriesPerSite.
	overLimit map[string]int
}

func (c *catalog) simulated() bool { return c.run != nil && c.run.Simulated }

func (c *catalog) leftOut() (total index.LeftOut) {
	for _, left := range c.LeftOut() {
		total.OverLimit, total.Invalid = total.OverLimit+left.OverLimit, total.Invalid+left.Invalid
	}
	for _, over := range c.overLimit {
		total.OverLimit += over
	}
	return total
}

func (c *catalog) leftOutOf(publisher string) index.LeftOut {
	left := c.LeftOut()[publisher]
	left.OverLimit += c.overLimit[publisher]
	return left
}

// reindex builds a catalog for each generation of the store, while the previous catalog still serves requests.
func (s *server) reindex() {
	announce := sync.OnceFunc(func() { close(s.indexed) })
	for pause := time.Duration(0); pace.Sleep(s.lifetime, pause) == nil; {
		pause = pollInterval / 2
		now, old := s.state.Load(), s.catalog.Load()
		if old != nil && old.generation == now.generation {
			continue
		}
		next, err := s.buildCatalog(now, old)
		s.indexFailed.Store(err != nil)
		switch {
		case s.lifetime.Err() != nil && err != nil:
		case err != nil:
			s.Log.Error().Err(err).Msg("cannot index the store's entries; trying again shortly")
			pause = retryPause
		default:
			s.catalog.Store(next)
			s.retire(old)
		}
		announce()
		if err == nil && now.latest != nil {
			s.Log.Info().Msgf("offering %d entries, as of run %d", len(next.Entries()), now.latest.ID)
			if left := next.leftOut(); left != (index.LeftOut{}) {
				s.Log.Warn().Msgf("left out: %d entries past the limits for one site, and %d that no client could use", left.OverLimit, left.Invalid)
			}
			s.prepare(now)
			// Indexing makes much garbage, and an idle server would be slow to give it back.
			debug.FreeOSMemory()
		}
	}
}

// retire closes a catalog once no request can still be using it.
func (s *server) retire(old *catalog) {
	if old != nil {
		s.work.Go(func() {
			_ = pace.Sleep(s.lifetime, readTimeout+workTimeout)
			_ = old.Close()
		})
	}
}

// prepare warms the caches with the latest run's list, and the default report.
func (s *server) prepare(now *state) {
	s.lists.keep(func(digest string) bool {
		return slices.ContainsFunc(now.runs.WithWaves(), func(run store.Run) bool { return run.List.SHA256.String() == digest })
	})
	s.hashesOf(now.latest)
	s.reportOf(now, now.reported)
}

func (s *server) buildCatalog(now *state, old *catalog) (c *catalog, err error) {
	c = &catalog{run: now.latest, generation: now.generation}
	var all iter.Seq2[*entries.Entry, error] = func(func(*entries.Entry, error) bool) {}
	var registries []entries.Source
	if c.run != nil {
		l, err := entries.Open(s.lifetime, s.store, c.run, entries.Options{PerSite: maxEntriesPerSite})
		if err != nil {
			return nil, err
		}
		all, registries, c.overLimit = l.Entries(s.lifetime, nil), l.Registries(), l.OverLimit()
	}
	var previous *index.Index
	if old != nil {
		previous = old.Index
	}
	if c.Index, err = index.Build(all, previous); err != nil {
		return nil, err
	}
	c.referrals = referrals(registries, c.Entries())
	return c, nil
}

// errNotReady says that something is still being prepared.
var errNotReady = tryLater("the store is still being read")

// currentCatalog returns the latest catalog. Just after the start, it waits a few seconds for the first.
func (s *server) currentCatalog(ctx context.Context) (*catalog, error) {
	if err := await(ctx, s.indexed); err != nil {
		return nil, err
	}
	if c := s.catalog.Load(); c != nil {
		return c, nil
	}
	return nil, errors.New("the store's entries could not be indexed")
}

// await waits for half of the request's time, and leaves the rest for the answer.
func await(ctx context.Context, done <-chan struct{}) error {
	deadline, _ := ctx.Deadline()
	select {
	case <-done:
		return nil
	case <-time.After(time.Until(deadline) / 2):
	case <-ctx.Done():
	}
	return errNotReady
}
