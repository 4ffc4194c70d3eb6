package bundle

import (
	"bytes"
	"cmp"
	"io/fs"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/klauspost/compress/zip"

	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
	"github.com/ardprobe/ardprobe/results/export"
	"github.com/ardprobe/ardprobe/results/report"
	"github.com/ardprobe/ardprobe/results/store"
	"github.com/ardprobe/ardprobe/results/store/storetest"
)

func checkVerdict(t *testing.T, file []byte) {
	r, err := Verify(t.Context(), bytes.NewReader(file), int64(len(file)))
	if err != nil {
		return
	}
	if (r.Verdict == Changed) != (len(r.Problems) > 0) {
		t.Errorf("got %+v", r)
	}
	if text := r.Explain(); !utf8.ValidString(text) || strings.ContainsFunc(text, func(c rune) bool { return c != '\n' && unicode.IsControl(c) }) {
		t.Errorf("a terminal would be sent %q", text)
	}
}

func FuzzVerify(f *testing.F) {
	f.Add(writer(f, 3)())
	f.Fuzz(checkVerdict)
}

// FuzzForgery changes a member and makes the checksums fit, since they stop most of FuzzVerify's changes.
func FuzzForgery(f *testing.F) {
	current, older := writer(f, 3)(), writerOf(f, results.Run{Rules: results.Rules - 1}, 3, site)()
	names := []string{recordName, evidenceName, rowsName, reportName, bodiesFolder}
	f.Add(uint8(0), `"size": 3`, `"size": -1`)
	f.Add(uint8(0), `"version": "`, `"version": "\u001b[2J`)
	f.Add(uint8(0), `"sources": []`, `"sources": [{"claims": "`+evidence.Digest{1}.String()+`"}]`)
	f.Add(uint8(0), `"rules":`, `"refresh": {"statuses": ["serving"]}, "rules":`)
	f.Add(uint8(1), `site1.test`, `\u0007`)
	f.Add(uint8(2), `"routes":{`, `"routes":[`)
	f.Add(uint8(2), `"sources":`, `"x":`)
	f.Add(uint8(2), `"not_serving"`, `"serving"`)
	f.Add(uint8(2), `"absent"`, `"found"`)
	f.Add(uint8(2), `"route":"ard_json"`, `"route":"dns","registry":true`)
	f.Add(uint8(3), `"totals": {`, `"totals": {"x": 1e999,`)
	f.Fuzz(func(t *testing.T, member uint8, old, replacement string) {
		for _, file := range [][]byte{current, older} {
			checkVerdict(t, forge(t, file, names[int(member)%len(names)], old, replacement))
		}
	})
}

// FuzzEvidence judges and counts one line, which is far faster than a whole bundle.
func FuzzEvidence(f *testing.F) {
	file := storetest.Fixture(f, "released-run1.zip")
	archive, err := zip.NewReader(bytes.NewReader(file), int64(len(file)))
	if err != nil {
		f.Fatal(err)
	}
	files := members{}
	for _, member := range archive.File {
		files[member.Name] = member
	}
	lines, err := files.read(evidenceName)
	if err != nil {
		f.Fatal(err)
	}
	for line := range bytes.Lines(lines) {
		f.Add(line, uint8(results.Full))
	}
	f.Fuzz(func(t *testing.T, line []byte, choice uint8) {
		method, observation := results.Method(choice)%(results.Published+1), new(evidence.Observation)
		row, err := judge(line, observation, method, files)
		if err != nil {
			return
		}
		aggregator := report.NewAggregator(results.Run{List: results.List{Size: 1}}, method, files.bodies)
		if _, err := export.AppendJSON(nil, &row, new(results.Run)); err != nil {
			t.Errorf("the row cannot be written: %v", err)
		}
		if err := aggregator.Add(&row, func() (*evidence.Observation, error) { return observation, nil }); err != nil {
			t.Errorf("the row cannot be counted: %v", err)
		}
		if _, err := aggregator.Report(); err != nil {
			t.Errorf("the row gives no report: %v", err)
		}
	})
}

// explored returns the store of two runs that each found one host beyond their list.
func explored(tb testing.TB) (s *store.Store, runs store.History) {
	path := filepath.Join(tb.TempDir(), "test.db")
	for range 2 {
		run := storetest.Write(tb, path, results.Run{Settings: results.Settings{Explore: true}, Exploring: true}, 2, site)
		w, err := store.OpenWriter(path)
		storetest.Check(tb, err)
		find := storetest.Publisher("found.test", storetest.Manifest("found.test", "a"))
		draft := w.DraftWave(run)
		storetest.Check(tb, draft.Add(evidence.Lead{Target: find.Domain, Kind: evidence.LeadManifest, From: "https://site0.test/", Listed: "site0.test"}))
		wave, err := draft.Begin()
		storetest.Check(tb, err)
		journal, err := w.Journal(wave)
		storetest.Check(tb, err)
		result, err := store.NewResult(0, &find.Observation, results.Full, find.Bodies)
		storetest.Check(tb, cmp.Or(err, journal.Add(result), journal.Commit()))
		run, err = w.Run(run.ID)
		storetest.Check(tb, err)
		storetest.Check(tb, cmp.Or(w.Finish(run), w.Close()))
	}
	s, err := store.Open(path)
	storetest.Check(tb, err)
	runs, err = s.Runs()
	storetest.Check(tb, err)
	return s, runs
}

// jsonValue matches a scalar after a member's name.
var jsonValue = regexp.MustCompile(`": ?("[^"]*"|[\w.+-]+)`)

// FuzzSeriesAndWaves replaces one value in a member that only a series or an explored run has.
func FuzzSeriesAndWaves(f *testing.F) {
	s, runs := explored(f)
	var single, series bytes.Buffer
	_, err := Write(f.Context(), &single, s, &runs[0])
	storetest.Check(f, err)
	_, err = WriteSeries(f.Context(), &series, s, runs)
	storetest.Check(f, err)
	targets := []struct {
		file   []byte
		member string
	}{
		{series.Bytes(), recordName}, {series.Bytes(), growthName},
		{single.Bytes(), recordName}, {single.Bytes(), "finds/1/" + evidenceName}, {single.Bytes(), "finds/1/" + rowsName},
	}
	for i, target := range targets {
		if r := verify(f, target.file); r.Verdict != Verified {
			f.Fatal(r.Explain())
		}
		f.Add(uint8(i), uint16(0), `null`)
		f.Add(uint8(i), uint16(1), `"\u001b[2J"`)
		f.Add(uint8(i), uint16(2), `-1`)
	}
	f.Fuzz(func(t *testing.T, choice uint8, index uint16, replacement string) {
		target := targets[int(choice)%len(targets)]
		archive, err := zip.NewReader(bytes.NewReader(target.file), int64(len(target.file)))
		storetest.Check(t, err)
		content, err := fs.ReadFile(archive, target.member)
		storetest.Check(t, err)
		values := jsonValue.FindAllSubmatchIndex(content, -1)
		value := values[int(index)%len(values)]
		checkVerdict(t, forge(t, target.file, target.member, string(content[:value[3]]), string(content[:value[2]])+replacement))
	})
}
