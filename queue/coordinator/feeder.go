package coordinator

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"golang.org/x/time/rate"

	"github.com/ardprobe/ardprobe/internal/pace"
	"github.com/ardprobe/ardprobe/queue"
	"github.com/ardprobe/ardprobe/queue/wire"
	"github.com/ardprobe/ardprobe/results/store"
)

const (
	feedEvery = 200 * time.Millisecond
	// The window is the number of messages kept waiting. It doubles whenever workers have emptied it.
	firstWindow, largestWindow = 8, 512
	queuePatience              = 5 * time.Minute
	maxBatchesNamed            = 10
)

// feeder keeps a bounded window of work in the queue, in passes over the batches that lack rows.
type feeder struct {
	*coordinator
	// nextBatch is a place in the shuffled order.
	nextBatch int
	window    int
	// perAddress says how many deferred domains each crowded address may be fed.
	perAddress *rate.Limiter
	// emptyPolls counts the polls in a row that found no work waiting or in progress.
	emptyPolls int
}

func (c *coordinator) runFeeder(ctx context.Context) error {
	f := &feeder{coordinator: c, window: firstWindow / 2}
	f.perAddress = rate.NewLimiter(rate.Limit(c.Limits.PerAddress), int(math.Ceil(c.Limits.PerAddress)))
	var awaySince time.Time
	for {
		switch err := f.feed(ctx); {
		case err == nil:
			awaySince = time.Time{}
		case !errors.Is(err, errQueueAway):
			return err
		case awaySince.IsZero():
			// The wait starts now and not at the last answer, since this machine may have slept between.
			awaySince = time.Now()
			if !errors.Is(err, queue.ErrGone) && ctx.Err() == nil {
				f.Log.Warn().Err(err).Msg("waiting for NATS")
			}
		case time.Since(awaySince) > queuePatience:
			return fmt.Errorf("gave up after %s: %w", queuePatience, err)
		}
		if err := errors.Join(pace.Sleep(ctx, feedEvery), f.Queue.Err()); err != nil {
			return err
		}
	}
}

var errQueueAway = errors.New("the queue is out of reach")

// feed tops up the work stream once.
func (f *feeder) feed(ctx context.Context) error {
	backlog, results, err := f.queue.Backlog(ctx)
	if errors.Is(err, queue.ErrGone) {
		f.Log.Warn().Msg("NATS has lost the queue; feeding it again from the store")
		err = errors.Join(err, f.queue.Create(ctx))
	}
	if err != nil {
		return fmt.Errorf("%w: %w", errQueueAway, err)
	}
	f.ledger.releaseLooks(backlog.Waiting)
	waiting := f.ledger.waiting()
	f.metrics.observeQueue(backlog, waiting)
	passEnded := f.nextBatch == f.ledger.run.Batches()
	if passEnded && waiting == 0 && backlog == (queue.Backlog{}) && results == (queue.Backlog{}) {
		return f.findGaps()
	}
	f.emptyPolls = 0
	if backlog.Waiting == 0 && !passEnded {
		f.window = min(2*f.window, largestWindow)
	}
	// Domains that came back have a window of their own, so that neither kind starves the other.
	if err := f.feedReturned(ctx, 2*f.window-backlog.Waiting); err != nil {
		return err
	}
	if backlog.Waiting > f.window/2 {
		return nil
	}
	var batches []int
	batches, f.nextBatch = f.ledger.openBatches(f.nextBatch, f.window-backlog.Waiting)
	if len(batches) == 0 {
		return nil
	}
	lists, err := f.store.List(&f.ledger.run, batches)
	for i := 0; i < len(lists) && err == nil; i++ {
		err = f.send(ctx, lists[i])
	}
	return err
}

func (f *feeder) send(ctx context.Context, entries []store.Entry) error {
	work := f.ledger.wanted(entries)
	if len(work) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, queue.LeaseTime)
	defer cancel()
	// Domains that are not sent get no row, so a later pass sends them again.
	err := f.queue.Work.Send(ctx, wire.Encode(work))
	if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("%w: %w", errQueueAway, err)
	}
	return err
}

// feedReturned sends again the domains that workers handed back, those of a crowded address at its rate limit.
func (f *feeder) feedReturned(ctx context.Context, messages int) error {
	perAddress := int(f.perAddress.Tokens())
	f.perAddress.AllowN(time.Now(), perAddress)
	ordinals := f.ledger.takeReturned(max(0, messages)*store.BatchSize, perAddress)
	slices.Sort(ordinals)
	batches := make([]int, len(ordinals))
	for i, ordinal := range ordinals {
		batches[i] = int(ordinal / store.BatchSize)
	}
	var entries []store.Entry
	for batches := range slices.Chunk(slices.Compact(batches), largestWindow) {
		lists, err := f.store.List(&f.ledger.run, batches)
		if err != nil {
			return err
		}
		for _, list := range lists {
			for ; len(ordinals) > 0 && ordinals[0] <= list[len(list)-1].Ordinal; ordinals = ordinals[1:] {
				entries = append(entries, list[ordinals[0]%store.BatchSize])
			}
		}
	}
	// An address's rate limit is divided among the workers, so its domains are divided among them too.
	size := min(store.BatchSize, len(entries)/max(1, len(f.roster.live()))+1)
	for part := range slices.Chunk(entries, size) {
		if err := f.send(ctx, part); err != nil {
			return err
		}
	}
	return nil
}

// findGaps starts another pass if the queue is empty and the store is not full.
func (f *feeder) findGaps() error {
	// The two streams and the ledger are not read at one instant, so one poll proves nothing.
	if f.emptyPolls++; f.emptyPolls < 3 {
		return nil
	}
	open, givenUp := f.ledger.countGaps()
	f.nextBatch, f.emptyPolls = 0, 0
	if open > 0 || len(givenUp) == 0 {
		return nil
	}
	return f.describeFailures(givenUp)
}

func (f *feeder) describeFailures(givenUp map[int]string) error {
	batches := slices.Sorted(maps.Keys(givenUp))
	batches = batches[:min(len(batches), maxBatchesNamed)]
	lists, err := f.store.List(&f.ledger.run, batches)
	if err != nil {
		return err
	}
	var message strings.Builder
	fmt.Fprintf(&message, "domains in %d of the list's batches failed %d times each, and all else is done:", len(givenUp), maxFailures)
	for i, batch := range batches {
		missing := f.ledger.missing(lists[i])
		fmt.Fprintf(&message, "\n  batch %d lacks %d of its rows (%s): %s",
			batch, len(missing), strings.Join(missing[:min(len(missing), 3)], ", "), givenUp[batch])
	}
	return errors.New(message.String())
}
