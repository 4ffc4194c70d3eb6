package coordinator

import (
	"context"
	"time"

	"github.com/ardprobe/ardprobe/internal/ordered"
	"github.com/ardprobe/ardprobe/internal/pace"
	"github.com/ardprobe/ardprobe/results"
)

const (
	// maxPendingLooks bounds the memory of a round, however many domains it asks.
	maxPendingLooks = 1 << 15
	roundPoll       = 50 * time.Millisecond
)

// runRounds takes over once every domain has a row. It fills up the sample, goes through any further
// rounds of the second look, and then lets the run finish.
func (c *coordinator) runRounds(ctx context.Context) error {
	for over := false; !over; {
		var samplers map[results.Doubt]*sampler
		var round int
		err := c.ledger.awaitLooks(ctx, func(l *secondLooks) bool {
			// The rows are read from the file, so all of them must be there.
			if !c.ledger.allCommitted || l.run.Looking == nil {
				return false
			}
			samplers, round = l.shortfall(), l.run.Looking.Round
			return true
		})
		if err == nil && len(samplers) > 0 {
			err = c.drawLooks(ctx, samplers, round)
		}
		if err != nil {
			return err
		}
		var again []results.SecondLook
		err = c.ledger.awaitLooks(ctx, func(l *secondLooks) bool {
			ended := l.roundEnded()
			if ended {
				again = l.nextRound()
			}
			return ended
		})
		if err != nil {
			return err
		}
		for _, tally := range again {
			c.Log.Warn().Msgf("%d of %d domains that were %s for %s recovered when asked again; asking all the others, slowly",
				tally.Rounds[round].Recovered, tally.Rounds[round].Asked, tally.Status, tally.Reason)
		}
		over = len(again) == 0
	}
	return nil
}

// drawLooks reads the run's rows, and passes over those that have had their look in this round.
func (c *coordinator) drawLooks(ctx context.Context, samplers map[results.Doubt]*sampler, round int) error {
	for record, err := range ordered.Each(c.store.ScanOwn(ctx, &c.ledger.run)) {
		if err != nil {
			return err
		}
		from := samplers[record.Doubt()]
		if from == nil || record.Carried() {
			continue
		}
		o, err := record.Observation()
		if err != nil {
			return err
		}
		doubt, wait := results.SecondLookAt(&record.Row, o)
		if doubt == (results.Doubt{}) || o.Tries[len(o.Tries)-1].SecondLook > round {
			continue
		}
		err = c.ledger.awaitLooks(ctx, func(l *secondLooks) bool {
			room := len(l.pending) < maxPendingLooks
			if room && l.pending[record.Ordinal] == nil && from.next() {
				l.add(record.Ordinal, doubt, wait)
			}
			return room
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// awaitLooks calls step under the ledger's lock until it returns true.
func (l *ledger) awaitLooks(ctx context.Context, step func(*secondLooks) bool) error {
	for {
		l.mu.Lock()
		done := step(&l.looks)
		l.mu.Unlock()
		if done {
			return nil
		}
		if err := pace.Sleep(ctx, roundPoll); err != nil {
			return err
		}
	}
}

// releaseLooks hands the feeder the looks that are due. It is told how many messages wait for a worker.
func (l *ledger) releaseLooks(backlog int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	// Looks that piled up behind a paused worker would reach the sites all at once.
	const shortBacklog = 4
	if backlog < shortBacklog || l.journal.Missing() > 0 {
		l.returned = append(l.returned, l.looks.release()...)
	}
	live := l.journal.Run.Live
	if backlog > 0 || len(l.returned)+len(l.deferred) > 0 || live == nil || live.Paused || len(live.Workers) == 0 {
		l.looks.busyAt = time.Now()
	}
}
