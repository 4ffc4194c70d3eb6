package worker

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ardprobe/ardprobe/crawler"
	"github.com/ardprobe/ardprobe/crawler/fetch"
	"github.com/ardprobe/ardprobe/crawler/health"
	"github.com/ardprobe/ardprobe/internal/pace"
	"github.com/ardprobe/ardprobe/queue"
	"github.com/ardprobe/ardprobe/queue/wire"
	"github.com/ardprobe/ardprobe/results/store"
)

const (
	// maxBegun bounds the domains that are begun and not finished, most of which wait for a second try,
	// and maxUnsent the finished ones that wait for the queue.
	maxBegun, maxUnsent = 32768, 2048
	takeWait            = 250 * time.Millisecond
	// shutdownGrace is how long a worker that is stopping tries to deliver. Its leases then run out by themselves.
	shutdownGrace = 5 * time.Second
)

// jobs takes a run's domains from the queue, has them probed, and sends a result or a return for each.
type jobs struct {
	*assignment
	leases        leases
	outbox        outbox
	probes        sync.WaitGroup
	begun, unsent atomic.Int32
	// deferred says that some domain has been handed back to wait for a crowded address.
	deferred atomic.Bool
}

// work returns when the assignment has ended, and all that it held is delivered or handed back.
func (a *assignment) work() {
	j := &jobs{assignment: a, leases: leases{open: map[*queue.Message]int{}}, outbox: make(outbox)}
	var delivering sync.WaitGroup
	delivering.Go(j.deliver)
	go func() {
		for pace.Sleep(a.ctx, queue.LeaseTime/4) == nil {
			j.leases.extend()
		}
	}()
	for j.awaitCapacity(a.ctx) {
		if epoch, err := a.network.Epoch(a.ctx); err != nil {
			a.fail(err)
		} else {
			j.takeDuring(epoch)
		}
	}
	close(j.outbox)
	delivering.Wait()
}

func (j *jobs) deliver() {
	ctx, cancel := context.WithCancel(context.WithoutCancel(j.ctx))
	defer cancel()
	context.AfterFunc(j.ctx, func() {
		if errors.Is(context.Cause(j.ctx), errRunEnded) {
			cancel()
		}
		time.AfterFunc(shutdownGrace, cancel)
	})
	err := j.outbox.deliver(func(delivery wire.Delivery) error {
		err := j.queue.Results.Send(ctx, wire.Encode(delivery))
		if err == nil {
			j.metrics.results.Add(int64(len(delivery.Results)))
		}
		return err
	})
	if err != nil {
		j.fail(err)
	}
	for range j.outbox { //nolint:revive // Nothing more can be sent, and no probe may be left waiting.
	}
}

// takeDuring works while the network is trusted. After that it hands back all it holds, since another
// worker may be better off.
func (j *jobs) takeDuring(epoch *health.Epoch) {
	// A worker that can reach nothing would fail fastest, so it shows that it can before it takes work.
	if controls := j.network.Controls; !controls.Proven() && len(j.latest.Load().CanaryHosts) > 0 {
		if err := controls.Check(j.ctx); err != nil && j.ctx.Err() == nil {
			epoch.End(err)
		}
	}
	ctx, cancel := context.WithCancel(epoch)
	defer cancel()
	defer context.AfterFunc(j.ctx, cancel)()
	// A message is taken only when the last one's domains have all begun.
	for j.awaitCapacity(ctx) {
		var taken *queue.Message
		j.queue.Work.Take(ctx, 1, takeWait, func(m *queue.Message) bool { taken = m; return false })
		if taken != nil {
			j.start(ctx, taken)
		}
	}
	j.probes.Wait()
	if cause := context.Cause(epoch); errors.Is(cause, health.ErrNetwork) {
		j.fail(cause)
	}
}

// awaitCapacity waits until a new domain may be begun, and returns false if ctx ends first.
func (j *jobs) awaitCapacity(ctx context.Context) bool {
	for (!j.mayProbe() || j.begun.Load() >= maxBegun || j.unsent.Load() >= maxUnsent) && ctx.Err() == nil {
		_ = pace.Sleep(ctx, 5*time.Millisecond)
	}
	return ctx.Err() == nil
}

func (j *jobs) start(ctx context.Context, message *queue.Message) {
	work, err := wire.Decode[wire.Work](message.Data)
	if err != nil || len(work) == 0 {
		// The coordinator finds the gap in its store.
		message.Done(ctx)
		return
	}
	j.leases.add(message, len(work))
	if message.Redelivered {
		// Only the coordinator knows which of these domains the last taker finished.
		j.handBack(message, wire.Return{Failure: "a worker died or lost touch while holding it"}, work...)
		return
	}
	for i, task := range work {
		j.network.ExpectMore(j.longestIdle())
		if !j.awaitCapacity(ctx) || j.rate.Wait(ctx) != nil || j.probe(ctx, message, task) != nil {
			j.handBack(message, wire.Return{}, work[i:]...)
			return
		}
	}
}

// longestIdle is how long the next domain may take to come, or another worker to name a canary.
func (j *jobs) longestIdle() time.Duration {
	plan, idle := j.latest.Load(), takeWait
	if j.deferred.Load() {
		idle += 3*wire.Beat + time.Duration(2*float64(time.Second)/plan.Share().PerAddress)
	} else if len(plan.Workers) > 1 {
		idle += 3 * wire.Beat
	}
	return idle + time.Duration(float64(time.Second)/float64(j.rate.Limit()))
}

func (j *jobs) probe(ctx context.Context, message *queue.Message, task wire.Task) error {
	j.probes.Add(1)
	j.begun.Add(1)
	ended := func() { j.begun.Add(-1); j.probes.Done() }
	start := j.crawler.StartProbe
	if task.SecondLook {
		start = j.crawler.StartSecondLook
	}
	err := start(ctx, task.Domain, func(result *crawler.Result, err error) {
		defer ended()
		j.finish(ctx, message, task, result, err)
	})
	if err != nil {
		ended()
	}
	return err
}

func (j *jobs) finish(ctx context.Context, message *queue.Message, task wire.Task, result *crawler.Result, err error) {
	var encoded store.Result
	if err == nil {
		result.Row.Worker, result.Observation.Worker = j.Name, j.Name
		encoded, err = store.EncodeResult(task.Ordinal, &result.Row, &result.Observation, result.Bodies)
	}
	var why wire.Return
	switch crowded, isCrowded := errors.AsType[fetch.CrowdedError](err); {
	case err == nil:
		j.send(message, 1, outgoing{result: &encoded})
		return
	case ctx.Err() != nil:
	case errors.Is(err, health.ErrNetwork):
		j.fail(err)
	case isCrowded:
		j.deferred.Store(true)
		j.network.ExpectMore(j.longestIdle())
		why.Crowded = crowded.Address
	default:
		why.Failure = err.Error()
	}
	j.handBack(message, why, task)
}

func (j *jobs) handBack(message *queue.Message, why wire.Return, tasks ...wire.Task) {
	for _, task := range tasks {
		why.Ordinals = append(why.Ordinals, task.Ordinal)
	}
	j.send(message, len(tasks), outgoing{handedBack: &why})
}

func (j *jobs) send(message *queue.Message, domains int, out outgoing) {
	j.unsent.Add(1)
	defer j.unsent.Add(-1)
	out.sent = func() { j.leases.settle(context.WithoutCancel(j.ctx), message, domains) }
	j.outbox <- out
}
