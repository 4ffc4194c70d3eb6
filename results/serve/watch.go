package serve

import (
	"context"
	"crypto/rand"
	"errors"
	"iter"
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
	pollInterval = 500 * time.Millisecond
	// retryPause follows a failure to index.
	retryPause = 30 * time.Second
)

// state is the store's runs at one moment.
type state struct {
	runs []store.Run
	// latest is the last finished run, and nil if there is none.
	latest *store.Run
	// edition changes when a run finishes or is pruned.
	edition string
	// unreadable says that the last look failed, so that the rest is older.
	unreadable bool
}

// look reads the runs' records, which holds the file for well under a millisecond a run.
func (s *server) look() {
	runs, err := s.store.Runs()
	next := &state{runs: runs}
	for i := range runs {
		if !runs[i].Partial() {
			next.latest, next.edition = &runs[i], next.edition+runs[i].Queue
		}
	}
	if last := s.state.Load(); err != nil && last != nil {
		if *next = *last; !last.unreadable {
			s.Log.Error().Err(err).Msg("cannot read the store; answering from what was read before")
		}
	}
	next.unreadable = err != nil
	s.state.Store(next)
}

func (s *server) watch() {
	for pace.Sleep(s.life, pollInterval) == nil {
		s.look()
	}
}

// catalog is what the registry offers, as of one run.
type catalog struct {
	*index.Index
	// run is nil if none has finished.
	run       *store.Run
	referrals []registry.Referral
	edition   string
	// nonce tells this catalog's page tokens from those of any other.
	nonce string
}

// reindex builds a catalog for each edition of the store, while the last one goes on answering.
func (s *server) reindex() {
	announce := sync.OnceFunc(func() { close(s.indexed) })
	for pause := time.Duration(0); pace.Sleep(s.life, pause) == nil; {
		pause = pollInterval / 2
		now, old := s.state.Load(), s.catalog.Load()
		if old != nil && old.edition == now.edition {
			continue
		}
		next, err := s.buildCatalog(now)
		switch {
		case s.life.Err() != nil && err != nil:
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
			s.prepare(now)
		}
	}
}

// retire closes a catalog once no request can still be using it.
func (s *server) retire(old *catalog) {
	if old != nil {
		s.work.Go(func() {
			_ = pace.Sleep(s.life, readPatience+workPatience)
			_ = old.Close()
		})
	}
}

// prepare starts on what the first visitor would otherwise wait for.
func (s *server) prepare(now *state) {
	s.lists.keep(func(digest string) bool {
		return slices.ContainsFunc(now.runs, func(run store.Run) bool { return run.List.SHA256.String() == digest })
	})
	s.listOf(now.latest)
	s.reportOf(now, now.latest)
}

func (s *server) buildCatalog(now *state) (c *catalog, err error) {
	c = &catalog{run: now.latest, edition: now.edition, nonce: rand.Text()}
	var all iter.Seq2[*entries.Entry, error] = func(func(*entries.Entry, error) bool) {}
	var registries []entries.Source
	if c.run != nil {
		l, err := entries.Open(s.life, s.store, c.run, entries.Options{})
		if err != nil {
			return nil, err
		}
		all, registries = l.Entries(s.life, nil), l.Registries()
	}
	if c.Index, err = index.Build(all); err != nil {
		return nil, err
	}
	c.referrals = referrals(registries, c.Entries())
	return c, nil
}

// errNotReady says that something is still being prepared.
var errNotReady = tryLater("the store is still being read")

// currentCatalog waits only for the first one, and not for long.
func (s *server) currentCatalog(ctx context.Context) (*catalog, error) {
	if err := await(ctx, s.indexed); err != nil {
		return nil, err
	}
	if c := s.catalog.Load(); c != nil {
		return c, nil
	}
	return nil, errors.New("the store's entries could not be indexed")
}

func await(ctx context.Context, done <-chan struct{}) error {
	select {
	case <-done:
		return nil
	case <-time.After(workPatience / 2):
	case <-ctx.Done():
	}
	return errNotReady
}
