// Package worker takes domains from the queue, probes them and sends the results back. It keeps
// faults on its own side from ever becoming results.
package worker

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"regexp"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/rs/zerolog"

	"github.com/ardprobe/ardprobe/crawler"
	"github.com/ardprobe/ardprobe/crawler/fetch"
	"github.com/ardprobe/ardprobe/internal/version"
	"github.com/ardprobe/ardprobe/queue"
	"github.com/ardprobe/ardprobe/queue/wire"
	"github.com/ardprobe/ardprobe/resolver"
)

// Config is what a worker brings to any run.
type Config struct {
	// Name goes in each row that the worker saw.
	Name      string
	Web       *fetch.Client
	Resolvers []netip.AddrPort
	// Concurrency caps the domains in flight; 0 leaves that to the worker.
	Concurrency int
	// Patience is how long the network may be down before the worker gives up; 0 means five minutes.
	Patience time.Duration
	Log      zerolog.Logger
	// Metrics may be nil.
	Metrics prometheus.Registerer
	// Try stands in for the crawler, so that a benchmark can measure all else.
	Try func(*crawler.Crawler, context.Context, *crawler.Visit) error
}

// Worker serves any number of runs at once.
type Worker struct {
	Config
	room    *crawler.Room
	metrics *metrics
	// ceiling is the most domains in flight, over all runs.
	ceiling int
	runs    atomic.Int32
}

// ErrNetwork is wrapped by every error that says this machine cannot see the web.
var ErrNetwork = errors.New("this machine cannot reach the web")

// New checks the resolvers and the limit on open files, and fits the worker to them.
func New(ctx context.Context, config Config) (*Worker, error) {
	w := &Worker{Config: config, room: crawler.NewRoom(), metrics: newMetrics(config.Metrics)}
	if w.Patience == 0 {
		w.Patience = 5 * time.Minute
	}
	if w.Try == nil {
		w.Try = (*crawler.Crawler).Try
	}
	var err error
	if w.ceiling, err = w.fitToOpenFiles(); err != nil {
		return nil, err
	}
	if w.Resolvers, err = resolver.Working(ctx, config.Resolvers); err != nil {
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		return nil, fmt.Errorf("%w: %w\nCheck the network, or name a DNS server with --resolver. 'ardprobe demo' (make demo) needs no network", ErrNetwork, err)
	}
	if len(w.Resolvers) < len(config.Resolvers) {
		w.Log.Warn().Strs("using", w.resolverNames()).Msg("some resolvers do not work")
	}
	return w, nil
}

func (w *Worker) resolverNames() []string {
	names := make([]string, len(w.Resolvers))
	for i, server := range w.Resolvers {
		names[i] = server.String()
	}
	return names
}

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
	d := dispatcher{Worker: w, conn: conn, only: only, engines: map[string]*engine{}, ended: make(chan *engine), refused: map[string]bool{}}
	defer func() {
		stop()
		for cancel(); len(d.engines) > 0; {
			delete(d.engines, (<-d.ended).queueName)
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
		case e := <-d.ended:
			delete(d.engines, e.queueName)
			err = e.err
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
	return wire.Heartbeat{Hello: hello, Resolvers: w.resolverNames()}
}

// dispatcher keeps an engine for each run.
type dispatcher struct {
	*Worker
	conn    *queue.Conn
	only    string
	engines map[string]*engine
	ended   chan *engine
	refused map[string]bool
	// mismatch is the latest refusal, unless a run has been heard since that this worker can serve.
	mismatch   error
	mismatchAt time.Time
}

func (d *dispatcher) hear(ctx context.Context, data []byte) {
	hello, plan, ok := wire.Hear[wire.Plan](data)
	switch running := d.engines[hello.Queue]; {
	case !queueName.MatchString(hello.Queue) || d.only != "" && hello.Queue != d.only:
	case !ok:
		d.refuse(hello)
	case running != nil:
		running.update(&plan)
	case !plan.Ended && plan.Settings.Timeout > 0:
		e := d.newEngine(ctx, d.conn, &plan)
		d.engines[hello.Queue] = e
		go func() {
			e.err = e.run()
			d.ended <- e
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
	case len(d.engines) > 0:
		d.Log.Error().Err(d.mismatch).Msg("cannot work for another run")
		d.mismatch = nil
	case time.Since(d.mismatchAt) > 2*wire.Beat:
		return d.mismatch
	}
	return nil
}
