package store_test

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"iter"
	mathrand "math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	bolt "go.etcd.io/bbolt"

	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
	"github.com/ardprobe/ardprobe/results/quality"
	"github.com/ardprobe/ardprobe/results/store"
	"github.com/ardprobe/ardprobe/results/store/storetest"
)

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func site(i int) *storetest.Site {
	name := fmt.Sprintf("d%d.test", i)
	s := storetest.Plain(name)
	if i%10 == 0 {
		s = storetest.Publisher(name, storetest.Manifest(name, "a", "b"))
	}
	s.Rank = uint32(i + 1)
	return s
}

func result(i int) store.Result {
	s := site(i)
	return must(store.NewResult(uint32(i), &s.Observation, results.Full, s.Bodies))
}

func evidenceOf(s *store.Store, record *store.Record) (*evidence.Observation, evidence.Bodies, error) {
	observation, err := record.Observation()
	if err != nil {
		return nil, nil, err
	}
	bodies, err := s.Bodies(observation.Digests())
	return observation, bodies, err
}

// readAll reads every row with its evidence, and judges the evidence again.
func readAll(t *testing.T, path string, id uint64) ([]results.Row, error) {
	t.Helper()
	s, err := store.Open(path)
	if err != nil {
		return nil, err
	}
	run, err := s.Run(id)
	if err != nil {
		return nil, err
	}
	var rows []results.Row
	for record, err := range s.Scan(t.Context(), run) {
		if err != nil {
			return nil, err
		}
		observation, bodies, err := evidenceOf(s, record)
		if err != nil {
			return nil, err
		}
		if again := must(quality.GradedRow(observation, results.Full, bodies)); again.Status != record.Status || again.Domain != record.Domain {
			t.Fatalf("the evidence for %s gives %+v", record.Domain, again)
		}
		rows = append(rows, record.Row)
	}
	return rows, nil
}

func TestResultsInAnyOrderAndRepeatedGiveOneRowEach(t *testing.T) {
	const size = 1500
	path := filepath.Join(t.TempDir(), "s.db")
	writer := must(store.OpenWriter(path))
	defer func() { check(writer.Close()) }()
	draft := writer.Draft()
	for i := range size {
		check(draft.Add(site(i).Domain, site(i).Rank))
	}
	journal := must(writer.Journal(must(draft.Begin(results.Run{}))))
	order := mathrand.New(mathrand.NewPCG(1, 2)).Perm(size)
	for n, i := range order {
		check(journal.Add(result(i)))
		check(journal.Add(result(order[n/2])))
		if n%200 == 0 {
			check(journal.Commit())
			journal = must(writer.Journal(must(writer.Run(0))))
			if rows := must(readAll(t, path, 0)); len(rows) != n+1 || !journal.Run.Partial() {
				t.Fatalf("after %d results a reader sees %d rows", n+1, len(rows))
			}
		}
	}
	check(journal.Commit())

	rows := must(readAll(t, path, 0))
	for i, row := range rows {
		if want := site(i); row.Domain != want.Domain || row.Rank != want.Rank || (row.Entries == 2) != (i%10 == 0) {
			t.Fatalf("row %d is %+v", i, row)
		}
	}
	if run := must(writer.Run(0)); len(rows) != size || run.Partial() || run.Statuses[results.StatusServing] != size/10 {
		t.Errorf("%d rows, and the record is %+v", len(rows), run)
	}
}

func TestOrderVisitsEveryBatchOnce(t *testing.T) {
	path := filepath.Join(t.TempDir(), "s.db")
	for _, batches := range []int{1, 2, 3, 4, 6, 10, 12} {
		run := storetest.Write(t, path, results.Run{}, batches*store.BatchSize, func(int) *storetest.Site {
			return &storetest.Site{Observation: evidence.Observation{Domain: "a.test"}}
		})
		seen := map[int]bool{}
		for turn := range batches {
			seen[run.Order.Batch(turn)] = true
		}
		if len(seen) != batches {
			t.Errorf("%+v visits %d batches", run.Order, len(seen))
		}
	}
}

func TestSecondWriterWaitsOnlyForADyingOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		path := filepath.Join(t.TempDir(), "s.db")
		first := must(store.OpenWriter(path))
		if _, err := store.OpenWriter(path); err == nil || !strings.Contains(err.Error(), "another ardprobe") {
			t.Errorf("second writer: %v", err)
		}
		time.AfterFunc(time.Second, func() { check(first.Close()) })
		check(must(store.OpenWriter(path)).Close())
	})
}

func TestOurOwnPanicIsNoDamage(t *testing.T) {
	s := must(store.Open(storetest.FixtureFile(t, "released.db")))
	defer func() {
		if cause := recover(); cause == nil {
			t.Error("the panic was swallowed")
		}
		must(s.Runs())
	}()
	for _, err := range store.WithBodies(s, []int{0}, func(int) iter.Seq[evidence.Digest] { return nil }) {
		t.Errorf("got the error %v", err)
	}
}

func TestOtherFilesAreRefusedUntouched(t *testing.T) {
	edit := func(change func(*bolt.Tx) error) func(string) {
		return func(path string) {
			db := must(bolt.Open(path, 0o600, nil))
			check(errors.Join(db.Update(change), db.Close()))
		}
	}
	for _, c := range []struct {
		want  string
		spoil func(path string)
	}{
		{"not an ardprobe store", func(path string) { check(os.WriteFile(path, []byte("a.test\n"), 0o600)) }},
		{"not an ardprobe store", func(path string) { check(os.WriteFile(path, bytes.Repeat([]byte("a.test\n"), 9000), 0o600)) }},
		{"not an ardprobe store", edit(func(tx *bolt.Tx) error { return tx.DeleteBucket([]byte("ardprobe")) })},
		{"use a newer ardprobe", edit(func(tx *bolt.Tx) error {
			return tx.Bucket([]byte("ardprobe")).Put([]byte("format"), []byte{0, 0, 0, 0, 0, 0, 0, store.Format + 1})
		})},
		{"cut short", func(path string) { check(os.Truncate(path, 4096)) }},
		{"cut short", func(path string) { check(os.Truncate(path, 5*int64(os.Getpagesize()))) }},
	} {
		path := filepath.Join(t.TempDir(), "s.db")
		storetest.Write(t, path, results.Run{}, 1000, site)
		c.spoil(path)
		before := must(os.ReadFile(path))
		_, readErr := store.Open(path)
		_, writeErr := store.OpenWriter(path)
		for _, err := range []error{readErr, writeErr} {
			if err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %v, want %q", err, c.want)
			}
		}
		if !bytes.Equal(before, must(os.ReadFile(path))) {
			t.Errorf("%s: the file was changed", c.want)
		}
	}
}

func TestADamagedPageGivesAnErrorOrTheRightRows(t *testing.T) {
	const size = 600
	path := filepath.Join(t.TempDir(), "s.db")
	storetest.Write(t, path, results.Run{}, size, site)
	whole := bytes.TrimRight(must(os.ReadFile(path)), "\x00")
	whole = append(whole, make([]byte, 2*os.Getpagesize())...)
	noticed := 0
	for at := 2 * os.Getpagesize(); at < len(whole)-64; at += os.Getpagesize() / 2 {
		damaged := bytes.Clone(whole)
		copy(damaged[at:], bytes.Repeat([]byte{0xa5}, 64))
		check(os.WriteFile(path, damaged, 0o600))
		if rows, err := readAll(t, path, 0); err != nil {
			noticed++
		} else if len(rows) != size {
			t.Errorf("damage at %d gives %d rows and no error", at, len(rows))
		}
	}
	if noticed == 0 {
		t.Error("no damage was noticed")
	}
}

func TestPruneGivesSpaceBackAndKeepsSharedBodies(t *testing.T) {
	path := filepath.Join(t.TempDir(), "s.db")
	storetest.Write(t, path, results.Run{}, 300, func(i int) *storetest.Site {
		if i < 100 {
			return site(i)
		}
		var noise strings.Builder
		for range 400 {
			noise.WriteString(rand.Text())
		}
		return storetest.Publisher(site(i).Domain, storetest.Manifest("a.test", noise.String()))
	})
	storetest.Write(t, path, results.Run{}, 100, site)
	before := must(os.Stat(path)).Size()

	writer := must(store.OpenWriter(path))
	if err := writer.Prune([]uint64{1, 7}); err == nil || len(must(writer.Runs())) != 2 {
		t.Errorf("pruning a run that is not there: %v", err)
	}
	check(errors.Join(writer.Prune([]uint64{1}), writer.Close()))

	if after := must(os.Stat(path)).Size(); after > before/4 {
		t.Errorf("the file went from %d to %d bytes", before, after)
	}
	if rows := must(readAll(t, path, 2)); len(rows) != 100 {
		t.Errorf("the other run has %d rows", len(rows))
	}
	if next := storetest.Write(t, path, results.Run{}, 1, site); next.ID != 3 {
		t.Errorf("the next run got ID %d", next.ID)
	}
}

func TestAPanicOfBoltIsDamage(t *testing.T) {
	path := storetest.FixtureFile(t, "released.db")
	whole, noticed := must(os.ReadFile(path)), 0
	const pageSize = 4096
	for at := 2 * pageSize; at < len(bytes.TrimRight(whole, "\x00")); at += pageSize {
		damaged := bytes.Clone(whole)
		clear(damaged[at : at+pageSize])
		check(os.WriteFile(path, damaged, 0o600))
		s, err := store.Open(path)
		var run *store.Run
		if err == nil {
			run, err = s.Run(1)
		}
		if err == nil {
			_, err = s.Record(run, 0)
		}
		if err != nil && !errors.Is(err, store.ErrDamaged) {
			t.Errorf("damage at %d: %v", at, err)
		}
		if err != nil && strings.Contains(err.Error(), "assertion failed") {
			noticed++
		}
	}
	if noticed == 0 {
		t.Error("bbolt never panicked")
	}
}
