package health

import (
	"context"
	"runtime/metrics"
	"slices"
	"sync"
	"time"

	"github.com/ardprobe/ardprobe/internal/pace"
)

const (
	// firstSlots is what a home router and its resolver take without trouble.
	firstSlots  = 64
	fewestSlots = 16
	adjustEvery = 250 * time.Millisecond
	// largestStep bounds the burst of connections that one adjustment sets off.
	largestStep = 128
	reportAfter = 20 * time.Second
	// The garbage collector needs the rest of the memory, or it would run without a break.
	memoryTight, memoryFull, slotsInAnyMemory = 0.55, 0.7, 256
	// Handshakes this much slower than the quickest seen show that a queue is building somewhere: in
	// the link, the router or our own processor.
	queueing, swamped = 50 * time.Millisecond, 500 * time.Millisecond
)

// Slots limits the tries in flight. The limit starts modestly, and grows while handshake times stay
// flat and memory lasts.
type Slots struct {
	// Ceiling is the highest that the limit can get.
	Ceiling int

	mu          sync.Mutex
	limit, busy int
	// waiting holds the waiters of each priority in order of arrival.
	waiting [2][]chan struct{}
	faults  int

	atCeiling bottleneck
	quickest  time.Duration
	// blamed counts the adjustments at which each cause kept domains waiting.
	blamed map[bottleneck]int
}

// Priority says who gets a slot first.
type Priority int

// A domain that has begun goes before a new one, so that few are half done at any time.
const (
	Begun Priority = iota
	Fresh
)

func newSlots(ceiling int, why bottleneck) *Slots {
	return &Slots{Ceiling: ceiling, atCeiling: why, limit: min(firstSlots, ceiling), blamed: map[bottleneck]int{}}
}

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

// inUse returns the number of slots in use.
func (s *Slots) inUse() (n int) {
	s.change(func() { n = s.busy })
	return n
}

// Limit returns the number of slots that there are just now.
func (s *Slots) Limit() (n int) {
	s.change(func() { n = s.limit })
	return n
}

// NoteFault counts a try that was dropped because this machine ran out of something.
func (s *Slots) NoteFault() { s.change(func() { s.faults++ }) }

// bottleneck is what keeps the number of slots from growing, in words for the log.
type bottleneck string

const (
	byOpenFiles bottleneck = "the limit on open files, which 'ulimit -n' raises"
	byCeiling   bottleneck = "the cap on concurrency"
	byMemory    bottleneck = "memory, which GOMEMLIMIT raises"
	byQueueing  bottleneck = "the processor or the link, since handshakes have become slower"
	byRate      bottleneck = "the rate that the resolver or the link bears"
	byFaults    bottleneck = "faults on this machine's side"
)

// load is how this machine is bearing up.
type load struct {
	// handshake is the median time of the latest ones, or 0 if there are too few to tell.
	handshake time.Duration
	// heldBack counts the tries that wait for a limit on the rate.
	heldBack int
	// memory is the share of its limit that is in use.
	memory float64
}

// memoryInUse leaves garbage out. It is 0 if the process has no limit.
func memoryInUse() float64 {
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/memory/classes/heap/stacks:bytes"}, {Name: "/gc/gomemlimit:bytes"}}
	metrics.Read(samples)
	return float64(samples[0].Value.Uint64()+samples[1].Value.Uint64()) / float64(samples[2].Value.Uint64())
}

// adapt adjusts the limit until ctx ends. It reports, once each, what has long kept domains waiting.
func (s *Slots) adapt(ctx context.Context, measure func() load, report func(bottleneck, int)) {
	for pace.Sleep(ctx, adjustEvery) == nil {
		now := measure()
		var cause bottleneck
		var times int
		s.change(func() {
			s.limit, cause = s.nextLimit(now)
			if s.limit >= s.Ceiling {
				s.limit, cause = s.Ceiling, s.atCeiling
			}
			s.faults = 0
			if len(s.waiting[Fresh]) == 0 {
				cause = ""
			}
			s.blamed[cause]++
			times = s.blamed[cause]
		})
		if cause != "" && times == int(reportAfter/adjustEvery) {
			report(cause, s.Limit())
		}
	}
}

// heldBackBy reports whether the cause has kept domains waiting for two seconds in all.
func (s *Slots) heldBackBy(cause bottleneck) (held bool) {
	s.change(func() { held = s.blamed[cause] >= int(2*time.Second/adjustEvery) })
	return held
}

func (s *Slots) nextLimit(now load) (int, bottleneck) {
	if now.handshake > 0 {
		// The baseline drifts up, or one lucky moment would set it for days.
		s.quickest += s.quickest / 256
		if s.quickest == 0 || now.handshake < s.quickest {
			s.quickest = now.handshake
		}
	}
	fewer := max(fewestSlots, s.limit*4/5)
	switch {
	case s.faults > 0:
		return fewer, byFaults
	case now.handshake > 4*s.quickest+swamped:
		return fewer, byQueueing
	// The heap is measured only at each collection, so the limit falls slowly, and never very low.
	case now.memory > memoryFull:
		return min(s.limit, max(slotsInAnyMemory, s.limit*63/64)), byMemory
	case now.memory > memoryTight && s.limit >= slotsInAnyMemory:
		return s.limit, byMemory
	// More slots would only wait too.
	case now.heldBack > s.limit/4:
		return s.limit, byRate
	case now.handshake > 2*s.quickest+queueing:
		return s.limit, byQueueing
	case s.busy >= s.limit*9/10:
		return s.limit + min(s.limit/4+1, largestStep), ""
	default:
		return s.limit, ""
	}
}
