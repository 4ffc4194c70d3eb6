package store_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"testing"

	bolt "go.etcd.io/bbolt"

	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/store"
	"github.com/ardprobe/ardprobe/results/store/storetest"
)

// branches returns the offset and the number of children of each branch page that is in use.
func branches(path string) map[int]int {
	db := must(bolt.Open(path, 0, nil))
	defer func() { check(db.Close()) }()
	found := map[int]int{}
	check(db.View(func(tx *bolt.Tx) error {
		for id := 0; ; id++ {
			page, err := tx.Page(id)
			if page == nil {
				return err
			}
			if page.Type == "branch" {
				found[id*os.Getpagesize()] = page.Count
			}
			if page.Type != "free" {
				id += page.OverflowCount
			}
		}
	}))
	return found
}

func TestAPageThatLeadsToItselfIsRefused(t *testing.T) {
	path := filepath.Join(t.TempDir(), "s.db")
	storetest.Write(t, path, results.Run{}, 12_000, site)
	// So many runs give their records a branch too.
	for range 40 {
		storetest.Write(t, path, results.Run{}, 1, site)
	}
	found, refusedByStatus := branches(path), 0
	whole := must(os.ReadFile(path))
	for at, children := range found {
		for _, child := range []int{0, children - 1} {
			damaged := bytes.Clone(whole)
			binary.NativeEndian.PutUint64(damaged[at+16+16*child+8:], uint64(at/os.Getpagesize()))
			check(os.WriteFile(path, damaged, 0o600))
			_, readErr := store.Open(path)
			_, writeErr := store.OpenWriter(path)
			if !errors.Is(readErr, store.ErrDamaged) || !errors.Is(writeErr, store.ErrDamaged) || !bytes.Equal(must(os.ReadFile(path)), damaged) {
				t.Fatalf("a loop at %d: a reader gets %v, a writer %v, or the file was changed", at, readErr, writeErr)
			}
			if _, err := store.ReadRuns(path); errors.Is(err, store.ErrDamaged) {
				refusedByStatus++
			}
		}
	}
	if len(found) < 7 || refusedByStatus == 0 {
		t.Errorf("only %d branches were tried, and %d loops were among the records", len(found), refusedByStatus)
	}
}
