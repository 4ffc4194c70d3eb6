package health

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/ardprobe/ardprobe/results/evidence"
)

const (
	// The addresses of one network share this many leading bits.
	networkBitsV4, networkBitsV6 = 16, 32
	// maxNetworks bounds the networks that are remembered. Those that have throttled us stay.
	maxNetworks = 8192
	// throttleNews is how long a throttle is passed on to other workers after its pause has ended.
	throttleNews = 5 * time.Second
	// A provider that never lets us back in ends the run if it has this share of the tries, and this many.
	largeShare, largeCount = 0.02, 50
)

// Provider is the sites that share a network and a front end, and so may share a limit on our requests.
type Provider struct {
	Network  netip.Prefix `json:"network"`
	FrontEnd string       `json:"front_end"`
}

func (p Provider) String() string { return strings.TrimSpace(p.FrontEnd + " " + p.Network.String()) }

func networkOf(address netip.Addr) netip.Prefix {
	bits := networkBitsV6
	if address.Is4() {
		bits = networkBitsV4
	}
	network, _ := address.Prefix(bits)
	return network
}

func providerOf(hop *evidence.Hop) Provider {
	frontEnd := hop.FrontEnd()
	if frontEnd == "" {
		frontEnd, _, _ = strings.Cut(hop.Platform.Server, "/")
	}
	return Provider{networkOf(hop.Address), frontEnd}
}

// looksThrottled reports whether an answer is one with which a provider throttles its clients.
func looksThrottled(hop *evidence.Hop) bool {
	return hop.Status == http.StatusTooManyRequests || hop.Status == http.StatusForbidden || hop.Challenge != "" ||
		hop.Status == http.StatusServiceUnavailable && hop.RetryAfter > 0
}

// Throttle is a limit that one worker has found at a provider, for the others to follow.
type Throttle struct {
	Provider
	// ID tells it from the provider's earlier ones.
	ID uint64 `json:"id"`
	// Rate is in tries a second for each worker, and holds after the pause.
	Rate     float64       `json:"rate"`
	Pause    time.Duration `json:"pause_ns"`
	Canaries []string      `json:"canaries"`
}

// Providers keeps a scope for each provider.
type Providers struct {
	monitor *Monitor

	mu        sync.Mutex
	byNetwork map[netip.Prefix][]*provider
	// throttled holds the provider that last throttled us in each network.
	throttled map[netip.Prefix]*provider
	tries     int
}

type provider struct {
	Provider
	scope *faultScope
	// The rest is guarded by the lock of Providers.
	canaries []string
	tries    int
	// own is the last limit that this process found, and heard holds the IDs of the latest of any.
	own      Throttle
	ownUntil time.Time
	heard    []uint64
}

func (all *Providers) find(key Provider) *provider {
	neighbours := all.byNetwork[key.Network]
	if i := slices.IndexFunc(neighbours, func(p *provider) bool { return p.Provider == key }); i >= 0 {
		return neighbours[i]
	}
	if len(neighbours) == maxCanaries {
		// Each site there has a name of its own for its server.
		return neighbours[0]
	}
	if len(all.byNetwork) > maxNetworks+len(all.throttled) {
		maps.DeleteFunc(all.byNetwork, func(network netip.Prefix, in []*provider) bool {
			return all.throttled[network] == nil && in[0].tries <= max(quorum, all.tries/maxNetworks)
		})
	}
	p := &provider{Provider: key}
	p.scope = &faultScope{
		limiter: newLimiter(), life: all.monitor.life, shortestPause: time.Second,
		control: func(ctx context.Context) controlResult { return all.control(ctx, p) },
		slowed:  func(rate float64, pause time.Duration) { go all.slowed(p, rate, pause) },
	}
	all.byNetwork[key.Network] = append(all.byNetwork[key.Network], p)
	return p
}

// learn counts a round for the providers that answered it, and takes a canary from it.
func (all *Providers) learn(round []evidence.Try) (refused bool) {
	all.mu.Lock()
	defer all.mu.Unlock()
	all.tries++
	var met []*provider
	var first *evidence.Hop
	served, strict := 0, false
	for hop := range answers(round) {
		if p := all.find(providerOf(hop)); !slices.Contains(met, p) {
			met, p.tries = append(met, p), p.tries+1
			p.scope.noteTry()
		}
		refused = refused || looksThrottled(hop)
		if first == nil {
			first = hop
		}
		// A site that limits its rate after one or two answers would fail a control for reasons of its own.
		limited := hop.Status == http.StatusTooManyRequests || hop.Status == http.StatusServiceUnavailable
		strict = strict || limited && served <= 2
		if !limited {
			served++
		}
	}
	if first != nil && !strict {
		all.addCanary(first, !refused)
	}
	return refused
}

// answers yields the last hop of each fetch that ended in an answer.
func answers(round []evidence.Try) iter.Seq[*evidence.Hop] {
	return func(yield func(*evidence.Hop) bool) {
		for i := range round {
			for _, f := range round[i].Fetches() {
				if f.Last().Status != 0 && !yield(&f.Hops[len(f.Hops)-1]) {
					return
				}
			}
		}
	}
}

// suspects returns the scopes of the providers that turned a round away and have canaries to ask, and
// whether any provider that turned it away has throttled us.
func (all *Providers) suspects(round []evidence.Try) (scopes []*faultScope, throttling bool) {
	all.mu.Lock()
	defer all.mu.Unlock()
	for hop := range answers(round) {
		if !looksThrottled(hop) {
			continue
		}
		p := all.withCanaries(all.find(providerOf(hop)), hop)
		throttling = throttling || all.throttled[p.Network] == p
		if len(p.canaries) >= quorum {
			scopes = append(scopes, p.scope)
		}
	}
	return scopes, throttling
}

// withCanaries returns p or, if p has too few canaries, its network's busiest provider. Some CDNs name
// themselves only on their own error pages.
func (all *Providers) withCanaries(p *provider, refusal *evidence.Hop) *provider {
	if len(p.canaries) >= quorum || refusal.FrontEnd() == "" {
		return p
	}
	return slices.MaxFunc(all.byNetwork[p.Network], func(a, b *provider) int { return a.tries - b.tries })
}

// addCanary prefers sites that turned no request away, since the others may have limits of their own.
func (all *Providers) addCanary(hop *evidence.Hop, servedAll bool) {
	if looksThrottled(hop) || hop.Status >= http.StatusInternalServerError || !strings.HasPrefix(hop.URL, "https:") {
		return
	}
	if p, host := all.find(providerOf(hop)), evidence.Host(hop.URL); (servedAll || len(p.canaries) < maxCanaries) && !slices.Contains(p.canaries, host) {
		p.canaries = append(p.canaries[max(0, len(p.canaries)-2*maxCanaries+1):], host)
	}
}

// control asks the canaries in turn, the oldest first.
func (all *Providers) control(ctx context.Context, p *provider) controlResult {
	all.mu.Lock()
	if len(p.canaries) == 0 {
		all.mu.Unlock()
		return controlResult{}
	}
	host := p.canaries[0]
	p.canaries = append(p.canaries[1:], host)
	all.mu.Unlock()
	switch hop := all.monitor.Controls.askRobots(ctx, host); {
	case looksThrottled(&hop):
		return controlResult{failed, time.Duration(hop.RetryAfter) * time.Second}
	case hop.Status != 0:
		return controlResult{outcome: passed}
	default:
		return controlResult{}
	}
}

func (all *Providers) slowed(p *provider, rate float64, pause time.Duration) {
	all.mu.Lock()
	defer all.mu.Unlock()
	if time.Since(p.ownUntil) > troubleMemory {
		all.monitor.Log.Warn().Stringer("provider", p.Provider).Stringer("pause", pause).Int("domains_a_second", int(rate)).
			Msg("a provider turns away sites that answered before; pausing and slowing down there")
	}
	all.throttled[p.Network], p.ownUntil = p, time.Now().Add(pause)
	p.own = Throttle{Provider: p.Provider, ID: rand.Uint64(), Rate: rate, Canaries: slices.Clone(p.canaries[:min(len(p.canaries), quorum)])}
	p.remember(p.own.ID)
}

// remember reports whether a throttle is new to this process.
func (p *provider) remember(id uint64) bool {
	const remembered = 256
	if slices.Contains(p.heard, id) {
		return false
	}
	p.heard = append(p.heard[max(0, len(p.heard)-remembered+1):], id)
	return true
}

// Throttles returns the limits that this process has found of late.
func (all *Providers) Throttles() (throttles []Throttle) {
	all.mu.Lock()
	defer all.mu.Unlock()
	for _, p := range all.throttled {
		if t := p.own; time.Since(p.ownUntil) < throttleNews {
			t.Pause = max(0, time.Until(p.ownUntil))
			throttles = append(throttles, t)
		}
	}
	return throttles
}

// Follow applies the limits that other workers have found.
func (all *Providers) Follow(throttles []Throttle) {
	for _, t := range throttles {
		all.mu.Lock()
		p := all.find(t.Provider)
		news := p.remember(t.ID)
		all.throttled[p.Network] = p
		if len(p.canaries) < quorum {
			p.canaries = slices.Clone(t.Canaries)
		}
		all.mu.Unlock()
		if news {
			p.scope.mu.Lock()
			p.scope.slowTo(t.Rate, t.Pause)
			p.scope.mu.Unlock()
		}
	}
}

// Permit lets one try connect to a provider that throttles us. As an error, it is one to wait for.
type Permit struct {
	all      *Providers
	provider *provider
}

func (t Permit) Error() string { return "waiting for a turn at " + t.provider.String() }

// Admit is asked before each connection of a try that holds the given permits. It returns them with any
// that it could take at once, or the Permit to wait for. A site's front end is not known before it has
// answered, so a throttle holds for the provider's whole network.
func (all *Providers) Admit(address netip.Addr, permits []Permit) ([]Permit, error) {
	all.mu.Lock()
	permit := Permit{all, all.throttled[networkOf(address)]}
	all.mu.Unlock()
	switch {
	case permit.provider == nil || slices.Contains(permits, permit):
		return permits, nil
	case permit.provider.scope.take():
		return append(permits, permit), nil
	default:
		return permits, permit
	}
}

// Wait returns when the permit is granted.
func (t Permit) Wait(ctx context.Context) error {
	for {
		patient, cancel := context.WithTimeout(ctx, t.all.monitor.Patience)
		err := t.provider.scope.wait(patient)
		cancel()
		if ctx.Err() != nil || !errors.Is(err, context.DeadlineExceeded) {
			return err
		}
		if err := t.all.giveUp(t.provider); err != nil {
			return err
		}
	}
}

// giveUp deals with a provider that has kept us out for longer than our patience. The sites of a small
// one are taken as they answer, and so become unknown. A count without a large one is not worth having.
func (all *Providers) giveUp(p *provider) error {
	s := p.scope
	s.mu.Lock()
	defer s.mu.Unlock()
	if time.Until(s.pausedUntil) < longestBlock && (s.blockedAt.IsZero() || time.Since(s.blockedAt) < all.monitor.Patience/2) {
		return nil
	}
	all.mu.Lock()
	defer all.mu.Unlock()
	if p.tries >= largeCount && float64(p.tries) >= largeShare*float64(all.tries) {
		return fmt.Errorf("%w: for %s, the provider %s has turned away sites that answered before", ErrNetwork, all.monitor.Patience, p)
	}
	p.canaries, s.pausedUntil = nil, time.Time{}
	s.unblock()
	s.restore(slowestRate)
	return nil
}
