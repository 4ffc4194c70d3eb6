package worker

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/ardprobe/ardprobe/crawler"
	"github.com/ardprobe/ardprobe/crawler/fetch"
	"github.com/ardprobe/ardprobe/domains"
	"github.com/ardprobe/ardprobe/internal/pace"
	"github.com/ardprobe/ardprobe/queue"
	"github.com/ardprobe/ardprobe/queue/wire"
)

// abandonAfter is how long a worker waits for a silent coordinator before it forgets the run.
const abandonAfter = time.Minute

var (
	errRunEnded        = errors.New("the run has ended")
	errCoordinatorGone = errors.New("the coordinator is gone")
)

// assignment is a worker's part in one run. It keeps in touch with the coordinator, and follows its plan.
type assignment struct {
	*Worker
	ctx       context.Context
	stop      context.CancelCauseFunc
	conn      *queue.Conn
	queueName string
	queue     *queue.Queue
	crawler   *crawler.Crawler
	rate      *rate.Limiter

	latest  atomic.Pointer[heardPlan]
	changed chan struct{}
	// ready says that the latest plan names this worker, and is in force.
	ready atomic.Bool
	err   error
}

type heardPlan struct {
	*wire.Plan
	at time.Time
}

// fatalError marks a cause that ends the worker, and not only one assignment.
type fatalError struct{ error }

func (a *assignment) fail(err error) { a.stop(fatalError{err}) }

func (w *Worker) newAssignment(ctx context.Context, conn *queue.Conn, plan *wire.Plan) *assignment {
	a := &assignment{
		Worker: w, conn: conn, queueName: plan.Queue, queue: conn.Queue(plan.Queue),
		rate: rate.NewLimiter(rate.Inf, 1), changed: make(chan struct{}, 1),
	}
	a.ctx, a.stop = context.WithCancelCause(ctx)
	// With a monitor of the network given, nothing can go wrong.
	a.crawler, _ = crawler.New(crawler.Config{Settings: plan.Settings, Network: w.network, GiveWay: true, TryWith: w.Try})
	a.update(plan)
	return a
}

func (a *assignment) update(plan *wire.Plan) {
	if plan.Ended {
		a.stop(errRunEnded)
		return
	}
	a.latest.Store(&heardPlan{plan, time.Now()})
	select {
	case a.changed <- struct{}{}:
	default:
	}
}

// run returns an error if the worker cannot go on.
func (a *assignment) run() error {
	defer a.crawler.Close()
	var helpers sync.WaitGroup
	helpers.Go(a.followPlan)
	helpers.Go(a.beat)
	a.work()
	helpers.Wait()
	a.announce(true)
	fatal, _ := errors.AsType[fatalError](context.Cause(a.ctx))
	return fatal.error
}

func (a *assignment) announce(leaving bool) {
	beat := a.heartbeat(a.queueName)
	beat.CanaryHosts, beat.Paused, beat.Leaving = a.network.Controls.OwnCanaries(), a.network.Paused(), leaving
	beat.Throttles = a.network.Providers.Throttles()
	a.conn.Announce(wire.HeartbeatTopic(a.queueName), wire.Announce(beat))
}

func (a *assignment) beat() {
	// Silence is counted in beats, so that this machine's own sleep does not add to it.
	silent := 0
	for a.announce(false); pace.Sleep(a.ctx, wire.Beat) == nil; a.announce(false) {
		silent++
		if a.coordinatorHeard() {
			silent = 0
		}
		if silent == 1 {
			a.Log.Warn().Str("queue", a.queueName).Msg("the coordinator is silent; starting no new domain until it is back")
		}
		if time.Duration(silent)*wire.Beat > abandonAfter {
			a.Log.Warn().Str("queue", a.queueName).Msg("the coordinator is gone; leaving its run")
			a.stop(errCoordinatorGone)
		}
	}
}

func (a *assignment) coordinatorHeard() bool { return time.Since(a.latest.Load().at) < wire.Silence }

// mayProbe reports whether a new domain may be started.
func (a *assignment) mayProbe() bool { return a.ready.Load() && a.coordinatorHeard() }

func (a *assignment) followPlan() {
	var excluded *domains.Exclusions
	var share wire.Limits
	loaded := ""
	for {
		select {
		case <-a.changed:
		case <-a.ctx.Done():
			return
		}
		plan := a.latest.Load()
		if plan.Exclusions != loaded {
			a.ready.Store(false)
			changed, err := a.loadExclusions(plan.Exclusions)
			if err != nil {
				a.Log.Warn().Err(err).Msg("waiting for the run's exclusions")
				continue
			}
			excluded, loaded = changed, plan.Exclusions
		}
		// A coordinator that has just come back names only some workers, and their shares are too large.
		named := slices.Contains(plan.Workers, a.Name)
		if named {
			share = plan.Share()
		}
		a.crawler.SetPoliteness(fetch.Politeness{PerAddress: share.PerAddress, DNSRate: share.DNS, Excluded: excluded})
		a.network.Controls.ShareCanaries(plan.CanaryHosts, len(plan.Workers) > 1)
		a.network.Providers.Follow(plan.Throttles)
		a.setRate(share.Domains)
		a.ready.Store(named)
	}
}

func (a *assignment) setRate(domains float64) {
	if domains <= 0 {
		a.rate.SetLimit(rate.Inf)
		return
	}
	// A burst of a hundredth of a second makes up for timers that fire late.
	a.rate.SetLimit(rate.Limit(domains))
	a.rate.SetBurst(1 + int(min(domains/100, 1000)))
}

func (a *assignment) loadExclusions(blob string) (*domains.Exclusions, error) {
	if blob == "" {
		return nil, nil
	}
	text, err := a.queue.Blob(a.ctx, blob)
	if err != nil {
		return nil, err
	}
	return domains.ParseExclusions(bytes.NewReader(text))
}
