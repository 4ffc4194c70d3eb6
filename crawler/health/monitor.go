// Package health tells a fault on this machine's side from a site's, and finds how much the machine
// can do at once. A process has one Monitor, whatever runs it works for.
package health

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"
	"golang.org/x/time/rate"

	"github.com/ardprobe/ardprobe/crawler/fetch"
	"github.com/ardprobe/ardprobe/internal/pace"
	"github.com/ardprobe/ardprobe/resolver"
	"github.com/ardprobe/ardprobe/results/evidence"
)

const defaultPatience = 5 * time.Minute

// ErrNetwork is wrapped by every error that says this machine cannot see the web.
var ErrNetwork = errors.New("this machine cannot reach the web")

// Config describes this machine's way to the web. The zero value is the system's.
type Config struct {
	Web       *fetch.Client
	Resolvers []netip.AddrPort
	// Concurrency caps the domains in flight; 0 leaves that to the monitor.
	Concurrency int
	// Patience is how long the network may be down before work is given up; 0 means five minutes.
	Patience time.Duration
	// Unwatched believes every try at once, and sends no controls. It is for a site on this machine, which
	// needs no network.
	Unwatched bool
	Log       zerolog.Logger
}

// Monitor watches the network. It is safe for concurrent use.
type Monitor struct {
	Config
	Resolver  *resolver.Resolver
	Slots     *Slots
	Controls  *Controls
	Providers *Providers
	// Counts are of the tries that ended, those dropped for a fault on our side, and those put off for a
	// crowded address.
	Counts struct{ Tries, Faults, Deferred atomic.Int64 }

	life context.Context
	// link is the scope of all connections.
	link  *faultScope
	epoch atomic.Pointer[Epoch]
	// recovering is held by the one caller of Epoch that checks whether the network is back.
	recovering chan struct{}
	paused     atomic.Bool
	// moreDue is the time until which more tries are expected, in nanoseconds since 1970.
	moreDue atomic.Int64
	// dnsRate and linkSlowed are for Limits.
	dnsRate    atomic.Int64
	linkSlowed atomic.Bool
}

// Epoch is a stretch of time in which the network is trusted. Its context ends, with the cause, when
// that trust does, and what was seen in it and not yet confirmed must be seen again.
type Epoch struct {
	context.Context
	End        context.CancelCauseFunc
	quarantine *quarantine
}

// New checks the resolvers and the limit on open files. The monitor works until ctx ends.
func New(ctx context.Context, config Config) (*Monitor, error) {
	m := &Monitor{Config: config, life: ctx, recovering: make(chan struct{}, 1)}
	m.Patience = cmp.Or(m.Patience, defaultPatience)
	if m.Web == nil {
		m.Web, _ = fetch.NewClient(fetch.Options{}) // Only a proxy's URL can be wrong.
	}
	if err := m.chooseResolvers(ctx); err != nil {
		return nil, cmp.Or(ctx.Err(), fmt.Errorf("%w: %w", ErrNetwork, err))
	}
	ceiling, why, err := m.fitToOpenFiles()
	if err != nil {
		return nil, err
	}
	go m.reportResolverLimit(ctx)
	m.Controls = newControls(m.Web, m.Resolvers, m.Resolver)
	m.Slots = newSlots(ceiling, why)
	m.Providers = &Providers{monitor: m, byNetwork: map[netip.Prefix][]*provider{}, throttled: map[netip.Prefix]*provider{}}
	notice := rate.Sometimes{Interval: troubleMemory}
	m.link = &faultScope{limiter: newLimiter(), life: ctx, control: m.Controls.connect, slowed: func(rate float64, _ time.Duration) {
		m.linkSlowed.Store(true)
		notice.Do(func() {
			m.Log.Warn().Int("domains_a_second", int(rate)).Msg("connections to sites that answered before fail or are slow at this pace; slowing down")
		})
	}}
	m.Controls.slowHandshake = func() { m.link.suspectUnlessBusy() }
	go m.Slots.adapt(ctx, func() load {
		return load{m.Controls.handshakeTime(), m.Resolver.Waiting() + int(m.link.waiting.Load()), memoryInUse()}
	}, func(cause bottleneck, slots int) {
		m.Log.Info().Int("in_flight", slots).Msg("the run's speed is limited by " + string(cause))
	})
	m.beginEpoch()
	return m, nil
}

func (m *Monitor) chooseResolvers(ctx context.Context) (err error) {
	named := m.Resolvers
	if len(named) == 0 {
		if named, err = resolver.SystemServers(); err != nil {
			return err
		}
	}
	if m.Unwatched {
		m.Resolver = resolver.New(named, checkTimeout)
	} else if m.Resolver, err = resolver.Open(ctx, named, checkTimeout); err != nil {
		return err
	}
	context.AfterFunc(ctx, m.Resolver.Close)
	m.Resolvers = m.Resolver.Servers()
	if len(m.Resolvers) < len(named) {
		m.Log.Warn().Strs("using", m.ResolverNames()).Msg("some resolvers do not work, or hide records")
	}
	return nil
}

// ResolverNames returns the addresses of the resolvers in use.
func (m *Monitor) ResolverNames() (names []string) {
	for _, server := range m.Resolvers {
		names = append(names, server.String())
	}
	return names
}

func (m *Monitor) beginEpoch() {
	e := new(Epoch)
	e.Context, e.End = context.WithCancelCause(m.life)
	if !m.Unwatched {
		e.quarantine = newQuarantine(e.Context, e.End, m.Controls, m.activity)
	}
	m.epoch.Store(e)
}

func (m *Monitor) activity() activity {
	busy := m.Slots.inUse() > 0
	return activity{busy: busy, listEnded: !busy && time.Now().UnixNano() > m.moreDue.Load()}
}

// ExpectMore says that more domains may come within that time, so that a lull is not taken for the end
// of a short list.
func (m *Monitor) ExpectMore(within time.Duration) {
	m.moreDue.Store(time.Now().Add(within).UnixNano())
}

// AwaitLink waits until a try may start at the pace that our link has been found to bear.
func (m *Monitor) AwaitLink(ctx context.Context) error {
	defer m.link.noteTry()
	return m.link.wait(ctx)
}

// OwnFault says how likely it is that a round's failures were ours, and not the site's.
type OwnFault struct {
	// Chance is the chance that they came from our link or our pace.
	Chance float64
	// scopes are those in which the round failed.
	scopes []*faultScope
	start  time.Time
}

// Confirm waits until the network is seen to have worked after a round that began at start, and for the
// controls of that time. before is its result for the domain's previous round, if there was one.
func (m *Monitor) Confirm(ctx context.Context, epoch *Epoch, round []evidence.Try, start time.Time, before OwnFault) (OwnFault, error) {
	if m.Unwatched {
		return OwnFault{}, nil
	}
	failures, ownFault, refused := summarize(round), OwnFault{start: start}, m.Providers.learn(round)
	var answers []<-chan float64
	suspect := func(scopes ...*faultScope) {
		for _, s := range scopes {
			if !slices.Contains(ownFault.scopes, s) {
				ownFault.scopes, answers = append(ownFault.scopes, s), append(answers, s.suspect(start))
			}
		}
	}
	sendControls := func() {
		if failures.connectionFailed && len(m.Controls.canaries()) >= quorum {
			suspect(m.link)
		}
		if refused {
			var scopes []*faultScope
			scopes, round[0].Throttled = m.Providers.suspects(round)
			suspect(scopes...)
		}
	}
	sendControls()
	if err := epoch.quarantine.hold(ctx, failures, before.start.IsZero(), start); err != nil {
		return ownFault, err
	}
	// At the start of a run, failures end before the tries that give the first canaries.
	sendControls()
	for _, s := range before.scopes {
		if !slices.Contains(ownFault.scopes, s) {
			s.noteCured(before.start)
		}
	}
	for _, answer := range answers {
		select {
		case chance := <-answer:
			ownFault.Chance = max(ownFault.Chance, chance)
		case <-ctx.Done():
			return ownFault, context.Cause(ctx)
		}
	}
	return ownFault, nil
}

// Paused reports whether work is waiting for the network.
func (m *Monitor) Paused() bool { return m.paused.Load() }

// Epoch returns the present epoch. While the network is down, it waits for as long as its patience lasts.
func (m *Monitor) Epoch(ctx context.Context) (*Epoch, error) {
	if e := m.epoch.Load(); e.Err() == nil {
		return e, nil
	}
	since := time.Now()
	select {
	case m.recovering <- struct{}{}:
		defer func() { <-m.recovering }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	if e := m.epoch.Load(); e.Err() != nil {
		if err := m.awaitNetwork(ctx, context.Cause(e), since); err != nil {
			return nil, err
		}
		m.beginEpoch()
	}
	return m.epoch.Load(), nil
}

func (m *Monitor) awaitNetwork(ctx context.Context, trouble error, since time.Time) error {
	if err := cmp.Or(context.Cause(ctx), context.Cause(m.life)); err != nil {
		return err
	}
	m.Log.Warn().AnErr("cause", trouble).Msg("paused; what was in flight will be done again")
	m.paused.Store(true)
	defer m.paused.Store(false)
	for logged := map[string]bool{trouble.Error(): true}; trouble != nil; {
		// What keeps the run paused may not be what paused it.
		if !logged[trouble.Error()] && ctx.Err() == nil {
			logged[trouble.Error()] = true
			m.Log.Warn().AnErr("cause", trouble).Msg("still paused")
		}
		if time.Since(since) > m.Patience {
			return fmt.Errorf("%w: for %s, %w", ErrNetwork, m.Patience, trouble)
		}
		if err := pace.Sleep(ctx, time.Second); err != nil {
			return err
		}
		if trouble = m.Controls.Check(ctx); trouble == nil {
			trouble = m.Controls.audit(ctx)
		}
	}
	m.Log.Info().Msg("the network is up; going on")
	return nil
}
