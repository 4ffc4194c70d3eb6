package worker

import (
	"sync"
	"sync/atomic"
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

// slots runs the tries in flight. Their number starts modestly, and grows while errors and handshake
// times stay flat.
type slots struct {
	shift *shift
	// wanted is the number of slots to have, open the number there are, and busy those in a try.
	wanted, open, busy      atomic.Int32
	tries, failures, faults atomic.Int32

	trend    pace.Trend
	quickest time.Duration
}

func newSlots(s *shift) *slots { return &slots{shift: s} }

func (s *slots) run() {
	var running sync.WaitGroup
	defer running.Wait()
	for wanted := firstSlots; ; wanted = s.adjust(wanted) {
		wanted = max(1, min(wanted, s.shift.ceiling/int(s.shift.runs.Load())))
		s.wanted.Store(int32(wanted))
		for s.open.Load() < int32(wanted) {
			s.open.Add(1)
			running.Go(s.slot)
		}
		if pace.Sleep(s.shift.ctx, adjustEvery) != nil {
			return
		}
	}
}

// slot serves job after job, since a new goroutine would have to grow its stack for each handshake.
func (s *slots) slot() {
	s.shift.metrics.slots.Inc()
	defer s.shift.metrics.slots.Dec()
	for s.shift.ctx.Err() == nil {
		if open := s.open.Load(); open > s.wanted.Load() && s.open.CompareAndSwap(open, open-1) {
			return
		}
		var j *job
		select {
		case j = <-s.shift.again:
		default:
			select {
			case j = <-s.shift.again:
			case j = <-s.shift.fresh:
			case <-s.shift.ctx.Done():
				return
			}
		}
		s.busy.Add(1)
		s.shift.probe(j)
		s.busy.Add(-1)
	}
}

func (s *slots) noteTry(try *evidence.Try) {
	s.tries.Add(1)
	for _, f := range try.Fetches() {
		if f.Failure == evidence.Timeout || f.Failure == evidence.Unreachable {
			s.failures.Add(1)
			return
		}
	}
}

func (s *slots) noteFault() { s.faults.Add(1) }

func (s *slots) adjust(wanted int) int {
	errorsRose := s.trend.Rose(int(s.tries.Swap(0)), int(s.failures.Swap(0)))
	handshake := s.shift.network.handshakeTime()
	if handshake > 0 {
		// The mark drifts up, or one lucky moment would set it for days.
		if s.quickest += s.quickest / 256; s.quickest == 0 || handshake < s.quickest {
			s.quickest = handshake
		}
	}
	// More slots would only wait too, while the resolver or the collector sets the pace.
	heldBack := s.shift.crawler.Policy.Resolver.Waiting() > wanted/4 || len(s.shift.outbox.parcels) > cap(s.shift.outbox.parcels)/2
	switch {
	case s.faults.Swap(0) > 0 || errorsRose || handshake > 4*s.quickest+swamped:
		return max(fewestSlots, wanted*4/5)
	case int(s.busy.Load()) >= wanted*9/10 && !heldBack && handshake <= 2*s.quickest+queueing:
		return wanted + wanted/4 + 1
	default:
		return wanted
	}
}
