package coordinator

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/rs/zerolog"
	"golang.org/x/sync/errgroup"

	"github.com/ardprobe/ardprobe/crawler"
	"github.com/ardprobe/ardprobe/queue"
	"github.com/ardprobe/ardprobe/queue/wire"
	"github.com/ardprobe/ardprobe/queue/worker"
	"github.com/ardprobe/ardprobe/results/store"
)

// Options say how a run is carried out. None of them changes a verdict.
type Options struct {
	// Queue is a connection to a cluster; nil embeds a server.
	Queue *queue.Conn
	// Worker probes in this process; nil leaves that to a fleet.
	Worker *worker.Worker
	Limits wire.Limits
	// Exclusions may be nil. Those that the store has kept apply in any case.
	Exclusions *Exclusions
	Log        zerolog.Logger
	// Metrics may be nil, and so may Progress, which is given the record after each commit.
	Metrics  prometheus.Registerer
	Progress func(store.Run)
}

// cleanUpPatience bounds the removal of the queue from a cluster that may be away.
const cleanUpPatience = 15 * time.Second

type coordinator struct {
	Options
	store   *store.Store
	queue   *queue.Queue
	ledger  *ledger
	roster  *roster
	metrics *metrics
}

// Complete probes the domains of the run that have no row yet, takes the second look, explores if the run
// does, and updates the record. If it returns an error, the run can be resumed.
func Complete(ctx context.Context, writer *store.Writer, record *store.Run, options Options) (err error) {
	options.Exclusions = cmp.Or(options.Exclusions, new(Exclusions))
	if err := options.Exclusions.keepIn(writer, options.Log); err != nil {
		return err
	}
	if options.Queue == nil {
		if options.Queue, err = queue.Embed(writer.Path()+".queue", options.Log); err != nil {
			return err
		}
		defer options.Queue.Close()
	}
	options.Limits.PerAddress = cmp.Or(options.Limits.PerAddress, crawler.DefaultPerAddress)
	if len(record.Waves) == 0 {
		err = probeList(ctx, writer, record, options)
	}
	if err == nil && record.Exploring {
		err = explore(ctx, writer, record, options)
	}
	return err
}

// probeList gives every domain of a run's list, or of a wave's, its last row.
func probeList(ctx context.Context, writer *store.Writer, record *store.Run, options Options) error {
	journal, err := writer.Journal(record)
	if err != nil {
		return err
	}
	c := &coordinator{
		Options: options, store: writer.Store, queue: options.Queue.Queue(record.Queue),
		ledger: newLedger(journal), metrics: newMetrics(options.Metrics),
	}
	c.roster = newRoster(c, record)
	// The store is the record, so a run that stops has no use for its queue either.
	defer c.deleteQueue(ctx, record.Queue)
	if err := c.queue.Create(ctx); err != nil {
		return err
	}
	// Results that a killed coordinator left are good. Its work is fed again from the store, and at
	// worst done twice.
	_ = c.queue.Work.Purge(ctx)
	if err := c.deleteAbandonedQueues(ctx); err != nil {
		return err
	}

	stopRoster, err := c.roster.start(ctx)
	if err != nil {
		return err
	}
	defer stopRoster()
	return c.work(ctx)
}

var errComplete = errors.New("every domain has a row")

// work stops the collector last, so that what a stopping worker has finished is kept.
func (c *coordinator) work(ctx context.Context) error {
	probing, stopProbing := context.WithCancelCause(ctx)
	defer stopProbing(nil)
	group, probing := errgroup.WithContext(probing)
	group.Go(func() error { return c.runFeeder(probing) })
	group.Go(func() error { return c.runRounds(probing) })
	if c.Worker != nil {
		group.Go(func() error { return c.Worker.Serve(probing, c.Queue, c.ledger.run.Queue) })
	}
	stopped := make(chan struct{})
	go func() {
		_ = group.Wait()
		close(stopped)
	}()

	err := newCollector(c).run(context.WithoutCancel(ctx), stopped)
	c.roster.end()
	stopProbing(errComplete)
	<-stopped
	switch {
	case err != nil || c.ledger.finished():
		return err
	case ctx.Err() != nil:
		return fmt.Errorf("stopped: %w", context.Canceled)
	default:
		return group.Wait()
	}
}

// deleteAbandonedQueues clears up after the store's other runs whose coordinator was killed. None of
// them is under way, since this process holds the store.
func (c *coordinator) deleteAbandonedQueues(ctx context.Context) error {
	runs, err := c.store.Runs()
	for _, other := range runs.WithWaves() {
		if !other.Probed() && other.Queue != c.ledger.run.Queue {
			c.deleteQueue(ctx, other.Queue)
		}
	}
	return err
}

func (c *coordinator) deleteQueue(ctx context.Context, name string) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanUpPatience)
	defer cancel()
	if err := c.Queue.Queue(name).Delete(ctx); err != nil {
		c.Log.Warn().Err(err).Str("streams", "*ardprobe-"+name+"*").Msg("could not remove the run's queue from NATS")
	}
}
