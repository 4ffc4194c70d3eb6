package health

import (
	"cmp"
	"context"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ardprobe/ardprobe/internal/pace"
)

const (
	slowestRate = 1
	// A limit that holds tries back grows by one of these shares a second: slowly while it is near the rate
	// that last gave trouble, and otherwise fast.
	creep, climb = 0.03, 0.15
	nearTrouble  = 0.7
	// troubleMemory is how long that rate is remembered. A new limit first stands still for holdAfterCut,
	// so that controls can show whether it helps.
	troubleMemory, holdAfterCut = 30 * time.Second, 3 * time.Second
	// rateMemory is the time constant of the measured rate.
	rateMemory = 2 * time.Second
	// recheckEvery bounds a sleep, so that a change of the limit holds at once.
	recheckEvery = 100 * time.Millisecond
)

// limiter spaces the starts of tries. It has no limit until one is set, and then lets that creep back up.
type limiter struct {
	// turnstile admits one waiter at a time, in order of arrival.
	turnstile chan struct{}
	waiting   atomic.Int32

	mu sync.Mutex
	// rate is in tries a second, and 0 for no limit. troubleRate is what it was before it was last lowered.
	rate, troubleRate float64
	loweredAt, next   time.Time
	// closed lets nothing start.
	closed bool
	// tries measures those that are made.
	tries meter
}

// meter is an exponentially decaying count of events.
type meter struct {
	faded float64
	at    time.Time
}

func (m *meter) count() float64 {
	return m.faded * math.Exp(-time.Since(m.at).Seconds()/rateMemory.Seconds())
}

func (m *meter) add() { m.faded, m.at = m.count()+1, time.Now() }

func newLimiter() *limiter { return &limiter{turnstile: make(chan struct{}, 1)} }

// wait returns when a try may start.
func (l *limiter) wait(ctx context.Context) error {
	if l.take() {
		return nil
	}
	l.waiting.Add(1)
	defer l.waiting.Add(-1)
	select {
	case l.turnstile <- struct{}{}:
		defer func() { <-l.turnstile }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	for delay := l.reserve(true); delay > 0; delay = l.reserve(true) {
		if err := pace.Sleep(ctx, min(delay, recheckEvery)); err != nil {
			return err
		}
	}
	return nil
}

// take reports whether a try may start at once, and if so counts it.
func (l *limiter) take() bool { return l.waiting.Load() == 0 && l.reserve(false) == 0 }

// reserve books a start now, or returns how long it is until the next.
func (l *limiter) reserve(heldBack bool) time.Duration {
	l.mu.Lock()
	defer l.mu.Unlock()
	now := time.Now()
	switch {
	case l.closed:
		return recheckEvery
	case l.next.After(now):
		return l.next.Sub(now)
	case l.rate == 0:
		return 0
	}
	// Starts that were missed just now are made up for, since timers fire late.
	if earliest := now.Add(-recheckEvery / 2); l.next.Before(earliest) {
		l.next = earliest
	}
	l.next = l.next.Add(time.Duration(float64(time.Second) / l.rate))
	// A share of the rate each second is that much for each try.
	switch since := now.Sub(l.loweredAt); {
	case !heldBack || since < holdAfterCut:
	case l.rate > nearTrouble*l.troubleRate && since < troubleMemory:
		l.rate += creep
	default:
		l.rate += climb
	}
	return 0
}

// noteTry counts a try.
func (l *limiter) noteTry() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.tries.add()
}

// pace returns the rate at which tries are being made.
func (l *limiter) pace() float64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.rate > 0 && l.waiting.Load() > 0 {
		return l.rate
	}
	return l.tries.count() / rateMemory.Seconds()
}

// limit is infinite if there is none.
func (l *limiter) limit() float64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	return cmp.Or(l.rate, math.Inf(1))
}

// lower starts nothing during the pause, and then holds to the rate unless the limit is lower already.
// It returns the limit.
func (l *limiter) lower(rate float64, pause time.Duration) float64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	rate = max(slowestRate, rate)
	if l.rate == 0 {
		l.rate, l.troubleRate = rate, math.Inf(1)
	} else if rate < l.rate {
		l.rate, l.troubleRate = rate, l.rate
	}
	l.loweredAt = time.Now()
	if l.loweredAt.Add(pause).After(l.next) {
		l.next = l.loweredAt.Add(pause)
	}
	return l.rate
}

// restore raises the limit to the rate, ends any pause, and lets the limit climb at once.
func (l *limiter) restore(rate float64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.rate, l.loweredAt, l.next = max(l.rate, rate), time.Time{}, time.Time{}
}

func (l *limiter) setClosed(closed bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.closed = closed
}
