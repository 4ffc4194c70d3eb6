package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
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
