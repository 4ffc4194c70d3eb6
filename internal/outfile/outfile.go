// Package outfile writes files that appear whole or not at all.
package outfile

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
)

// Replace puts what write produces at path. If write fails, a file already there is
// left as it was. Devices and pipes are written in place.
func Replace(path string, write func(io.Writer) error) error {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return fill(path, os.O_WRONLY, write)
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	return viaDraft(path, write, func() error { return nil })
}

// Create is like Replace, but fails with fs.ErrExist rather than replace anything.
func Create(path string, write func(io.Writer) error) error {
	return viaDraft(path, write, func() error {
		return fill(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, func(io.Writer) error { return nil })
	})
}

func viaDraft(path string, write func(io.Writer) error, claim func() error) error {
	draft := path + "." + rand.Text()[:8] + ".part"
	err := fill(draft, os.O_WRONLY|os.O_CREATE|os.O_EXCL, write)
	if err == nil {
		err = claim()
	}
	if err == nil {
		err = os.Rename(draft, path)
	}
	if err != nil {
		_ = os.Remove(draft)
	}
	return err
}

func fill(path string, flags int, write func(io.Writer) error) error {
	file, err := os.OpenFile(path, flags, 0o666)
	if err != nil {
		return fmt.Errorf("cannot write in %s: %w", filepath.Dir(path), errors.Unwrap(err))
	}
	return errors.Join(write(file), file.Close())
}
