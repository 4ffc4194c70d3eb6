package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

// Writer is the one process that may change a store. It is not safe for concurrent use.
type Writer struct {
	*Store
	lock *flock.Flock
	// exists is false until there is something to keep, so that a failed start leaves no store.
	exists bool
}

// OpenWriter claims the store at path, which need not exist yet. It fails at once if another
// process has claimed it, and leaves untouched a file that is damaged or no store of this format.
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
	locked, err := w.lock.TryLock()
	if pathErr := new(fs.PathError); errors.As(err, &pathErr) {
		err = pathErr.Err
	}
	if err != nil {
		return nil, fmt.Errorf("cannot keep a store in %s: %w", filepath.Dir(path), err)
	}
	if !locked {
		return nil, fmt.Errorf("another ardprobe is writing to %s: wait for it, or name another store with --db", path)
	}
	if w.exists = present(path); w.exists {
		if err := w.survey(); err != nil {
			return nil, errors.Join(err, w.Close())
		}
	}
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
func (w *Writer) Runs() ([]Run, error) {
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
