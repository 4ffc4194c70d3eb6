package health

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/ardprobe/ardprobe/internal/pace"
	"github.com/ardprobe/ardprobe/results/evidence"
)

const (
	// firstSlots is what a home router and its resolver take without trouble.
	firstSlots  = 64
	fewestSlots = 16
	adjustEvery = 250 * time.Millisecond
	// Handshakes this much slower than the quickest seen show that a queue is building somewhere: in
	// the link, the router or our own processor.
	queueing, swamped = 50 * time.Millisecond, 500 * time.Millisecond
)

// Slots limits the tries in flight. The limit starts modestly, and grows while errors and handshake
// times stay flat.
type Slots struct {
	// Ceiling is the highest that the limit can get.
	Ceiling int

	mu          sync.Mutex
	limit, busy int
	// waiting holds the waiters of each priority in order of arrival.
	waiting                 [2][]chan struct{}
	tries, failures, faults int

	trend    pace.Trend
	quickest time.Duration
}

// Priority says who gets a slot first.
type Priority int

// A domain that has begun goes before a new one, so that few are half done at any time.
const (
	Begun Priority = iota
	Fresh
)

func newSlots(ceiling int) *Slots { return &Slots{Ceiling: ceiling, limit: min(firstSlots, ceiling)} }

// Acquire waits for a slot, which the caller must release.
func (s *Slots) Acquire(ctx context.Context, priority Priority) error {
	granted := make(chan struct{})
	s.change(func() { s.waiting[priority] = append(s.waiting[priority], granted) })
	select {
	case <-granted:
		return nil
	case <-ctx.Done():
	}
	s.change(func() {
		if i := slices.Index(s.waiting[priority], granted); i >= 0 {
			s.waiting[priority] = slices.Delete(s.waiting[priority], i, i+1)
		} else {
			s.busy--
		}
	})
	return context.Cause(ctx)
}

// Release gives a slot back.
func (s *Slots) Release() { s.change(func() { s.busy-- }) }

// change applies a change under the lock, and then hands out the slots that are free.
func (s *Slots) change(apply func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	apply()
	for priority := range s.waiting {
		for queue := &s.waiting[priority]; len(*queue) > 0 && s.busy < s.limit; s.busy++ {
			close((*queue)[0])
			*queue = (*queue)[1:]
		}
	}
}

// Busy returns the number of slots in use.
func (s *Slots) Busy() (n int) {
	s.change(func() { n = s.busy })
	return n
}

// Limit returns the number of slots that there are just now.
func (s *Slots) Limit() (n int) {
	s.change(func() { n = s.limit })
	return n
}

// NoteTry counts a try that has ended.
func (s *Slots) NoteTry(try *evidence.Try) {
	failed := 0
	for _, f := range try.Fetches() {
		if f.Failure == evidence.Timeout || f.Failure == evidence.Unreachable {
			failed = 1
		}
	}
	s.change(func() { s.tries, s.failures = s.tries+1, s.failures+failed })
}

// NoteFault counts a try that was dropped because this machine ran out of something.
func (s *Slots) NoteFault() { s.change(func() { s.faults++ }) }

// adapt adjusts the limit until ctx ends. It is given the median time of the latest handshakes, and the
// number of tries that a limit on the rate holds back.
func (s *Slots) adapt(ctx context.Context, handshakeTime func() time.Duration, heldBack func() int) {
	for pace.Sleep(ctx, adjustEvery) == nil {
		handshake, waiting := handshakeTime(), heldBack()
		s.change(func() {
			s.limit = min(s.Ceiling, s.nextLimit(handshake, waiting))
			s.tries, s.failures, s.faults = 0, 0, 0
		})
	}
}

func (s *Slots) nextLimit(handshake time.Duration, heldBack int) int {
	if handshake > 0 {
		// The mark drifts up, or one lucky moment would set it for days.
		if s.quickest += s.quickest / 256; s.quickest == 0 || handshake < s.quickest {
			s.quickest = handshake
		}
	}
	switch {
	case s.trend.Rose(s.tries, s.failures) || s.faults > 0 || handshake > 4*s.quickest+swamped:
		return max(fewestSlots, s.limit*4/5)
	// While the resolver or the link sets the pace, more slots would only wait too.
	case s.busy >= s.limit*9/10 && heldBack <= s.limit/4 && handshake <= 2*s.quickest+queueing:
		return s.limit + s.limit/4 + 1
	default:
		return s.limit
	}
}
