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
	slowDown    = 0.85
	// The limit creeps up while the last slowing is recent, and then climbs.
	creep, climb   = 1.02, 1.1
	creepIntervals = 24
	// burstsPerSecond lets sends catch up after a timer that fired late.
	burstsPerSecond = 50
	// The share of recovered failures is a moving average over about this many answers, and decays
	// when none come.
	recoveredWindow, recoveredDecay = 64, 0.95
)

// failureKind is a way in which a send fails.
type failureKind int

const (
	errored failureKind = iota
	lost
	failureKindCount
)

// intervalsToRecover is how many intervals pass before retries have cured most of what they will cure.
var intervalsToRecover = [failureKindCount]int{errored: 4, lost: 7}

// tally counts the answers that came in one interval, and its failures that a retry cured.
type tally struct {
	answers   int
	recovered [failureKindCount]int
}

// governor paces queries. It goes by recovered failures: sends that failed although their retry was
// answered. A broken domain gives none, so no stretch of broken domains can pass for overload.
type governor struct {
	limiter *rate.Limiter
	limited atomic.Bool
	waiting atomic.Int32
	// turnstile keeps new questions from booking the limiter far ahead, so that repeats go first and
	// a new limit holds at once.
	turnstile chan struct{}
	start     time.Time

	mu sync.Mutex
	// cap is the user's limit, and limit the one that recovered failures have led to.
	cap, limit rate.Limit
	// current and slowedAt count intervals from the start.
	current, slowedAt int
	tallies           [16]tally
	trends            [failureKindCount]pace.Trend
	recoveredShare    [failureKindCount]float64
}

func newGovernor() *governor {
	return &governor{limiter: rate.NewLimiter(rate.Inf, 1), turnstile: make(chan struct{}, 1), start: time.Now(), cap: rate.Inf, limit: rate.Inf}
}

func (g *governor) setCap(perSecond float64) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.cap = rate.Limit(perSecond); perSecond <= 0 {
		g.cap = rate.Inf
	}
	g.apply()
}

func (g *governor) apply() {
	limit := min(g.cap, g.limit)
	if g.limited.Store(limit != rate.Inf); limit != rate.Inf {
		g.limiter.SetLimit(limit)
		g.limiter.SetBurst(1 + int(min(limit/burstsPerSecond, queriesPerSocket)))
	}
}

func (g *governor) wait(ctx context.Context, queries int, repeats bool) error {
	if !g.limited.Load() {
		return context.Cause(ctx)
	}
	g.waiting.Add(1)
	defer g.waiting.Add(-1)
	if !repeats {
		select {
		case g.turnstile <- struct{}{}:
			defer func() { <-g.turnstile }()
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	now := time.Now()
	var delay time.Duration
	for range queries {
		delay = g.limiter.ReserveN(now, 1).DelayFrom(now)
	}
	return pace.Sleep(ctx, delay)
}

// failedSend is a send that failed. The zero value is none.
type failedSend struct {
	failureKind failureKind
	sentAt      time.Time
}

// noteAnswer counts an answer, and as recovered the failure that came before it.
func (g *governor) noteAnswer(before failedSend, now time.Time) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.advance(now)
	g.tally(g.current).answers++
	for m := range failureKindCount {
		g.recoveredShare[m] -= g.recoveredShare[m] / recoveredWindow
	}
	if before.sentAt.IsZero() {
		return
	}
	g.recoveredShare[before.failureKind] += 1.0 / recoveredWindow
	// A failure that a retry cured after its interval closed is counted in the next open interval.
	if at := g.intervalOf(before.sentAt); at >= g.slowedAt {
		g.tally(min(g.current, max(at, g.current-intervalsToRecover[before.failureKind]+1))).recovered[before.failureKind]++
	}
}

// transientChance estimates how likely a send is to fail in that way through no fault of its domain.
func (g *governor) transientChance(m failureKind, now time.Time) float64 {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.advance(now)
	return g.recoveredShare[m]
}

func (g *governor) intervalOf(moment time.Time) int { return int(moment.Sub(g.start) / interval) }

func (g *governor) tally(at int) *tally { return &g.tallies[(at+len(g.tallies))%len(g.tallies)] }

func (g *governor) advance(now time.Time) {
	for target := g.intervalOf(now); g.current < target; {
		g.current++
		*g.tally(g.current) = tally{}
		g.adjust()
	}
}

// adjust runs as an interval begins. Sends from before the last slowing say nothing of the new limit.
func (g *governor) adjust() {
	overloaded := false
	for m := range failureKindCount {
		g.recoveredShare[m] *= recoveredDecay
		if at := g.current - intervalsToRecover[m]; at >= g.slowedAt {
			t := g.tally(at)
			overloaded = g.trends[m].Rose(t.answers+t.recovered[m], t.recovered[m]) || overloaded
		}
	}
	// A lull on our side, while every asker waits to repeat, says nothing of what the server can do.
	answered := max(g.answerRate(3), g.answerRate(8))
	switch {
	case overloaded:
		g.limit, g.slowedAt = max(slowestRate, min(g.limit, answered)*slowDown), g.current
	case g.limit/2 >= answered:
		return
	case g.current-g.slowedAt < creepIntervals:
		g.limit *= creep
	default:
		g.limit *= climb
	}
	g.apply()
}

// answerRate is the answers a second over the latest whole intervals.
func (g *governor) answerRate(intervals int) rate.Limit {
	answers := 0
	for back := range intervals {
		answers += g.tally(g.current - 1 - back).answers
	}
	return rate.Limit(float64(answers) / (float64(intervals) * interval.Seconds()))
}
