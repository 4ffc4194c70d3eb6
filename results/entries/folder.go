package entries

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/ardprobe/ardprobe/internal/outfile"
)

const (
	// ledgerName lists the files that exports have put in a folder. No other is ever replaced or deleted.
	ledgerName = ".ardprobe-catalogs"
	// changesMark is a line of the ledger, which says that the folder holds only what changed.
	changesMark = "#changes"
	// maxStem keeps a file's name, and that of its draft, within what file systems allow.
	maxStem = 200
)

// Folder keeps a directory in step with an export of catalogs.
type Folder struct {
	dir    string
	ledger *os.File
	// stale holds the files of earlier exports that this one has not written.
	stale   map[string]bool
	written strings.Builder
	whole   bool
}

// OpenFolder makes the directory if need be.
func OpenFolder(dir string) (*Folder, error) {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	ledger, err := os.OpenFile(filepath.Join(dir, ledgerName), os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return nil, err
	}
	f := &Folder{dir: dir, ledger: ledger, stale: map[string]bool{}}
	names, err := io.ReadAll(ledger)
	if err != nil {
		return nil, errors.Join(err, ledger.Close())
	}
	for name := range strings.FieldsSeq(string(names)) {
		f.stale[filepath.Base(name)] = true
	}
	f.whole = len(f.stale) > 0 && !f.stale[changesMark]
	delete(f.stale, changesMark)
	return f, nil
}

// HoldsWholeExport reports whether the last export put every publisher's catalog in the folder.
func (f *Folder) HoldsWholeExport() bool { return f.whole }

func (f *Folder) markAsChanges() error {
	_, err := fmt.Fprintln(io.MultiWriter(f.ledger, &f.written), changesMark)
	return err
}

// Write puts the catalog in the file named after its publisher. A file that is up to date is not touched.
func (f *Folder) Write(c Catalog) error {
	name := fileName(c)
	path := filepath.Join(f.dir, name)
	if !f.stale[name] {
		if _, err := os.Lstat(path); err == nil {
			return fmt.Errorf("%s is not from an earlier export, so it is not replaced: move it, or name another folder", path)
		}
		if _, err := fmt.Fprintln(f.ledger, name); err != nil {
			return err
		}
	}
	delete(f.stale, name)
	fmt.Fprintln(&f.written, name)
	if old, err := os.ReadFile(path); err == nil && bytes.Equal(old, c.JSON) {
		return nil
	}
	return outfile.Replace(path, func(w io.Writer) error {
		_, err := w.Write(c.JSON)
		return err
	})
}

// fileName relies on the validator, which lets only a domain name be a publisher.
func fileName(c Catalog) string {
	stem := c.Publisher
	if len(stem) > maxStem {
		sum := sha256.Sum256([]byte(stem))
		stem = fmt.Sprintf("%s_%x", stem[:maxStem], sum[:8])
	}
	if c.Part > 1 {
		stem += fmt.Sprint("_", c.Part)
	}
	return stem + ".json"
}

// Finish deletes the catalogs of earlier exports whose publishers are gone, and closes the folder.
func (f *Folder) Finish() error {
	if err := f.Close(); err != nil {
		return err
	}
	for name := range f.stale {
		if err := os.Remove(filepath.Join(f.dir, name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return outfile.Replace(f.ledger.Name(), func(w io.Writer) error {
		_, err := io.WriteString(w, f.written.String())
		return err
	})
}

// Close gives up an export that failed, and deletes nothing.
func (f *Folder) Close() error { return f.ledger.Close() }
