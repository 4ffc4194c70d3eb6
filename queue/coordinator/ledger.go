package coordinator

import (
	"net/netip"
	"slices"
	"sync"

	"github.com/ardprobe/ardprobe/queue/wire"
	"github.com/ardprobe/ardprobe/results/store"
)

// maxFailures is how often a domain may fail before the run goes on without it.
const maxFailures = 5

// ledger is what the feeder and the collector share: which domains have a row, and which have come
// back without one. It does not track work in progress: once the queue is empty, any domain without
// a row has been lost, and is sent again.
type ledger struct {
	// run is a copy of the parts of the record that do not change.
	run store.Run

	mu       sync.Mutex
	journal  *store.Journal
	returned []uint32
	// deferred holds only ordinals, so that millions of domains can wait for one address.
	deferred map[netip.Addr][]uint32
	failures map[int]*failures
	looks    secondLooks
	// allCommitted says that every domain has a row, and that the file has the latest of each.
	allCommitted bool
	// probed says that the file also has the second look as over.
	probed bool
}

// failures are those of one batch. They are counted for each domain, so that one which cannot be
// probed takes no other with it.
type failures struct {
	counts [store.BatchSize]uint8
	cause  string
}

func newLedger(journal *store.Journal) *ledger {
	return &ledger{
		run: *journal.Run, journal: journal, deferred: map[netip.Addr][]uint32{}, failures: map[int]*failures{},
		looks: newSecondLooks(journal.Run), probed: journal.Run.Probed(),
	}
}

// accept takes a worker's delivery, and reports whether the run now needs no other.
func (l *ledger) accept(delivery wire.Delivery) (complete bool, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, result := range delivery.Results {
		if addErr := l.add(result); addErr != nil {
			err = addErr
		}
	}
	for _, back := range delivery.Returns {
		ordinals := slices.DeleteFunc(back.Ordinals, func(o uint32) bool { return int(o) >= l.run.List.Size || l.journal.Has(o) && !l.looks.awaits(o) })
		if back.Failure != "" {
			for _, ordinal := range ordinals {
				l.fail(ordinal, back.Failure)
			}
		}
		if back.Crowded.IsValid() {
			l.deferred[back.Crowded] = append(l.deferred[back.Crowded], ordinals...)
		} else {
			l.returned = append(l.returned, ordinals...)
		}
	}
	return l.journal.Missing() == 0 && l.journal.Run.Looking == nil, err
}

func (l *ledger) add(result store.Result) error {
	if l.looks.awaits(result.Ordinal) {
		revision, err := l.journal.Revise(result, l.journal.Run.Looking.Round+1)
		if revision != nil {
			l.allCommitted = false
			l.looks.noteLater(result.Ordinal, revision)
		}
		return err
	}
	missing := l.journal.Missing()
	err := l.journal.Add(result)
	if l.journal.Missing() < missing {
		l.looks.noteFirst(&result)
	}
	return err
}

func (l *ledger) fail(ordinal uint32, cause string) {
	if l.looks.awaits(ordinal) {
		l.looks.fail(ordinal)
	}
	if !l.open(ordinal) {
		return
	}
	batch := int(ordinal / store.BatchSize)
	if l.failures[batch] == nil {
		l.failures[batch] = new(failures)
	}
	l.failures[batch].counts[ordinal%store.BatchSize]++
	l.failures[batch].cause = cause
}

// open reports whether the domain has no row, and has failed fewer than maxFailures times.
func (l *ledger) open(ordinal uint32) bool {
	failed := l.failures[int(ordinal/store.BatchSize)]
	return !l.journal.Has(ordinal) && (failed == nil || failed.counts[ordinal%store.BatchSize] < maxFailures)
}

// commit stores what has been accepted, after update has seen the record.
func (l *ledger) commit(update func(*store.Run)) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	update(l.journal.Run)
	err := l.journal.Commit()
	l.allCommitted = err == nil && l.journal.Missing() == 0
	l.probed = err == nil && l.journal.Run.Probed()
	return err
}

// nearEnd reports whether the run waits for no more than a few second looks.
func (l *ledger) nearEnd() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.journal.Missing() == 0 && len(l.looks.unsent) < smallestSample
}

func (l *ledger) finished() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.probed
}

// openBatches returns up to count batches that lack a row, from a shuffled index on, and the index after them.
func (l *ledger) openBatches(shuffled, count int) (batches []int, next int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for ; shuffled < l.run.Batches() && len(batches) < count; shuffled++ {
		if batch := l.run.Order.Batch(shuffled); !l.journal.Complete(batch) {
			batches = append(batches, batch)
		}
	}
	return batches, shuffled
}

// wanted keeps the entries that are still to be probed.
func (l *ledger) wanted(entries []store.Entry) wire.Work {
	l.mu.Lock()
	defer l.mu.Unlock()
	work := make(wire.Work, 0, len(entries))
	for _, entry := range entries {
		if again := l.looks.awaits(entry.Ordinal); again || l.open(entry.Ordinal) {
			work = append(work, wire.Task{Ordinal: entry.Ordinal, Domain: entry.Name, SecondLook: again})
		}
	}
	return work
}

// missing returns the names among the entries that have no row.
func (l *ledger) missing(entries []store.Entry) (names []string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, entry := range entries {
		if !l.journal.Has(entry.Ordinal) {
			names = append(names, entry.Name)
		}
	}
	return names
}

// takeReturned removes up to count domains that have come back, at most perAddress of them for each
// crowded address.
func (l *ledger) takeReturned(count, perAddress int) []uint32 {
	l.mu.Lock()
	defer l.mu.Unlock()
	n := min(count, len(l.returned))
	taken := slices.Clone(l.returned[:n])
	l.returned = l.returned[n:]
	for address, waiting := range l.deferred {
		n := min(count-len(taken), perAddress, len(waiting))
		taken = append(taken, waiting[:n]...)
		l.deferred[address] = waiting[n:]
		if n == len(waiting) {
			delete(l.deferred, address)
		}
	}
	return taken
}

// waiting counts the domains that have come back and are yet to be fed again.
func (l *ledger) waiting() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	count := len(l.returned)
	for _, ordinals := range l.deferred {
		count += len(ordinals)
	}
	return count
}

// countGaps is called when the queue is empty, and counts one failure for each domain without a row. It
// returns how many may be tried again and, for each batch with a domain that may not, the last cause.
func (l *ledger) countGaps() (open int, givenUp map[int]string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.looks.resendLost()
	givenUp = map[int]string{}
	for batch := range l.run.Batches() {
		if l.journal.Complete(batch) {
			continue
		}
		for ordinal := batch * store.BatchSize; ordinal < min((batch+1)*store.BatchSize, l.run.List.Size); ordinal++ {
			l.fail(uint32(ordinal), "its results never arrived")
			if l.open(uint32(ordinal)) {
				open++
			} else if !l.journal.Has(uint32(ordinal)) {
				givenUp[batch] = l.failures[batch].cause
			}
		}
	}
	return open, givenUp
}
