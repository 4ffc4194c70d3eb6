package coordinator

import (
	"math/rand/v2"
	"slices"
	"time"

	"golang.org/x/time/rate"

	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
	"github.com/ardprobe/ardprobe/results/store"
)

const (
	// The sample of each doubt is one in sampleShare of the run's domains, within these bounds.
	smallestSample, largestSample, sampleShare = 40, 300, 200
	// maxRounds bounds the rounds after the sample.
	maxRounds = 5
	// lookDelay is the least time from a row's arrival to its next look.
	lookDelay = 2 * time.Second
	// The least rates, in domains a second, of the sample and of the rounds after it.
	sampleRate, roundRate = 50, 20
	// lastPatience is how long a run with nothing else to do waits for sampled hosts that hung before.
	// One that has recovered answers sooner, and the others would each take the whole timeout.
	lastPatience = 3 * time.Second
)

// secondLooks is the ledger's account of the second look: the domains that are to be asked again, and what has
// come of the others. The counts are in the run's record, and so outlast the process.
type secondLooks struct {
	run     *store.Run
	pending map[uint32]*pendingLook
	// unsent are the pending looks that have not gone to the feeder, oldest first.
	unsent  []uint32
	limiter *rate.Limiter
	// busyAt is the last time that a look may have been waiting for a worker.
	busyAt time.Time
}

func newSecondLooks(run *store.Run) secondLooks {
	return secondLooks{run: run, pending: map[uint32]*pendingLook{}, limiter: rate.NewLimiter(sampleRate, sampleRate)}
}

type pendingLook struct {
	// doubt is the one that the look is counted under, if any.
	doubt    results.Doubt
	due      time.Time
	sent     bool
	failures int
}

// tally returns the counts of a doubt, or nil if no first look met it.
func (l *secondLooks) tally(doubt results.Doubt) *results.SecondLook {
	if i := slices.IndexFunc(l.run.SecondLooks, func(t results.SecondLook) bool { return t.Doubt == doubt }); i >= 0 {
		return &l.run.SecondLooks[i]
	}
	return nil
}

// progress returns how many domains the run has probed, and how many it is to probe in all.
func (l *secondLooks) progress() (done, all int) {
	all = l.run.List.Size
	if l.run.Refresh != nil {
		all = l.run.Refresh.Domains
	}
	return all - (l.run.List.Size - l.run.Statuses.Total()), all
}

func (l *secondLooks) sampleSize() int {
	_, all := l.progress()
	return min(max(all/sampleShare, smallestSample), largestSample)
}

// noteFirst counts a first look's doubt, and may draw the domain for the sample. The chance is the
// sample's size over the number of such doubts that the whole run is expected to meet.
func (l *secondLooks) noteFirst(result *store.Result) {
	if result.Doubt == (results.Doubt{}) {
		return
	}
	if l.tally(result.Doubt) == nil {
		l.run.SecondLooks = append(l.run.SecondLooks, results.SecondLook{Doubt: result.Doubt, Rounds: []results.Round{{}}})
	}
	if l.run.Looking == nil {
		l.run.Looking = new(store.Looking)
	}
	tally := l.tally(result.Doubt)
	tally.Domains++
	done, all := l.progress()
	if expected := float64(tally.Domains) * float64(all) / float64(done); rand.Float64()*expected < float64(l.sampleSize()) {
		l.add(result.Ordinal, result.Doubt, result.RetryAfter)
	}
}

func (l *secondLooks) add(ordinal uint32, doubt results.Doubt, retryAfter time.Duration) {
	if l.pending[ordinal] == nil {
		l.pending[ordinal] = &pendingLook{doubt: doubt, due: time.Now().Add(max(lookDelay, retryAfter))}
		l.unsent = append(l.unsent, ordinal)
	}
}

// awaits reports whether the domain has been sent for a second look.
func (l *secondLooks) awaits(ordinal uint32) bool {
	return l.pending[ordinal] != nil && l.pending[ordinal].sent
}

// noteLater counts a second look.
func (l *secondLooks) noteLater(ordinal uint32, revision *store.Revision) {
	asked, tries := l.pending[ordinal], revision.Observation.Tries
	delete(l.pending, ordinal)
	if tries[len(tries)-1].OptedOut {
		return
	}
	before, after := revision.Before, revision.After
	recovered := before.Status != after.Status || before.Outcomes != after.Outcomes || before.Doubt() != after.Doubt()
	if round := l.round(asked.doubt); round != nil {
		round.Asked++
		if recovered {
			round.Recovered++
		}
	}
	// A domain that has recovered in part may now have a doubt that gets no further round.
	if doubt, wait := results.SecondLookAt(after, revision.Observation); recovered && doubt != (results.Doubt{}) && revision.Observation.SecondLooks() <= maxRounds {
		l.add(ordinal, results.Doubt{}, wait)
	}
}

// round returns the doubt's counts in the round under way, or nil if it has no part in that.
func (l *secondLooks) round(doubt results.Doubt) *results.Round {
	if tally := l.tally(doubt); tally != nil && l.run.Looking != nil && l.run.Looking.Round < len(tally.Rounds) {
		return &tally.Rounds[l.run.Looking.Round]
	}
	return nil
}

// fail gives up a look that keeps failing on our side. The domain keeps its row.
func (l *secondLooks) fail(ordinal uint32) {
	if l.pending[ordinal].failures++; l.pending[ordinal].failures == maxFailures {
		delete(l.pending, ordinal)
	}
}

// resendLost is called when the queue is empty, so that any look still awaited has been lost.
func (l *secondLooks) resendLost() {
	for ordinal, lost := range l.pending {
		if lost.sent {
			lost.sent, l.unsent = false, append(l.unsent, ordinal)
			l.fail(ordinal)
		}
	}
}

// release returns the looks that are due, at a quarter of the run's own rate.
func (l *secondLooks) release() (due []uint32) {
	now, perSecond := time.Now(), float64(sampleRate)
	if l.run.Looking != nil && l.run.Looking.Round > 0 {
		perSecond = roundRate
	}
	// The added minute keeps a short run's burst from passing for a rate that the network can bear.
	done, _ := l.progress()
	perSecond = max(perSecond, float64(done)/(now.Sub(l.run.Started).Abs()+time.Minute).Seconds()/4)
	l.limiter.SetLimitAt(now, rate.Limit(perSecond))
	l.limiter.SetBurstAt(now, int(2*perSecond*feedEvery.Seconds()))
	l.unsent = slices.DeleteFunc(l.unsent, func(ordinal uint32) bool {
		next := l.pending[ordinal]
		if next != nil && now.After(next.due) && l.limiter.AllowN(now, 1) {
			next.sent, due = true, append(due, ordinal)
		}
		return next == nil || next.sent
	})
	return due
}

// shortfall returns, for each doubt in the round under way, how many more domains to ask and out of how many.
func (l *secondLooks) shortfall() map[results.Doubt]*sampler {
	samplers := map[results.Doubt]*sampler{}
	for _, tally := range l.run.SecondLooks {
		round := l.round(tally.Doubt)
		if round == nil {
			continue
		}
		if l.run.Looking.Round > 0 {
			samplers[tally.Doubt] = &sampler{all: true}
			continue
		}
		drawn := round.Asked
		for _, pending := range l.pending {
			if pending.doubt == tally.Doubt {
				drawn++
			}
		}
		if wanted := min(l.sampleSize(), tally.Domains) - drawn; wanted > 0 {
			samplers[tally.Doubt] = &sampler{wanted: wanted, left: tally.Domains - drawn}
		}
	}
	return samplers
}

// sampler picks all of a stream, or a uniform sample of one whose length is known (Knuth's algorithm S).
type sampler struct {
	all          bool
	wanted, left int
}

func (d *sampler) next() bool {
	picked := d.all || rand.IntN(max(1, d.left)) < d.wanted
	d.left--
	if picked {
		d.wanted--
	}
	return picked
}

func (l *secondLooks) needsAnotherRound(tally results.SecondLook) bool {
	round := l.round(tally.Doubt)
	return round != nil && l.run.Looking.Round < maxRounds && round.ManyRecovered()
}

// roundEnded reports whether the round has nothing more that is worth waiting for.
func (l *secondLooks) roundEnded() bool {
	if len(l.pending) == 0 {
		return true
	}
	if l.run.Looking.Round > 0 || time.Since(l.busyAt) < lastPatience || slices.ContainsFunc(l.run.SecondLooks, l.needsAnotherRound) {
		return false
	}
	for _, pending := range l.pending {
		if !pending.sent || !slowToFail(pending.doubt.Reason) {
			return false
		}
	}
	return true
}

func slowToFail(reason evidence.Reason) bool {
	return reason == evidence.Timeout || reason == evidence.DNSTimeout || reason == evidence.DNSServfail || reason == evidence.RobotsUnreachable
}

// nextRound returns the doubts that get one. If there are none, the second look is over.
func (l *secondLooks) nextRound() (again []results.SecondLook) {
	for _, abandoned := range l.pending {
		round := l.round(abandoned.doubt)
		round.Asked++
		round.Abandoned++
	}
	clear(l.pending)
	for i, tally := range l.run.SecondLooks {
		if l.needsAnotherRound(tally) {
			again = append(again, tally)
			l.run.SecondLooks[i].Rounds = append(l.run.SecondLooks[i].Rounds, results.Round{})
		}
	}
	l.run.Looking = &store.Looking{Round: l.run.Looking.Round + 1}
	if len(again) == 0 {
		l.run.Looking = nil
	}
	return again
}
