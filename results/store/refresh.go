package store

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	bolt "go.etcd.io/bbolt"

	"github.com/ardprobe/ardprobe/internal/ordered"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/quality"
)

// A refresh is laid over a base, the nearest run before it that is no refresh. It shares the base's
// list, and holds the rows that differ from the base's, so a read never goes more than one run deep.

// choice is what a refresh knows of one batch.
type choice struct {
	// chosen are the domains that it probes.
	chosen Mask
	// publishing are those whose last conclusive row, up to its parent's, was serving.
	publishing Mask
}

func choiceOf(run *bolt.Bucket, batch int) (c choice) {
	if choices := run.Bucket(choicesBucket); choices != nil {
		stored := choices.Get(key(uint64(batch)))
		copy(c.publishing[:], stored[copy(c.chosen[:], stored):])
	}
	return c
}

// Refresh is a run over a finished one, that has not begun.
type Refresh struct {
	writer  *Writer
	parent  *Run
	record  results.Refresh
	choices []choice
	kept    results.Tally
	// rejudged holds, for a batch, the packed rows that are kept and get another verdict or grade today.
	rejudged map[int][]byte
}

// Choose picks the parent's domains that have one of the statuses. A publisher that could not be seen
// stays among the serving until it is seen again. If the parent has other versions than today's, its
// evidence is judged again: either status picks a domain, and the others keep today's verdict.
func (w *Writer) Choose(ctx context.Context, parent *Run, statuses []results.Status) (*Refresh, error) {
	r := &Refresh{
		writer: w, parent: parent, record: results.Refresh{Parent: parent.ID, Statuses: statuses},
		choices: make([]choice, parent.Batches()), rejudged: map[int][]byte{},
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
	c := &r.choices[batch.number]
	var changed block
	for slot := range stored {
		was, is := stored[slot].Status, today[slot].Status
		publishing := is == results.StatusServing || was == results.StatusServing || is == results.StatusUnknown && batch.choice.publishing.Has(slot)
		if publishing {
			c.publishing.Set(slot)
		}
		if slices.Contains(wanted, was) || slices.Contains(wanted, is) || publishing && slices.Contains(wanted, results.StatusServing) {
			c.chosen.Set(slot)
			r.record.Domains++
			continue
		}
		if r.kept[is]++; outdated && !reflect.DeepEqual(&stored[slot].Row, &today[slot].Row) {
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

// Begin starts the run. It fills in the record's ID, list and times.
func (r *Refresh) Begin(record results.Run) (*Run, error) {
	run := newRun(record)
	run.List, run.Refresh, run.Statuses = r.parent.List, &r.record, r.kept
	run.Base, run.Order, run.CanaryHosts, run.Resolvers = r.parent.listRun(), r.parent.Order, r.parent.CanaryHosts, r.parent.Resolvers
	for first := 0; first < len(r.choices); first += draftFlush {
		err := r.writer.update(func(tx *bolt.Tx) error {
			runs := tx.Bucket(runsBucket)
			if run.ID = runs.Sequence() + 1; first == 0 {
				if err := resetRun(runs, run.ID); err != nil {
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
		c := &r.choices[batch]
		if *c != (choice{}) {
			err = choices.Put(key(uint64(batch)), slices.Concat(c.chosen[:], c.publishing[:]))
		}
		var rows, observations [][]byte
		shuffled := r.parent.Order.shuffledIndex(batch)
		if r.parent.Base != 0 {
			rows, observations = copyPieces(parent.Bucket(rowsBucket), shuffled), copyPieces(parent.Bucket(evidenceBucket), shuffled)
		}
		if r.rejudged[batch] != nil {
			rows = append(rows, r.rejudged[batch])
		}
		err = errors.Join(err, carry(own.Bucket(rowsBucket), rows, shuffled, &c.chosen), carry(own.Bucket(evidenceBucket), observations, shuffled, &c.chosen))
	}
	return err
}

// carry stores those of the packed records whose domains the refresh leaves alone.
func carry(to *bolt.Bucket, packed [][]byte, shuffled uint64, chosen *Mask) error {
	if len(packed) == 0 {
		return nil
	}
	kept := new(block)
	if err := kept.unpackAll(packed); err != nil {
		return err
	}
	if kept.drop(chosen); kept.empty() {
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

// listRun returns the ID of the run that holds this one's list.
func (r *Run) listRun() uint64 {
	if r.Base != 0 {
		return r.Base
	}
	return r.ID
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
	own, err := runBucket(tx, c.run.ID)
	if err != nil {
		return l, err
	}
	shuffled := c.run.Order.shuffledIndex(batch)
	if l.own = copyPieces(own.Bucket(name), shuffled); c.run.Base == 0 || c.ownOnly {
		return l, nil
	}
	base, err := runBucket(tx, c.run.Base)
	if err == nil {
		l.base = copyPieces(base.Bucket(name), shuffled)
	}
	return l, err
}

// unpack leaves out the base's records of the chosen domains, which have no row until they are probed.
func (l layers) unpack(chosen *Mask) (*block, error) {
	b := new(block)
	if err := b.unpackAll(l.base); err != nil {
		return nil, err
	}
	b.drop(chosen)
	return b, b.unpackAll(l.own)
}

// checkBases refuses to prune a run from under a refresh that stays.
func (w *Writer) checkBases(pruned []uint64) error {
	runs, err := w.Runs()
	for _, run := range runs {
		if slices.Contains(pruned, run.Base) && !slices.Contains(pruned, run.ID) {
			return fmt.Errorf("run %d is a refresh laid over run %d, and needs its rows: prune both or neither", run.ID, run.Base)
		}
	}
	return err
}
