package store

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"time"

	bolt "go.etcd.io/bbolt"
)

// compactTransaction bounds the memory that rewriting the file takes.
const compactTransaction = 16 << 20

// Expired returns the IDs of the runs that were last written before a time. It spares the latest
// finished run of the real web, and the base of any refresh that stays.
func (h History) Expired(before time.Time) (ids []uint64) {
	latest := h.Finished().Where(func(r *Run) bool { return !r.Simulated }).Latest()
	needed := map[uint64]bool{}
	for _, run := range slices.Backward(h) {
		if needed[run.ID] || !run.Updated.Before(before) || latest != nil && run.ID == latest.ID {
			needed[run.Base] = true
		} else {
			ids = append(ids, run.ID)
		}
	}
	slices.Reverse(ids)
	return ids
}

// CheckPrune returns the error with which Prune would refuse the IDs. That of a run which is already
// gone is accepted, so that a prune that was killed can be repeated.
func (w *Writer) CheckPrune(ids []uint64) error {
	var lastID uint64
	if err := w.view(func(tx *bolt.Tx) error { lastID = tx.Bucket(runsBucket).Sequence(); return nil }); err != nil {
		return err
	}
	for _, id := range ids {
		if id == 0 {
			return errors.New("runs are numbered from 1")
		}
		if id > lastID {
			return w.noRun(id)
		}
	}
	runs, err := w.Runs()
	for _, run := range runs {
		if slices.Contains(ids, run.Base) && !slices.Contains(ids, run.ID) {
			return fmt.Errorf("run %d is a refresh laid over run %d, and needs its rows: prune both or neither", run.ID, run.Base)
		}
	}
	return err
}

// Prune deletes runs, and the bodies that no other run uses, and shrinks the file.
func (w *Writer) Prune(ids []uint64) error {
	if err := w.CheckPrune(ids); err != nil {
		return err
	}
	if err := w.update(func(tx *bolt.Tx) error { return deleteRuns(tx, ids) }); err != nil {
		return err
	}
	return w.replace(func(compact *bolt.DB) error {
		return w.use(true, func(db *bolt.DB) error { return bolt.Compact(compact, db, compactTransaction) })
	})
}

func deleteRuns(tx *bolt.Tx, ids []uint64) error {
	runs := tx.Bucket(runsBucket)
	draft := runs.Sequence() + 1
	for _, id := range append([]uint64{draft}, ids...) {
		for k := (runKey{id: id}); k.wave == 0 || runs.Bucket(k.bytes()) != nil; k.wave++ {
			if err := errors.Join(dropRun(runs, k), tx.Bucket(recordsBucket).Delete(k.bytes())); err != nil {
				return err
			}
		}
	}
	var users []*bolt.Bucket
	_ = runs.ForEachBucket(func(id []byte) error {
		users = append(users, runs.Bucket(id).Bucket(usedBucket))
		return nil
	})
	bodies := tx.Bucket(bodiesBucket)
	var unused [][]byte
	_ = bodies.ForEach(func(digest, _ []byte) error {
		for _, used := range users {
			if used.Get(digest) != nil {
				return nil
			}
		}
		unused = append(unused, bytes.Clone(digest))
		return nil
	})
	for _, digest := range unused {
		if err := bodies.Delete(digest); err != nil {
			return err
		}
	}
	return nil
}
