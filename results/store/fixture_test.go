package store_test

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/ardprobe/ardprobe/results/evidence"
	"github.com/ardprobe/ardprobe/results/export"
	"github.com/ardprobe/ardprobe/results/store"
)

// The crawler wrote testdata/format1.db.gz from simulated sites. Run 1 has --deep and --siblings,
// run 2 refreshes its publishers, and run 3 is partial. format1.jsonl.gz is what contents gave then.
// Users hold such stores, so neither file is ever made again: a new format gets a new pair.
func fixture(name string) []byte {
	packed := must(os.ReadFile(filepath.Join("testdata", name+".gz")))
	return must(io.ReadAll(must(gzip.NewReader(bytes.NewReader(packed)))))
}

func saved(t *testing.T, content []byte) string {
	path := filepath.Join(t.TempDir(), "s.db")
	check(os.WriteFile(path, content, 0o600))
	return path
}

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
				must(export.AppendJSON(nil, &record.Row, run.Simulated)), record.Any200, record.Loose,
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
	path := saved(t, fixture("format1.db"))
	lines, wanted := must(contents(t, path)), slices.Collect(bytes.Lines(fixture("format1.jsonl")))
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
	if !bytes.Equal(must(os.ReadFile(path)), fixture("format1.db")) {
		t.Error("reading changed the file")
	}
}

func TestAPartialRunOfFormat1CanBeFinished(t *testing.T) {
	writer := must(store.OpenWriter(saved(t, fixture("format1.db"))))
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

func TestAWriterLeavesADamagedStoreAsItWas(t *testing.T) {
	const pageSize = 4096
	whole, refused := fixture("format1.db"), 0
	for at := 2 * pageSize; at < len(bytes.TrimRight(whole, "\x00")); at += pageSize {
		damaged := bytes.Clone(whole)
		clear(damaged[at : at+pageSize])
		// When bbolt panics as it opens a file, its memory map keeps the file locked until the process ends.
		path := saved(t, damaged)
		writer, err := store.OpenWriter(path)
		if err == nil {
			for _, run := range must(writer.Runs()) {
				for _, err := range writer.Scan(t.Context(), &run) {
					if err != nil {
						t.Errorf("damage at %d lets a writer in, and keeps a report from being made: %v", at, err)
					}
				}
			}
			err = errors.Join(writer.Prune([]uint64{3}), writer.Close())
		}
		if err == nil {
			continue
		}
		if refused++; !errors.Is(err, store.ErrDamaged) || !bytes.Equal(must(os.ReadFile(path)), damaged) {
			t.Errorf("damage at %d: the file was changed, or the error is not that of damage: %v", at, err)
		}
	}
	if refused == 0 {
		t.Error("no damage was noticed")
	}
}
