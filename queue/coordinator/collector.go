package coordinator

import (
	"context"
	"time"

	"github.com/ardprobe/ardprobe/queue"
	"github.com/ardprobe/ardprobe/queue/wire"
	"github.com/ardprobe/ardprobe/results/store"
)

const (
	commitEvery = time.Second
	// deliveriesPerCommit bounds the memory that uncommitted results take.
	deliveriesPerCommit = 64
	nearEndWait         = 250 * time.Millisecond
	lastTakeWait        = 100 * time.Millisecond
	// rateWindow is how far back the rate looks.
	rateWindow = 30 * time.Second
)

// collector is the store's only writer. It acknowledges a delivery only after its commit.
type collector struct {
	*coordinator
	samples []sample
}

type sample struct {
	at   time.Time
	done int
}

func newCollector(c *coordinator) *collector {
	return &collector{c, []sample{{time.Now(), c.ledger.run.Statuses.Total()}}}
}

// run collects until the run is finished or, once stopped is closed, what has been sent is stored.
func (c *collector) run(ctx context.Context, stopped <-chan struct{}) error {
	for last := false; !last && !c.ledger.finished(); {
		wait := commitEvery
		if c.ledger.nearEnd() {
			wait = nearEndWait
		}
		select {
		case <-stopped:
			last, wait = true, lastTakeWait
		default:
		}
		taken := c.take(ctx, wait)
		if err := c.commit(last); err != nil {
			return err
		}
		for _, message := range taken {
			message.Done(ctx)
		}
	}
	return nil
}

func (c *collector) take(ctx context.Context, wait time.Duration) (taken []*queue.Message) {
	c.queue.Results.Take(ctx, deliveriesPerCommit, wait, func(message *queue.Message) bool {
		taken = append(taken, message)
		complete := false
		delivery, err := wire.Decode[wire.Delivery](message.Data)
		if err == nil {
			complete, err = c.ledger.accept(delivery)
		}
		if err != nil {
			c.Log.Warn().Err(err).Msg("a worker sent something unreadable; its domains will be probed again")
		}
		return !complete
	})
	return taken
}

func (c *collector) commit(last bool) error {
	var progress store.Run
	err := c.ledger.commit(func(record *store.Run) {
		live := c.roster.describe(record)
		live.Rate = c.rate(record.Statuses.Total())
		record.Live = &live
		if last {
			record.Live = nil
		}
		progress = *record
	})
	if err != nil {
		return err
	}
	c.metrics.observe(progress)
	if c.Progress != nil {
		c.Progress(progress)
	}
	return nil
}

func (c *collector) rate(done int) float64 {
	now := time.Now()
	for len(c.samples) > 1 && now.Sub(c.samples[0].at) > rateWindow {
		c.samples = c.samples[1:]
	}
	oldest := c.samples[0]
	c.samples = append(c.samples, sample{now, done})
	return float64(done-oldest.done) / max(now.Sub(oldest.at), time.Millisecond).Seconds()
}
