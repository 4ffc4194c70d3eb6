package store

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	bolt "go.etcd.io/bbolt"
)

// claimPatience outlasts a process that was just killed, and has yet to give up its lock.
const claimPatience = 2 * time.Second

// Writer is the one process that may change a store. It is not safe for concurrent use.
type Writer struct {
	*Store
	lock *flock.Flock
	// exists is false until there is something to keep, so that a failed start leaves no store.
	exists bool
}

// OpenWriter claims the store at path, which need not exist yet. It fails if another process
// keeps its claim, and leaves untouched a file that is no store that this version can read.
func OpenWriter(path string) (*Writer, error) {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	w := &Writer{Store: &Store{path}, lock: flock.New(path+".lock", flock.SetPermissions(0o666))}
	if present(path) {
		if _, err := Open(path); err != nil {
			return nil, err
		}
	}
	ctx, cancel := context.WithTimeout(context.Background(), claimPatience)
	defer cancel()
	_, err := w.lock.TryLockContext(ctx, claimPatience/40)
	if errors.Is(err, context.DeadlineExceeded) {
		return nil, fmt.Errorf("%w to %s", ErrBusy, path)
	}
	if pathErr := new(fs.PathError); errors.As(err, &pathErr) {
		err = pathErr.Err
	}
	if err != nil {
		return nil, fmt.Errorf("cannot keep a store in %s: %w", filepath.Dir(path), err)
	}
	w.exists = present(path)
	return w, nil
}

// present takes an empty file, such as mktemp makes, for none.
func present(path string) bool {
	info, err := os.Stat(path)
	return err == nil && (info.Size() > 0 || !info.Mode().IsRegular())
}

// Close lets another writer in.
func (w *Writer) Close() error { return w.lock.Unlock() }

// Runs returns every run, oldest first.
func (w *Writer) Runs() (History, error) {
	if !w.exists {
		return nil, nil
	}
	return w.Store.Runs()
}

func (w *Writer) ensure() error {
	if w.exists {
		return nil
	}
	err := w.create()
	w.exists = err == nil
	return err
}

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
