package worker

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/ardprobe/ardprobe/queue/wire"
	"github.com/ardprobe/ardprobe/results/store"
)

const (
	// Results leave together, but none waits long for the rest of its batch.
	flushAfter = 200 * time.Millisecond
	flushBytes = 512 << 10
	// farewell is how long an ended shift tries to deliver. Its leases then run out by themselves.
	farewell = 5 * time.Second
)

// parcel is word of some jobs: one's result, or why they are handed back.
type parcel struct {
	jobs       []*job
	result     *store.Result
	handedBack *wire.Return
}

// outbox sends parcels to the collector. While the result stream is full it blocks, and so do the
// slots behind it. Nearly every result rests on some denial by the resolver, and a false one looks like
// no failure, so nothing leaves before an audit of the resolver.
type outbox struct {
	shift   *shift
	parcels chan parcel

	delivery wire.Delivery
	jobs     []*job
	size     int
	// misled says that an audit has failed, which voids every result of the shift that has not left.
	misled bool
}

func newOutbox(s *shift) *outbox { return &outbox{shift: s, parcels: make(chan parcel, 1024)} }

// deliver runs until parcels is closed, and then hands back what the shift did not finish.
func (o *outbox) deliver() {
	ctx, cancel := context.WithCancel(context.WithoutCancel(o.shift.ctx))
	defer cancel()
	context.AfterFunc(o.shift.ctx, func() {
		if errors.Is(context.Cause(o.shift.ctx), errRunEnded) {
			cancel()
		}
		time.AfterFunc(farewell, cancel)
	})
	due := time.NewTimer(flushAfter)
	defer due.Stop()
	for open := true; open; {
		var p parcel
		select {
		case p, open = <-o.parcels:
			if o.add(p); open && o.size < flushBytes {
				continue
			}
		case <-due.C:
		}
		// Also with nothing to send, or a short spell could pass unseen while slow tries go on.
		o.audit(ctx)
		o.flush(ctx)
		due.Reset(flushAfter)
	}
	unfinished := o.shift.leases.unsettled()
	for jobs := range slices.Chunk(unfinished, maxHeld) {
		o.add(handBackParcel(wire.Return{}, jobs))
		o.flush(ctx)
	}
	for _, j := range unfinished {
		j.visit.Release()
	}
}

func handBackParcel(why wire.Return, jobs []*job) parcel {
	for _, j := range jobs {
		why.Ordinals = append(why.Ordinals, j.ordinal)
	}
	return parcel{jobs: jobs, handedBack: &why}
}

func (o *outbox) add(p parcel) {
	o.jobs = append(o.jobs, p.jobs...)
	if p.result != nil {
		o.delivery.Results = append(o.delivery.Results, *p.result)
		o.size += p.result.Size()
	}
	if p.handedBack != nil {
		o.delivery.Returns = append(o.delivery.Returns, *p.handedBack)
		o.size += 32 + len(p.handedBack.Failure) + 5*len(p.jobs)
	}
}

func (o *outbox) audit(ctx context.Context) {
	if o.misled {
		return
	}
	if err := o.shift.network.audit(ctx, o.shift.crawler.Policy.Resolver); err != nil {
		o.misled = true
		o.shift.end(err)
	}
}

// flush leaves the jobs of a delivery that it does not send unsettled.
func (o *outbox) flush(ctx context.Context) {
	void := o.misled && len(o.delivery.Results) > 0
	if len(o.jobs) > 0 && !void && ctx.Err() == nil && o.shift.queue.Results.Send(ctx, wire.Encode(o.delivery)) == nil {
		o.shift.metrics.results.Add(float64(len(o.delivery.Results)))
		o.shift.leases.settle(ctx, o.jobs)
	}
	o.delivery, o.jobs, o.size = wire.Delivery{}, nil, 0
}
