package health

import (
	"context"
	"iter"
	"maps"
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
