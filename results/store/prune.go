package store

import (
	"bytes"
	"errors"

	bolt "go.etcd.io/bbolt"
)

// compactTransaction bounds the memory that rewriting the file takes.
const compactTransaction = 16 << 20

// Prune deletes runs, and the bodies that no other run uses, and shrinks the file. It deletes
// nothing unless every ID names a run.
func (w *Writer) Prune(ids []uint64) error {
	for _, id := range ids {
		if id == 0 {
			return errors.New("runs are numbered from 1")
		}
		if _, err := w.Run(id); err != nil {
			return err
		}
	}
	if err := w.checkBases(ids); err != nil {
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
		if err := errors.Join(dropRun(runs, id), tx.Bucket(recordsBucket).Delete(key(id))); err != nil {
			return err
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
