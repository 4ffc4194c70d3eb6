package domains

import (
	_ "embed"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
)

// Source is one list. Its format is told from its content, never from its name.
type Source struct {
	Name string
	Open func() (io.ReadCloser, error)
	// Once says that the list can be opened only once.
	Once bool
	// Remote is nil unless the list comes from the web. Open fills it in.
	Remote *Remote
}

// Remote is what a service said beside its list.
type Remote struct {
	// ID is the service's own name for the list, and Notes are for people.
	ID    string
	Notes []string
	// Claims is what an ARD registry says exists, to be kept with a run.
	Claims []byte
	// Incomplete is why the list stops before its end. What came before is in it.
	Incomplete error
}

// Incomplete returns why some of the sources, once opened, gave only a part of their list, or nil.
func Incomplete(sources []Source) (err error) {
	for _, s := range sources {
		if s.Remote != nil && s.Remote.Incomplete != nil {
			err = errors.Join(err, fmt.Errorf("%s is incomplete: %w", s.Name, s.Remote.Incomplete))
		}
	}
	return err
}

// File is the list at path.
func File(path string) Source {
	info, err := os.Stat(path)
	return Source{Name: path, Once: err == nil && !info.Mode().IsRegular(), Open: func() (io.ReadCloser, error) { return os.Open(path) }}
}

// Stream is the list that r holds. It can be read once, and r is not closed.
func Stream(name string, r io.Reader) Source {
	return Source{Name: name, Once: true, Open: func() (io.ReadCloser, error) { return io.NopCloser(r), nil }}
}

// Spool copies the list to a new file in folder, and returns a source that reads the copy, and so
// gives the same list each time.
func (s Source) Spool(folder string) (Source, error) {
	list, err := s.Open()
	if err != nil {
		return s, err
	}
	defer list.Close()
	file, err := os.CreateTemp(folder, "list")
	if err != nil {
		return s, err
	}
	if _, err = io.Copy(file, list); err != nil {
		err = fmt.Errorf("%s: %w", s.Name, err)
	}
	s.Open, s.Once = File(file.Name()).Open, false
	return s, errors.Join(err, file.Close())
}

//go:embed builtin.txt
var builtIn string

// BuiltIn is the fifty domains that agenticresources.dev probed on 2026-09-04.
func BuiltIn() Source {
	return Source{Name: "built-in", Open: func() (io.ReadCloser, error) {
		return io.NopCloser(strings.NewReader(builtIn)), nil
	}}
}
