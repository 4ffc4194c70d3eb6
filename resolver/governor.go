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
	slowestRate = 8
	slowDown    = 0.85
	// The limit creeps up by a share while the last slowing is recent, and then climbs.
	creep, climb   = 0.02, 0.1
	creepIntervals = 24
	// A slow server gives few answers an interval. The limit rises by less with fewer than stepAnswers,
	// and intervals are weighed together until they hold enoughSends or enoughFailures.
	stepAnswers                 = 32
	enoughSends, enoughFailures = 100, 24
	// A greater share of failures than maxSteadyLoss is overload, however long it has lasted.
	maxSteadyLoss = 0.45
	// A server that counts by the second is never silent for silentIntervals.
	silentIntervals = 5
	// For strainTime after a control got an error, any error has strainedChance of being the server's.
	strainTime, strainedChance = time.Second, 0.5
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
	// One asker at a time books the limiter, so that a new limit holds at once. New questions first
	// pass entrance, also one at a time, so that repeats go before them.
	entrance, turnstile chan struct{}
	start               time.Time

	mu sync.Mutex
	// cap is the user's limit, and limit the one that recovered failures have led to.
	cap, limit rate.Limit
	// current and slowedAt count intervals from the start.
	current, slowedAt int
	tallies           [16]tally
	trends            [failureKindCount]failureTrend
	recoveredShare    [failureKindCount]float64
	strainedUntil     time.Time
	// unweighed sums the intervals that have been too thin to weigh.
	unweighed [failureKindCount]struct{ sends, failures int }
	quota     quota
}

func newGovernor() *governor {
	return &governor{
		limiter: rate.NewLimiter(rate.Inf, 1), entrance: make(chan struct{}, 1), turnstile: make(chan struct{}, 1),
		start: time.Now(), cap: rate.Inf, limit: rate.Inf,
	}
}

func (g *governor) setCap(perSecond float64) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.cap = rate.Limit(perSecond)
	if perSecond <= 0 {
		g.cap = rate.Inf
	}
	g.apply()
}

func (g *governor) apply() {
	limit := min(g.cap, g.limit, g.quota.limit(g.current))
	g.limited.Store(limit != rate.Inf)
	if limit != rate.Inf {
		g.limiter.SetLimit(limit)
		g.limiter.SetBurst(1 + int(min(limit/burstsPerSecond, queriesPerSocket)))
	}
}

func (g *governor) learnedRate() float64 {
	g.mu.Lock()
	defer g.mu.Unlock()
	if learned := min(g.limit, g.quota.allowance(g.current)); learned < g.cap && g.waiting.Load() > 0 {
		return float64(learned)
	}
	return 0
}

// timeFor returns how long the present limit takes to let so many queries pass.
func (g *governor) timeFor(queries float64) time.Duration {
	if !g.limited.Load() {
		return 0
	}
	return time.Duration(queries / float64(g.limiter.Limit()) * float64(time.Second))
}

func (g *governor) wait(ctx context.Context, queries int, repeats bool) error {
	if !g.limited.Load() {
		return context.Cause(ctx)
	}
	g.waiting.Add(1)
	defer g.waiting.Add(-1)
	gates := []chan struct{}{g.entrance, g.turnstile}
	if repeats {
		gates = gates[1:]
	}
	for _, gate := range gates {
		select {
		case gate <- struct{}{}:
			defer func() { <-gate }()
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	if !g.limited.Load() {
		return context.Cause(ctx)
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
	g.quota.noteAnswer(g.current)
	for m := range failureKindCount {
		g.recoveredShare[m] -= g.recoveredShare[m] / recoveredWindow
	}
	if !before.sentAt.IsZero() {
		g.noteRecovered(before)
	}
}

// noteServerFault counts a failure for which no domain is to blame as recovered at once.
func (g *governor) noteServerFault(send failedSend, refused bool, now time.Time) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.advance(now)
	g.noteRecovered(send)
	if send.failureKind == errored {
		g.strainedUntil = now.Add(strainTime)
	}
	if refused {
		g.quota.noteRefusal(g.current)
		g.apply()
	}
}

func (g *governor) noteRecovered(before failedSend) {
	g.recoveredShare[before.failureKind] = min(1, g.recoveredShare[before.failureKind]+1.0/recoveredWindow)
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
	if m == errored && now.Before(g.strainedUntil) {
		return max(strainedChance, g.recoveredShare[m])
	}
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
		// Sends to a server that was answering nothing tell of an outage, and not of a limit.
		if at := g.current - intervalsToRecover[m]; at >= g.slowedAt && g.answerRate(at+1, silentIntervals) > 0 {
			t, sum := g.tally(at), &g.unweighed[m]
			sum.sends, sum.failures = sum.sends+t.answers+t.recovered[m], sum.failures+t.recovered[m]
			if sum.sends >= enoughSends || sum.failures >= enoughFailures {
				overloaded = g.trends[m].rose(sum.sends, sum.failures) || float64(sum.failures) > maxSteadyLoss*float64(sum.sends) || overloaded
				sum.sends, sum.failures = 0, 0
			}
		}
	}
	// A lull on our side, while every asker waits to repeat, says nothing of what the server can do.
	answered := max(g.answerRate(g.current, 3), g.answerRate(g.current, 8), g.answerRate(g.current-7, 4))
	step := min(1, answered*rate.Limit(interval.Seconds())/stepAnswers)
	switch {
	case overloaded:
		clear(g.unweighed[:])
		g.limit, g.slowedAt = max(slowestRate, min(g.limit, answered)*slowDown), g.current
	case g.limit/2 >= answered:
	case g.current-g.slowedAt < creepIntervals:
		g.limit *= 1 + creep*step
	default:
		g.limit *= 1 + climb*step
	}
	g.apply()
}

// answerRate is the answers a second over the intervals that came just before end.
func (g *governor) answerRate(end, intervals int) rate.Limit {
	answers := 0
	for back := range intervals {
		answers += g.tally(end - 1 - back).answers
	}
	return rate.Limit(float64(answers) / (float64(intervals) * interval.Seconds()))
}
