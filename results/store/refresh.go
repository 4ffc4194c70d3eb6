package store

import (
	"context"
	"errors"
	"reflect"
	"slices"

	bolt "go.etcd.io/bbolt"

	"github.com/ardprobe/ardprobe/internal/ordered"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/quality"
)

// A refresh is laid over a base, the nearest run before it that is no refresh. It shares the base's
// list, and holds the rows that differ from the base's, so a read never goes more than one run deep.

// chosenIn returns the domains of a batch that a refresh probes.
func chosenIn(run *bolt.Bucket, batch int) (chosen slotSet) {
	if choices := run.Bucket(choicesBucket); choices != nil {
		copy(chosen[:], choices.Get(key(uint64(batch))))
	}
	return chosen
}

// Refresh is a run over a finished one, that has not begun.
type Refresh struct {
	writer  *Writer
	parent  *Run
	record  results.Refresh
	also    map[string]bool
	choices []slotSet
	kept    results.Tally
	// rejudged holds, for a batch, the packed rows that are kept and get another verdict or grade today.
	rejudged map[int][]byte
}

// Choose picks the parent's domains that have one of the statuses, and those that also names. If the
// parent has other versions than today's, its evidence is judged again: either status picks a domain,
// and the others keep today's verdict.
func (w *Writer) Choose(ctx context.Context, parent *Run, statuses []results.Status, also ...string) (*Refresh, error) {
	r := &Refresh{
		writer: w, parent: parent, record: results.Refresh{Parent: parent.ID, Statuses: statuses},
		also: map[string]bool{}, choices: make([]slotSet, parent.Batches()), rejudged: map[int][]byte{},
	}
	for _, domain := range also {
		r.also[domain] = true
	}
	type part struct{ stored, today []Record }
	outdated := parent.Versions() != quality.Versions()
	for p, err := range ordered.Map(w.ScanBatches(ctx, parent), func(stored []Record) (part, error) {
		if !outdated {
			return part{stored, stored}, nil
		}
		today := slices.Clone(stored)
		return part{stored, today}, w.rejudge(today, parent.Settings.Method)
	}) {
		// The parent is finished, so a part is whole batches.
		for first := 0; first < len(p.stored) && err == nil; first += BatchSize {
			end := min(first+BatchSize, len(p.stored))
			err = r.chooseIn(p.stored[first:end], p.today[first:end], outdated)
		}
		if err != nil {
			return nil, err
		}
	}
	return r, nil
}

// chooseIn takes one batch's records as stored, and as judged today.
func (r *Refresh) chooseIn(stored, today []Record, outdated bool) (err error) {
	batch, wanted := stored[0].batch, r.record.Statuses
	var changed block
	for slot := range stored {
		was, is := stored[slot].Status, today[slot].Status
		if domain := stored[slot].Domain; r.also[domain] || slices.Contains(wanted, was) || slices.Contains(wanted, is) {
			delete(r.also, domain)
			r.choices[batch.number].Set(slot)
			r.record.Domains++
			continue
		}
		r.kept[is]++
		if outdated && !reflect.DeepEqual(&stored[slot].Row, &today[slot].Row) {
			if changed[slot], err = results.Encode(&today[slot].Row); err != nil {
				return err
			}
		}
	}
	if !changed.empty() {
		r.rejudged[batch.number] = changed.pack()
	}
	return nil
}

// Size returns the number of domains chosen.
func (r *Refresh) Size() int { return r.record.Domains }

// Unlisted returns the domains that Choose was given by name, and the parent's list lacks.
func (r *Refresh) Unlisted() map[string]bool { return r.also }

// Begin starts the run. It fills in the record's ID, list and times.
func (r *Refresh) Begin(record results.Run) (*Run, error) {
	run := newRun(record)
	run.List, run.Refresh, run.Statuses = r.parent.List, &r.record, r.kept
	run.Base, run.Order, run.CanaryHosts, run.Resolvers = r.parent.listKey().id, r.parent.Order, r.parent.CanaryHosts, r.parent.Resolvers
	for first := 0; first < len(r.choices); first += draftFlush {
		err := r.writer.update(func(tx *bolt.Tx) error {
			runs := tx.Bucket(runsBucket)
			run.ID = runs.Sequence() + 1
			if first == 0 {
				if err := resetRun(runs, run.key()); err != nil {
					return err
				}
			}
			own, parent := runs.Bucket(key(run.ID)), runs.Bucket(key(r.parent.ID))
			end := min(first+draftFlush, len(r.choices))
			if err := r.layOut(own, parent, first, end); err != nil || end < len(r.choices) {
				return err
			}
			return errors.Join(r.keepBodies(own, parent), runs.SetSequence(run.ID), putRun(tx, run))
		})
		if err != nil {
			return nil, err
		}
	}
	return run, nil
}

func (r *Refresh) layOut(own, parent *bolt.Bucket, first, end int) error {
	choices, err := own.CreateBucketIfNotExists(choicesBucket)
	for batch := first; batch < end && err == nil; batch++ {
		chosen := &r.choices[batch]
		if *chosen != (slotSet{}) {
			err = choices.Put(key(uint64(batch)), chosen[:])
		}
		var rows, observations [][]byte
		shuffled := r.parent.Order.shuffledIndex(batch)
		if r.parent.Base != 0 {
			rows, observations = copyPieces(parent.Bucket(rowsBucket), shuffled), copyPieces(parent.Bucket(evidenceBucket), shuffled)
		}
		if r.rejudged[batch] != nil {
			rows = append(rows, r.rejudged[batch])
		}
		err = errors.Join(err, carry(own.Bucket(rowsBucket), rows, shuffled, chosen), carry(own.Bucket(evidenceBucket), observations, shuffled, chosen))
	}
	return err
}

// carry stores those of the packed records whose domains the refresh leaves alone.
func carry(to *bolt.Bucket, packed [][]byte, shuffled uint64, chosen *slotSet) error {
	if len(packed) == 0 {
		return nil
	}
	kept := new(block)
	if err := kept.unpackAll(packed); err != nil {
		return err
	}
	kept.drop(chosen)
	if kept.empty() {
		return nil
	}
	return putPiece(to, shuffled, kept, false)
}

// keepBodies saves the bodies of carried rows from being pruned with the parent.
func (r *Refresh) keepBodies(own, parent *bolt.Bucket) error {
	if r.parent.Base == 0 {
		return nil
	}
	used := own.Bucket(usedBucket)
	return parent.Bucket(usedBucket).ForEach(func(digest, _ []byte) error { return used.Put(slices.Clone(digest), []byte{}) })
}

// listKey returns that of the run that holds this one's list.
func (r *Run) listKey() runKey {
	if r.Base != 0 {
		return runKey{id: r.Base}
	}
	return r.key()
}

// layers is one batch's rows, or its evidence, as stored.
type layers struct{ base, own [][]byte }

func (l layers) size() (size int) {
	for _, piece := range slices.Concat(l.base, l.own) {
		size += len(piece)
	}
	return size
}

func (c scope) layers(tx *bolt.Tx, name []byte, batch int) (l layers, err error) {
	own, err := runBucket(tx, c.run.key())
	if err != nil {
		return l, err
	}
	shuffled := c.run.Order.shuffledIndex(batch)
	l.own = copyPieces(own.Bucket(name), shuffled)
	if c.run.Base == 0 || c.ownOnly {
		return l, nil
	}
	base, err := runBucket(tx, c.run.listKey())
	if err == nil {
		l.base = copyPieces(base.Bucket(name), shuffled)
	}
	return l, err
}

// unpack leaves out the base's records of the chosen domains, which have no row until they are probed.
func (l layers) unpack(chosen *slotSet) (*block, error) {
	b := new(block)
	if err := b.unpackAll(l.base); err != nil {
		return nil, err
	}
	b.drop(chosen)
	return b, b.unpackAll(l.own)
}
