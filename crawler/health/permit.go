package health

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"time"
)

// A provider that never lets us back in ends the run if it has this share of the tries, and this many.
const largeShare, largeCount = 0.02, 50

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
