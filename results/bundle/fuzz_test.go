package bundle

import (
	"bytes"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/klauspost/compress/zip"

	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
	"github.com/ardprobe/ardprobe/results/export"
	"github.com/ardprobe/ardprobe/results/report"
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
