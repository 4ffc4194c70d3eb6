package domains

import (
	_ "embed"
	"io"
	"os"
	"strings"
)

// Source is one list. Its format is told from its content, never from its name.
type Source struct {
	Name string
	Open func() (io.ReadCloser, error)
}

// File is the list at path.
func File(path string) Source {
	return Source{Name: path, Open: func() (io.ReadCloser, error) { return os.Open(path) }}
}

// Stream is the list that r holds. It can be read once, and r is not closed.
func Stream(name string, r io.Reader) Source {
	return Source{Name: name, Open: func() (io.ReadCloser, error) { return io.NopCloser(r), nil }}
}

//go:embed builtin.txt
var builtIn string

// BuiltIn is the fifty domains that agenticresources.dev probed on 2026-09-04.
func BuiltIn() Source {
	return Source{Name: "built-in", Open: func() (io.ReadCloser, error) {
		return io.NopCloser(strings.NewReader(builtIn)), nil
	}}
}
