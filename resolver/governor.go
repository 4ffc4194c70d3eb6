package resolver

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/ardprobe/ardprobe/internal/pace"
)

const (
	interval    = 250 * time.Millisecond
	slowestRate = 50
	slowDown    = 0.8
	speedUp     = 1.08
)

// governor paces queries. It slows down when losses and SERVFAILs rise, and speeds up again while
// they stay flat.
type governor struct {
	limiter *rate.Limiter
	// turnstile lets one asker at a time book its turn. Turns booked far ahead would keep a new limit
	// from taking effect.
	turnstile chan struct{}
	waiting   atomic.Int32

	mu    sync.Mutex
	trend pace.Trend
	// cap is the user's limit, and limit the one that failures have led to.
	cap, limit         rate.Limit
	since              time.Time
	attempts, failures int
	lastOverload       time.Time
}

func newGovernor() *governor {
	return &governor{limiter: rate.NewLimiter(rate.Inf, 1), turnstile: make(chan struct{}, 1), cap: rate.Inf, limit: rate.Inf, since: time.Now()}
}

func (g *governor) setCap(perSecond float64) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.cap = rate.Limit(perSecond); perSecond <= 0 {
		g.cap = rate.Inf
	}
	g.apply()
}

// apply allows a burst of a hundredth of a second, which makes up for timers that fire late.
func (g *governor) apply() {
	limit := min(g.cap, g.limit)
	g.limiter.SetLimit(limit)
	g.limiter.SetBurst(1 + int(min(limit/100, 1000)))
}

func (g *governor) wait(ctx context.Context, queries int) error {
	if g.limiter.Limit() == rate.Inf {
		return context.Cause(ctx)
	}
	g.waiting.Add(1)
	defer g.waiting.Add(-1)
	select {
	case g.turnstile <- struct{}{}:
		defer func() { <-g.turnstile }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	now := time.Now()
	var delay time.Duration
	for range queries {
		delay = g.limiter.ReserveN(now, 1).DelayFrom(now)
	}
	return pace.Sleep(ctx, delay)
}

// note counts the fate of a question's first query. Later ones would count a broken domain many times.
func (g *governor) note(failed bool, now time.Time) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.adjust(now)
	g.attempts++
	if failed {
		g.failures++
	}
}

// overloadedSince reports whether a failure after that moment may have been our own doing.
func (g *governor) overloadedSince(moment, now time.Time) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.adjust(now)
	return g.lastOverload.After(moment)
}

func (g *governor) adjust(now time.Time) {
	elapsed := now.Sub(g.since)
	if elapsed < interval {
		return
	}
	answered := rate.Limit(float64(g.attempts-g.failures) / elapsed.Seconds())
	switch {
	case g.trend.Rose(g.attempts, g.failures):
		// Replies come in bursts, so one interval may at most halve a limit that is in force.
		target := min(g.limit, answered) * slowDown
		if g.limit != rate.Inf {
			target = max(target, min(g.limit/2, 2*answered))
		}
		g.limit, g.lastOverload = max(slowestRate, target), now
	case g.limit/2 < answered:
		g.limit *= speedUp
	}
	g.apply()
	g.since, g.attempts, g.failures = now, 0, 0
}
