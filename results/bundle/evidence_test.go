package bundle

import (
	"bytes"
	"testing"

	"github.com/klauspost/compress/zip"

	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/export"
	"github.com/ardprobe/ardprobe/results/report"
)

// FuzzEvidence reaches what FuzzVerify seldom does, since zip's checksums stop most changed bytes.
func FuzzEvidence(f *testing.F) {
	file := writer(f, 12)()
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
		method, observation := results.Method(choice)%(results.Published+1), new(results.Observation)
		row, err := judge(line, observation, method, files)
		if err != nil {
			return
		}
		aggregator := report.NewAggregator(results.Run{List: results.List{Size: 1}}, method, files.bodies)
		if _, err := export.AppendJSON(nil, &row, false); err != nil {
			t.Errorf("the row cannot be written: %v", err)
		}
		if err := aggregator.Add(&row, func() (*results.Observation, error) { return observation, nil }); err != nil {
			t.Errorf("the row cannot be counted: %v", err)
		}
		if _, err := aggregator.Report(); err != nil {
			t.Errorf("the row gives no report: %v", err)
		}
	})
}
