package worker

import (
	"bytes"
	"context"
	"errors"
	"fmt"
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
	"github.com/ardprobe/ardprobe/resolver"
)

// abandonAfter is how long a worker waits for a silent coordinator before it forgets the run.
const abandonAfter = time.Minute

var (
	errRunEnded        = errors.New("the run has ended")
	errCoordinatorGone = errors.New("the coordinator is gone")
)

// engine works for one run, in shifts. A shift ends, and gives back all it holds, whenever what it
// saw cannot be trusted.
type engine struct {
	*Worker
	ctx       context.Context
	stop      context.CancelCauseFunc
	conn      *queue.Conn
	queueName string
	queue     *queue.Queue
	crawler   *crawler.Crawler
	network   *network
	rate      *rate.Limiter

	latest  atomic.Pointer[heardPlan]
	changed chan struct{}
	// ready says that the latest plan names this worker, and is in force.
	ready  atomic.Bool
	paused atomic.Bool
	err    error
}

type heardPlan struct {
	*wire.Plan
	at time.Time
}

func (w *Worker) newEngine(ctx context.Context, conn *queue.Conn, plan *wire.Plan) *engine {
	e := &engine{
		Worker: w, conn: conn, queueName: plan.Queue, queue: conn.Queue(plan.Queue),
		rate: rate.NewLimiter(rate.Inf, 1), changed: make(chan struct{}, 1),
	}
	e.ctx, e.stop = context.WithCancelCause(ctx)
	e.network = &network{web: w.Web, resolvers: w.Resolvers, optedOut: map[string]bool{}}
	e.crawler = &crawler.Crawler{Web: w.Web, Settings: plan.Settings, Policy: &fetch.Policy{
		Resolver: resolver.New(w.Resolvers, plan.Settings.Timeout), UserAgent: plan.Settings.UserAgent,
		Timeout: plan.Settings.Timeout, ObeyRobots: plan.Settings.Method.ObeysRobots(), Verified: e.network.verified,
	}}
	e.update(plan)
	return e
}

func (e *engine) update(plan *wire.Plan) {
	if plan.Ended {
		e.stop(errRunEnded)
		return
	}
	e.latest.Store(&heardPlan{plan, time.Now()})
	select {
	case e.changed <- struct{}{}:
	default:
	}
}

func (e *engine) run() error {
	e.runs.Add(1)
	defer e.runs.Add(-1)
	defer e.crawler.Policy.Resolver.Close()

	var helpers sync.WaitGroup
	helpers.Go(e.followPlan)
	helpers.Go(e.beat)
	err := e.work()
	e.stop(errRunEnded)
	helpers.Wait()
	e.announce(true)
	return err
}

func (e *engine) work() error {
	for !e.ready.Load() && pace.Sleep(e.ctx, 5*time.Millisecond) == nil {
		continue
	}
	// A worker that can reach nothing would fail fastest, so it shows that it can before it takes work.
	var trouble error
	if e.network.hasWitnesses() {
		trouble = e.network.check(e.ctx)
	}
	for e.ctx.Err() == nil {
		if trouble != nil {
			if err := e.awaitNetwork(trouble); err != nil {
				return err
			}
		}
		if trouble = newShift(e).run(); errors.Is(trouble, ErrNetwork) {
			return trouble
		}
	}
	return nil
}

func (e *engine) awaitNetwork(trouble error) error {
	e.Log.Warn().AnErr("cause", trouble).Msg("paused; what was in flight will be done again")
	e.paused.Store(true)
	e.metrics.paused.Inc()
	defer e.metrics.paused.Dec()
	defer e.paused.Store(false)
	for since := time.Now(); pace.Sleep(e.ctx, time.Second) == nil; {
		if trouble = e.network.check(e.ctx); trouble == nil {
			trouble = e.network.audit(e.ctx, e.crawler.Policy.Resolver)
		}
		if trouble == nil {
			e.Log.Info().Msg("the network is up; going on")
			break
		}
		if time.Since(since) > e.Patience && e.ctx.Err() == nil {
			return fmt.Errorf("%w: for %s, %w", ErrNetwork, e.Patience, trouble)
		}
	}
	return nil
}

func (e *engine) announce(leaving bool) {
	beat := e.heartbeat(e.queueName)
	beat.CanaryHosts, beat.Paused, beat.Leaving = e.network.ownWitnesses(), e.paused.Load(), leaving
	e.conn.Announce(wire.HeartbeatTopic(e.queueName), wire.Announce(beat))
}

func (e *engine) beat() {
	// Silence is counted in beats, so that this machine's own sleep does not add to it.
	silent := 0
	for e.announce(false); pace.Sleep(e.ctx, wire.Beat) == nil; e.announce(false) {
		if silent++; e.coordinatorHeard() {
			silent = 0
		}
		if silent == 1 {
			e.Log.Warn().Str("queue", e.queueName).Msg("the coordinator is silent; starting no new domain until it is back")
		}
		if time.Duration(silent)*wire.Beat > abandonAfter {
			e.Log.Warn().Str("queue", e.queueName).Msg("the coordinator is gone; leaving its run")
			e.stop(errCoordinatorGone)
		}
	}
}

func (e *engine) coordinatorHeard() bool { return time.Since(e.latest.Load().at) < wire.Silence }

// mayProbe reports whether a new domain may be started.
func (e *engine) mayProbe() bool { return e.ready.Load() && e.coordinatorHeard() }

func (e *engine) followPlan() {
	var excluded *domains.Exclusions
	var share wire.Limits
	loaded := ""
	for {
		select {
		case <-e.changed:
		case <-e.ctx.Done():
			return
		}
		plan := e.latest.Load()
		if plan.Exclusions != loaded {
			e.ready.Store(false)
			changed, err := e.loadExclusions(plan.Exclusions)
			if err != nil {
				e.Log.Warn().Err(err).Msg("waiting for the run's exclusions")
				continue
			}
			excluded, loaded = changed, plan.Exclusions
		}
		// A coordinator that has just come back names only some workers, and their shares are too large.
		named := slices.Contains(plan.Workers, e.Name)
		if named {
			share = plan.Share()
		}
		// Domains that wait for a crowded address get a quarter of the slots, and the rest stay free.
		politeness := fetch.Politeness{PerAddress: share.PerAddress, MostWaiting: (e.ceiling + 3) / 4, Excluded: excluded}
		e.crawler.Policy.SetPoliteness(politeness)
		e.crawler.Policy.Resolver.SetRate(share.DNS)
		e.network.follow(politeness, plan.CanaryHosts, len(plan.Workers) > 1)
		e.setRate(share.Domains)
		e.ready.Store(named)
	}
}

func (e *engine) setRate(domains float64) {
	if domains <= 0 {
		e.rate.SetLimit(rate.Inf)
		return
	}
	// A burst of a hundredth of a second makes up for timers that fire late.
	e.rate.SetLimit(rate.Limit(domains))
	e.rate.SetBurst(1 + int(min(domains/100, 1000)))
}

func (e *engine) loadExclusions(blob string) (*domains.Exclusions, error) {
	if blob == "" {
		return nil, nil
	}
	text, err := e.queue.Blob(e.ctx, blob)
	if err != nil {
		return nil, err
	}
	return domains.ParseExclusions(bytes.NewReader(text))
}
