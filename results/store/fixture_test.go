package store_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"testing"

	bolt "go.etcd.io/bbolt"

	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
	"github.com/ardprobe/ardprobe/results/export"
	"github.com/ardprobe/ardprobe/results/store"
	"github.com/ardprobe/ardprobe/results/store/storetest"
)

// contents returns a line of JSON for each run's record, and for each row with its evidence and the
// sizes of its bodies. The store itself checks a body against its digest.
func contents(t *testing.T, path string) (lines [][]byte, err error) {
	s, err := store.Open(path)
	if err != nil {
		return nil, err
	}
	runs, err := s.Runs()
	for _, run := range runs {
		lines = append(lines, must(json.Marshal(run)))
		for record, err := range s.Scan(t.Context(), &run) {
			if err != nil {
				return nil, err
			}
			observation, bodies, err := evidenceOf(s, record)
			if err != nil {
				return nil, err
			}
			sizes := map[evidence.Digest]int{}
			for digest, body := range bodies {
				sizes[digest] = len(body)
			}
			lines = append(lines, fmt.Appendf(nil, `{"row":%s,"any_200":"%s","loose":"%s","evidence":%s,"bodies":%s}`,
				must(export.AppendJSON(nil, &record.Row, &run.Run)), record.Any200, record.Loose,
				must(json.Marshal(observation)), must(json.Marshal(sizes))))
		}
	}
	return lines, err
}

// holds reports whether got has every value that want has. A later release may add members.
func holds(got, want any) bool {
	switch want := want.(type) {
	case map[string]any:
		members, ok := got.(map[string]any)
		maps.DeleteFunc(members, func(name string, _ any) bool { _, wanted := want[name]; return !wanted })
		return ok && maps.EqualFunc(members, want, holds)
	case []any:
		items, ok := got.([]any)
		return ok && slices.EqualFunc(items, want, holds)
	default:
		return got == want
	}
}

func TestAStoreOfFormat1OpensWhole(t *testing.T) {
	path := storetest.FixtureFile(t, "format1.db")
	lines, wanted := must(contents(t, path)), slices.Collect(bytes.Lines(storetest.Fixture(t, "format1.jsonl")))
	if len(lines) != len(wanted) {
		t.Fatalf("%d records and rows, want %d", len(lines), len(wanted))
	}
	for i := range lines {
		var got, want any
		check(json.Unmarshal(lines[i], &got))
		check(json.Unmarshal(wanted[i], &want))
		if !holds(got, want) {
			t.Fatalf("line %d:\n got %s\nwant %s", i+1, lines[i], wanted[i])
		}
	}
	if !bytes.Equal(must(os.ReadFile(path)), storetest.Fixture(t, "format1.db")) {
		t.Error("reading changed the file")
	}
}

func TestAPartialRunOfFormat1CanBeFinished(t *testing.T) {
	writer := must(store.OpenWriter(storetest.FixtureFile(t, "format1.db")))
	defer func() { check(writer.Close()) }()
	journal := must(writer.Journal(must(writer.Run(3))))
	missing := journal.Missing()
	for i := range journal.Run.List.Size {
		check(journal.Add(result(i)))
	}
	check(journal.Commit())
	run, added := must(writer.Run(3)), 0
	for record, err := range writer.Scan(t.Context(), run) {
		if check(err); record.Worker == site(0).Worker {
			added++
		}
	}
	if run.Partial() || missing == 0 || added != missing {
		t.Errorf("%d rows were added where %d were missing; partial: %v", added, missing, run.Partial())
	}
}

func TestOnlyAWriteMigrates(t *testing.T) {
	path := storetest.FixtureFile(t, "released.db")
	format := func() (last byte) {
		db := must(bolt.Open(path, 0, &bolt.Options{ReadOnly: true}))
		defer func() { check(db.Close()) }()
		check(db.View(func(tx *bolt.Tx) error { last = tx.Bucket([]byte("ardprobe")).Get([]byte("format"))[7]; return nil }))
		return last
	}
	before, writer := must(contents(t, path)), must(store.OpenWriter(path))
	defer func() { check(writer.Close()) }()
	must(writer.Choose(t.Context(), must(writer.Run(2)), []results.Status{results.StatusServing}))
	if writer.Prune([]uint64{1}) == nil || !bytes.Equal(must(os.ReadFile(path)), storetest.Fixture(t, "released.db")) {
		t.Error("a writer that wrote nothing changed the file")
	}
	missing := must(writer.Journal(must(writer.Run(3))))
	if missing.Run.ID = 99; missing.Commit() == nil || format() != 1 {
		t.Error("a write that failed migrated the store")
	}
	check(writer.Save(must(writer.Run(3))))
	if format() != store.Format || !slices.EqualFunc(before, must(contents(t, path)), bytes.Equal) {
		t.Errorf("the store has format %d, or other contents", format())
	}
}
