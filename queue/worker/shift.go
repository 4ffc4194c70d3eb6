package worker

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/ardprobe/ardprobe/crawler"
	"github.com/ardprobe/ardprobe/crawler/fetch"
	"github.com/ardprobe/ardprobe/internal/pace"
	"github.com/ardprobe/ardprobe/queue"
	"github.com/ardprobe/ardprobe/queue/wire"
	"github.com/ardprobe/ardprobe/results/evidence"
	"github.com/ardprobe/ardprobe/results/store"
)

const (
	// maxHeld bounds the domains that a shift has begun and not finished, most of which wait for a
	// second try.
	maxHeld = 32768
	// No new domain is begun while those that wait hold this many bytes of evidence.
	maxParked = 64 << 20
	takeWait  = 250 * time.Millisecond
	// A domain that meets this many faults on our side is handed back as failed.
	maxFaults  = 10
	faultPause = 2 * time.Second
)

// shift is a stretch of work during which the network is trusted.
type shift struct {
	*engine
	ctx context.Context
	end context.CancelCauseFunc

	// fresh and again lead to the slots, which prefer again.
	fresh, again chan *job
	held         chan struct{}
	parked       atomic.Int64
	// drained says that there is no new domain to start just now.
	drained atomic.Bool
	// deferred says that some domain has been handed back to wait for a crowded address.
	deferred atomic.Bool

	faultNotice rate.Sometimes

	leases *leases
	outbox *outbox
	slots  *slots
	watch  *watch
}

// job is one domain in hand.
type job struct {
	ordinal uint32
	lease   *lease
	visit   *crawler.Visit
	faults  int
}

func (j *job) lastTry() *evidence.Try { return &j.visit.Tries[len(j.visit.Tries)-1] }

// size counts the parts of the evidence that a site can make large.
func (j *job) size() (bytes int64) {
	for _, body := range j.visit.Bodies {
		bytes += int64(len(body))
	}
	for i := range j.visit.Tries {
		for _, f := range j.visit.Tries[i].Fetches() {
			for _, hop := range f.Hops {
				bytes += int64(len(hop.URL) + len(hop.ContentType))
			}
		}
	}
	return bytes
}

func newShift(e *engine) *shift {
	s := &shift{engine: e, fresh: make(chan *job), again: make(chan *job, maxHeld), held: make(chan struct{}, maxHeld), leases: newLeases()}
	s.faultNotice.Interval = time.Minute
	s.ctx, s.end = context.WithCancelCause(e.ctx)
	s.outbox, s.slots, s.watch = newOutbox(s), newSlots(s), newWatch(s)
	return s
}

// run returns why the shift ended.
func (s *shift) run() error {
	delivered := make(chan struct{})
	go func() {
		s.outbox.deliver()
		close(delivered)
	}()
	var parts sync.WaitGroup
	for _, part := range []func(){s.takeWork, s.slots.run, s.watch.run, s.watch.noticeSleep, s.extendLeases} {
		parts.Go(part)
	}
	parts.Wait()
	close(s.outbox.parcels)
	<-delivered
	return context.Cause(s.ctx)
}

func (s *shift) extendLeases() {
	for pace.Sleep(s.ctx, queue.LeaseTime/4) == nil {
		s.leases.extend()
	}
}

// takeWork takes a message only when the last one's domains have all started.
func (s *shift) takeWork() {
	for s.awaitLeave() {
		var taken *queue.Message
		s.queue.Work.Take(s.ctx, 1, takeWait, func(m *queue.Message) bool { taken = m; return false })
		if s.drained.Store(taken == nil); taken != nil {
			s.watch.noteWork()
			s.start(taken)
		}
	}
}

// awaitLeave waits until a new domain may be begun, and returns false if the shift ends first.
func (s *shift) awaitLeave() bool {
	for (!s.mayProbe() || s.parked.Load() > maxParked) && s.ctx.Err() == nil {
		_ = pace.Sleep(s.ctx, takeWait)
	}
	return s.ctx.Err() == nil
}

func (s *shift) start(message *queue.Message) {
	work, err := wire.Decode[wire.Work](message.Data)
	if err != nil || len(work) == 0 {
		// The coordinator finds the gap in its store.
		message.Done(s.ctx)
		return
	}
	jobs := s.leases.add(message, work, s.room)
	if message.Redelivered {
		// Only the coordinator knows which of these domains the last taker finished.
		s.handBack(wire.Return{Failure: "a worker died or lost touch while holding it"}, jobs...)
		return
	}
	for _, j := range jobs {
		if !s.awaitLeave() || !s.hold() || s.rate.Wait(s.ctx) != nil {
			return
		}
		select {
		case s.fresh <- j:
		case <-s.ctx.Done():
			return
		}
	}
}

func (s *shift) hold() bool {
	s.drained.Store(len(s.held) == maxHeld)
	defer s.drained.Store(false)
	select {
	case s.held <- struct{}{}:
		return true
	case <-s.ctx.Done():
		return false
	}
}

// probe makes one try, in a slot.
func (s *shift) probe(j *job) {
	start := time.Now()
	err := s.Try(s.crawler, s.ctx, j.visit)
	crowded, isCrowded := errors.AsType[fetch.CrowdedError](err)
	switch {
	case s.ctx.Err() != nil:
	case err == nil:
		s.metrics.tries.Inc()
		s.slots.noteTry(j.lastTry())
		if s.watch.trusts(j, start) {
			s.advance(j)
		}
	case isCrowded && len(j.visit.Tries) == 0:
		s.metrics.deferred.Inc()
		s.deferred.Store(true)
		s.handBack(wire.Return{Crowded: crowded.Address}, j)
		<-s.held
	case isCrowded:
		// The first try is only here, so the second waits here too.
		s.metrics.deferred.Inc()
		s.later(j, 5*faultPause)
	default:
		s.fault(j, err)
	}
}

func (s *shift) fault(j *job, err error) {
	s.metrics.faults.Inc()
	if len(j.visit.Tries) == 0 {
		j.visit.Release()
	}
	// Room comes free as others finish, unless this domain's own first try is what holds it.
	if !errors.Is(err, crawler.ErrNoRoom) || len(j.visit.Tries) > 0 {
		s.slots.noteFault()
		s.faultNotice.Do(func() { s.Log.Warn().Err(err).Msg("a fault on this machine's side; slowing down, and trying again") })
		j.faults++
	}
	switch {
	case errors.Is(err, fetch.ErrProxy) && j.faults > 1 && !s.network.proven():
		// A proxy that has worked is waited for, as the network is. One that never has is set wrong.
		s.end(fmt.Errorf("%w: %w", ErrNetwork, err))
	case j.faults >= maxFaults:
		s.handBack(wire.Return{Failure: err.Error()}, j)
		<-s.held
	case errors.Is(err, crawler.ErrNoRoom):
		s.later(j, faultPause)
	default:
		// The job keeps its slot, or a machine that is out of files or ports would take the most work.
		_ = pace.Sleep(s.ctx, faultPause)
		s.again <- j
	}
}

// advance takes a job on from a try that is trusted.
func (s *shift) advance(j *job) {
	if pause, wanted := j.visit.SecondTry(); wanted {
		s.later(j, pause)
		return
	}
	j.visit.Worker = s.Name
	if result, err := s.judge(j); err != nil {
		s.handBack(wire.Return{Failure: err.Error()}, j)
	} else {
		s.outbox.parcels <- parcel{jobs: []*job{j}, result: &result}
	}
	<-s.held
}

func (s *shift) judge(j *job) (result store.Result, err error) {
	encode := func() (store.Result, error) {
		return store.NewResult(j.ordinal, &j.visit.Observation, s.crawler.Settings.Method, j.visit.Bodies)
	}
	defer func() {
		if cause := recover(); cause != nil {
			j.visit.Tries = []evidence.Try{crawler.Panicked(j.visit.Tries[0].At, fmt.Sprint(cause))}
			result, err = encode()
		}
	}()
	return encode()
}

// later holds no slot while the job waits, and cannot block: again has room for every job.
func (s *shift) later(j *job, pause time.Duration) {
	size := j.size()
	s.parked.Add(size)
	time.AfterFunc(pause, func() {
		s.parked.Add(-size)
		s.again <- j
	})
}

func (s *shift) handBack(why wire.Return, jobs ...*job) {
	s.outbox.parcels <- handBackParcel(why, jobs)
}
