package storetest

import (
	"compress/gzip"
	"embed"
	"io"
	"os"
	"path/filepath"
	"testing"
)

//go:embed testdata/*.gz
var fixtures embed.FS

// Fixture returns a file that an earlier version wrote. testdata/README.md lists them.
func Fixture(tb testing.TB, name string) []byte {
	tb.Helper()
	packed, err := fixtures.Open("testdata/" + name + ".gz")
	Check(tb, err)
	unpacked, err := gzip.NewReader(packed)
	Check(tb, err)
	content, err := io.ReadAll(unpacked)
	Check(tb, err)
	return content
}

// FixtureFile returns the path of a new copy of a fixture.
func FixtureFile(tb testing.TB, name string) string {
	path := filepath.Join(tb.TempDir(), name)
	Check(tb, os.WriteFile(path, Fixture(tb, name), 0o600))
	return path
}

// Check ends the test if there is an error.
func Check(tb testing.TB, err error) {
	if err != nil {
		tb.Helper()
		tb.Fatal(err)
	}
}
