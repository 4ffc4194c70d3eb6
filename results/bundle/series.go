package bundle

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/klauspost/compress/zip"

	"github.com/ardprobe/ardprobe/internal/version"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
	"github.com/ardprobe/ardprobe/results/report"
	"github.com/ardprobe/ardprobe/results/store"
)

// SeriesFormat is the layout of a bundle that holds a whole bundle for each run of a series, and the
// growth that follows from them.
const SeriesFormat = 2

const growthName = "growth.json"

// Series is the part of a Record that only such a bundle has.
type Series struct {
	// Earlier are the runs before the record's own, oldest first.
	Earlier []results.Run `json:"earlier"`
	// Rules is the version under which all the runs were judged for the growth.
	Rules int `json:"rules"`
}

func runMember(id uint64) string { return fmt.Sprintf("runs/%d.zip", id) }

// WriteSeries writes finished runs, oldest first, as one archive, and returns its SHA-256.
func WriteSeries(ctx context.Context, w io.Writer, s *store.Store, series store.History) (evidence.Digest, error) {
	if err := series.CheckSeries(); err != nil {
		return evidence.Digest{}, err
	}
	growth, err := report.FollowStored(ctx, s, series, true)
	if err != nil {
		return evidence.Digest{}, err
	}
	record := Record{Format: SeriesFormat, WrittenBy: version.String(), Run: series.Latest().Run, Series: &Series{Rules: results.Rules}}
	for _, run := range series[:len(series)-1] {
		record.Series.Earlier = append(record.Series.Earlier, run.Run)
	}
	a := newArchive(w, record.Run.Finished)
	a.add(recordName, indented(record))
	a.add(growthName, indented(growth))
	for i := range series {
		// Uncompressed, a run's bundle can be verified where it lies.
		a.addAs(zip.Store, runMember(series[i].ID), func(w io.Writer) error {
			_, err := Write(ctx, w, s, &series[i])
			return err
		})
	}
	return a.seal()
}

func indented[T Record | *report.Growth](value T) func(io.Writer) error {
	return func(w io.Writer) error {
		return json.MarshalEncode(jsontext.NewEncoder(w, jsontext.WithIndent("  "), coding), value, coding)
	}
}

// recomputeSeries verifies each run, and checks that the growth follows from their evidence. It reports
// whether other versions kept it from doing all of that.
func (r *Result) recomputeSeries(ctx context.Context, file io.ReaderAt, files members) (otherRules bool, err error) {
	series := r.Record.Series
	if series == nil || len(series.Earlier) == 0 {
		return false, fmt.Errorf("%s names no earlier run", recordName)
	}
	runs := append(slices.Clone(series.Earlier), r.Record.Run)
	history := make(store.History, len(runs))
	for i := range runs {
		history[i].Run = runs[i]
		if i > 0 && runs[i].ID <= runs[i-1].ID {
			return false, fmt.Errorf("%s has its runs out of order", recordName)
		}
	}
	if err := history.CheckSeries(); err != nil {
		return false, named(recordName, err)
	}
	growth, err := report.Follow(runs, func(i int, see func(*results.Row)) error {
		name := runMember(runs[i].ID)
		inner, err := verifyMember(ctx, file, files[name], see)
		if err != nil {
			return named(name, err)
		}
		r.mergeRunResult(name, inner, &runs[i])
		otherRules = otherRules || inner.Verdict == OtherRules
		return nil
	})
	if err != nil || len(r.Problems) > 0 || otherRules && r.Rejudged == 0 {
		return otherRules, err
	}
	r.Growth = growth
	// Rows that are judged differently today are named already, and explain another growth.
	if series.Rules != results.Rules && otherRules {
		return true, nil
	}
	ours, err := json.Marshal(growth, coding)
	if err != nil {
		return otherRules, err
	}
	theirs, err := files.read(growthName)
	if err != nil {
		return otherRules, err
	}
	if !jsontext.Value(theirs).IsValid(coding) {
		return otherRules, fmt.Errorf("%s is not JSON", growthName)
	}
	differs := func(difference string) { r.problem("%s %s", growthName, difference) }
	return otherRules, named(growthName, comparison{jsontext.NewDecoder(bytes.NewReader(theirs), coding), differs}.value(ours))
}

func verifyMember(ctx context.Context, file io.ReaderAt, member *zip.File, see func(*results.Row)) (*Result, error) {
	if member == nil || member.Method != zip.Store {
		return nil, errors.New("it is missing, or was packed again")
	}
	offset, err := member.DataOffset()
	if err != nil {
		return nil, err
	}
	size := int64(member.CompressedSize64)
	return verifyWithRows(ctx, io.NewSectionReader(file, offset, size), size, see)
}

// mergeRunResult takes over what was found in the bundle of one run.
func (r *Result) mergeRunResult(name string, inner *Result, run *results.Run) {
	for _, problem := range inner.Problems {
		r.problem("%s: %s", name, problem)
	}
	if inner.Record != nil {
		theirs, _ := json.Marshal(inner.Record.Run, coding) // Both were decoded from JSON.
		if ours, _ := json.Marshal(run, coding); !sameJSON(ours, theirs) {
			r.problem("%s holds another run than %s says", name, recordName)
		}
	}
	for _, row := range inner.JudgedDifferently[:min(len(inner.JudgedDifferently), maxProblems-len(r.JudgedDifferently))] {
		r.JudgedDifferently = append(r.JudgedDifferently, fmt.Sprintf("run %d: %s", run.ID, row))
	}
	r.More, r.Rejudged, r.OtherDetails = r.More+inner.More, r.Rejudged+inner.Rejudged, r.OtherDetails+inner.OtherDetails
	if run.ID == r.Record.Run.ID {
		r.Headline = inner.Headline
	}
}
