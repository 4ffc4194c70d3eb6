package serve

import (
	"context"
	"errors"
	"iter"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"github.com/ardprobe/ardprobe/ard/registry"
	"github.com/ardprobe/ardprobe/internal/pace"
	"github.com/ardprobe/ardprobe/results/entries"
	"github.com/ardprobe/ardprobe/results/serve/index"
	"github.com/ardprobe/ardprobe/results/store"
)

const (
	// retryPause follows a failure to index.
	retryPause = 30 * time.Second
	// maxEntriesPerSite keeps a few domains from filling the memory. Subdomains cost nothing, so they count with their site.
	maxEntriesPerSite = 5000
)

// catalog is what the registry offers, as of one run.
type catalog struct {
	*index.Index
	// run is nil if none has finished.
	run        *store.Run
	referrals  []registry.Referral
	generation string
}

func (c *catalog) simulated() bool { return c.run != nil && c.run.Simulated }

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
			if left := next.TotalLeftOut(); left != (index.LeftOut{}) {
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
	var overLimit map[string]int
	if c.run != nil {
		l, err := entries.Open(s.lifetime, s.store, c.run, entries.Options{PerSite: maxEntriesPerSite})
		if err != nil {
			return nil, err
		}
		all, registries, overLimit = l.Entries(s.lifetime, nil), l.Registries(), l.OverLimit()
	}
	var previous *index.Index
	if old != nil {
		previous = old.Index
	}
	if c.Index, err = index.Build(all, overLimit, previous); err != nil {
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
