// Package worker takes domains from the queue, probes them and sends the results back.
package worker

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/ardprobe/ardprobe/crawler"
	"github.com/ardprobe/ardprobe/crawler/health"
	"github.com/ardprobe/ardprobe/internal/version"
	"github.com/ardprobe/ardprobe/queue"
	"github.com/ardprobe/ardprobe/queue/wire"
)

// Config is what a worker brings to any run.
type Config struct {
	// Name goes in each row that the worker saw.
	Name string
	health.Config
	// Metrics may be nil.
	Metrics prometheus.Registerer
	// Try is the crawler's TryWith.
	Try func(*crawler.Crawler, context.Context, *crawler.Visit) error
}

// Worker serves any number of runs at once.
type Worker struct {
	Config
	network *health.Monitor
	metrics *metrics
}

// New fails if this machine cannot probe. The worker is of use until ctx ends.
func New(ctx context.Context, config Config) (*Worker, error) {
	network, err := health.New(ctx, config.Config)
	if err != nil {
		return nil, err
	}
	return &Worker{Config: config, network: network, metrics: newMetrics(config.Metrics, network)}, nil
}

// Limits returns those of this machine that have held the worker back.
func (w *Worker) Limits() health.Limits { return w.network.Limits() }

var queueName = regexp.MustCompile(`^[a-z0-9]{1,64}$`)

// Serve works for every run that announces itself or, if only is set, for the run with that queue.
// It returns nil once the context has ended and the work in hand is given back.
func (w *Worker) Serve(ctx context.Context, conn *queue.Conn, only string) error {
	ctx, cancel := context.WithCancel(ctx)
	announcements := make(chan []byte)
	stop, err := conn.Listen(wire.PlanTopic, func(data []byte) {
		select {
		case announcements <- data:
		case <-ctx.Done():
		}
	})
	if err != nil {
		cancel()
		return err
	}
	d := dispatcher{Worker: w, conn: conn, only: only, assignments: map[string]*assignment{}, ended: make(chan *assignment), refused: map[string]bool{}}
	defer func() {
		stop()
		for cancel(); len(d.assignments) > 0; {
			delete(d.assignments, (<-d.ended).queueName)
		}
	}()
	if only != "" {
		// The coordinator answers a new worker with its plan at once.
		conn.Announce(wire.HeartbeatTopic(only), wire.Announce(w.heartbeat(only)))
	}
	for ticks := time.Tick(wire.Beat); err == nil; {
		select {
		case data := <-announcements:
			d.hear(ctx, data)
		case a := <-d.ended:
			delete(d.assignments, a.queueName)
			err = a.err
		case <-ticks:
			err = errors.Join(conn.Err(), d.onlyRefused())
		case <-ctx.Done():
			return nil
		}
	}
	return err
}

func (w *Worker) heartbeat(queue string) wire.Heartbeat {
	hello := wire.Hello{Protocol: wire.Protocol, Version: version.String(), Queue: queue, Worker: w.Name}
	return wire.Heartbeat{Hello: hello, Resolvers: w.network.ResolverNames()}
}

// dispatcher keeps an assignment for each run.
type dispatcher struct {
	*Worker
	conn        *queue.Conn
	only        string
	assignments map[string]*assignment
	ended       chan *assignment
	refused     map[string]bool
	// mismatch is the latest refusal, unless a run has been heard since that this worker can serve.
	mismatch   error
	mismatchAt time.Time
}

func (d *dispatcher) hear(ctx context.Context, data []byte) {
	hello, plan, ok := wire.Hear[wire.Plan](data)
	switch running := d.assignments[hello.Queue]; {
	case !queueName.MatchString(hello.Queue) || d.only != "" && hello.Queue != d.only:
	case !ok:
		d.refuse(hello)
	case running != nil:
		running.update(&plan)
	case !plan.Ended && plan.Settings.Timeout > 0:
		a := d.newAssignment(ctx, d.conn, &plan)
		d.assignments[hello.Queue] = a
		go func() {
			a.err = a.run()
			d.ended <- a
		}()
	}
}

func (d *dispatcher) refuse(run wire.Hello) {
	if d.refused[run.Queue] {
		return
	}
	d.refused[run.Queue] = true
	d.conn.Announce(wire.HeartbeatTopic(run.Queue), wire.Announce(d.heartbeat(run.Queue)))
	d.mismatchAt = time.Now()
	d.mismatch = fmt.Errorf("the run's coordinator is ardprobe %q with protocol %q, and this worker is %s with protocol %s: use one version on every machine",
		run.Version, run.Protocol, version.String(), wire.Protocol)
}

// onlyRefused ends a worker that has heard of no other run, so that the mismatch is not overlooked.
func (d *dispatcher) onlyRefused() error {
	switch {
	case d.mismatch == nil:
	case len(d.assignments) > 0:
		d.Log.Error().Err(d.mismatch).Msg("cannot work for another run")
		d.mismatch = nil
	case time.Since(d.mismatchAt) > 2*wire.Beat:
		return d.mismatch
	}
	return nil
}
