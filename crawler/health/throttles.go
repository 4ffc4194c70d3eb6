package health

import (
	"math/rand/v2"
	"slices"
	"time"
)

// throttleNews is how long a throttle is passed on to other workers after its pause has ended.
const throttleNews = 5 * time.Second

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
		if time.Since(p.ownUntil) < throttleNews {
			t := p.own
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
