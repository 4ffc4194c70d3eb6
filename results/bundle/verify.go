package bundle

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/klauspost/compress/zip"

	"github.com/ardprobe/ardprobe/internal/plain"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
	"github.com/ardprobe/ardprobe/results/quality"
	"github.com/ardprobe/ardprobe/results/report"
)

// Verdict is the result of checking a bundle.
type Verdict string

// The verdicts.
const (
	// Verified says that no byte changed, and that the evidence gives the rows, and the rows the figures.
	Verified Verdict = "verified"
	Changed  Verdict = "changed"
	// OtherRules says that no byte changed, and that other versions judged the run: later ones,
	// or earlier ones that gave some row another status, outcome or count of entries.
	OtherRules Verdict = "other_rules"
)

const maxProblems = 20

// Result is what Verify found.
type Result struct {
	Verdict Verdict `json:"verdict"`
	// SHA256 is that of the whole file.
	SHA256 evidence.Digest `json:"sha256"`
	// Record is nil if it could not be read.
	Record *Record `json:"record,omitempty"`
	// Headline is that of the recomputed report, if there is one.
	Headline string `json:"headline,omitempty"`
	// Problems are the first few, and More counts the rest.
	Problems []string `json:"problems"`
	More     int      `json:"more_problems"`
	// Rejudged counts the rows of older versions that get another status, outcome or count of entries
	// today, and JudgedDifferently describes the first few.
	Rejudged          int      `json:"rows_judged_differently,omitzero"`
	JudgedDifferently []string `json:"judged_differently,omitempty"`
	// OtherDetails counts the rows of older versions that differ in less, such as a reason or a grade.
	OtherDetails int `json:"rows_with_other_details,omitzero"`
	// Growth is recomputed from the evidence of a series.
	Growth *report.Growth `json:"growth,omitzero"`

	see func(*results.Row)
}

func (r *Result) problem(format string, args ...any) {
	if len(r.Problems) == maxProblems {
		r.More++
		return
	}
	r.Problems = append(r.Problems, fmt.Sprintf(format, args...))
}

// ErrNotBundle says that a file is not a bundle, changed or otherwise.
var ErrNotBundle = errors.New("this is no bundle")

// Verify checks every byte of a bundle, judges its evidence again, and compares the rows and the
// figures with the bundle's own. What is wrong with a bundle is in the result, and is no error.
func Verify(ctx context.Context, file io.ReaderAt, size int64) (*Result, error) {
	return verifyWithRows(ctx, file, size, nil)
}

// verifyWithRows calls see, which is set for a run within a series, with each row as judged today.
func verifyWithRows(ctx context.Context, file io.ReaderAt, size int64, see func(*results.Row)) (*Result, error) {
	r := &Result{Verdict: Changed, Problems: []string{}, see: see}
	if err := r.checkSeal(file, size); err != nil {
		return nil, err
	}
	archive, err := zip.NewReader(file, size)
	if err != nil {
		if !looksLikeBundle(file, size) {
			return nil, ErrNotBundle
		}
		r.problem("the archive cannot be opened: %v", err)
		return r, nil
	}
	files := members{}
	for _, member := range archive.File {
		if files[member.Name] != nil {
			r.problem("%s is in the archive twice", member.Name)
		}
		files[member.Name] = member
	}
	if files[recordName] == nil && !looksLikeBundle(file, size) {
		return nil, ErrNotBundle
	}
	if err := r.checkSums(ctx, archive.File, files); err != nil {
		r.problem("%v", err)
	}
	if r.Record, err = readRecord(files); err != nil {
		r.problem("%v", err)
		return r, ctx.Err()
	}
	run, intact := &r.Record.Run, len(r.Problems) == 0
	isSeries := r.Record.Format == SeriesFormat && see == nil
	if intact && r.Record.Format != Format && !isSeries {
		return nil, fmt.Errorf("the bundle has format %d, and this ardprobe reads formats up to %d: use ardprobe %s", r.Record.Format, SeriesFormat, r.Record.WrittenBy)
	}
	newer := run.Rules > results.Rules || run.Versions().Grades > quality.Version || run.KnownRoutes > evidence.RoutesToday
	if isSeries {
		newer, err = r.recomputeSeries(ctx, file, files)
	} else if !newer {
		err = r.recompute(ctx, files)
	}
	if err != nil {
		r.problem("%v", err)
	}
	switch {
	case len(r.Problems) > 0:
	case newer || r.Rejudged > 0:
		r.Verdict = OtherRules
	default:
		r.Verdict = Verified
	}
	return r, ctx.Err()
}

// looksLikeBundle tells a damaged bundle from another file, by its first member's name or its seal.
func looksLikeBundle(file io.ReaderAt, size int64) bool {
	const window = 128
	ends, _ := io.ReadAll(io.MultiReader(io.NewSectionReader(file, 0, window), io.NewSectionReader(file, max(0, size-window), window)))
	return strings.HasPrefix(string(ends), "PK") && strings.Contains(string(ends), recordName) || strings.Contains(string(ends), sealLead)
}

func (r *Result) checkSeal(file io.ReaderAt, size int64) error {
	sum, whole := sha256.New(), io.NewSectionReader(file, 0, size)
	if _, err := io.CopyN(sum, whole, max(0, size-sealSize)); err != nil {
		return err
	}
	want := hex.EncodeToString(sum.Sum(nil))
	seal, err := io.ReadAll(io.TeeReader(whole, sum))
	r.SHA256 = evidence.Digest(sum.Sum(nil))
	if string(seal) != want {
		r.problem("the archive does not match the checksum at its end: it was changed, cut short or packed again")
	}
	return err
}

func (r *Result) checkSums(ctx context.Context, inOrder []*zip.File, files members) error {
	sums, err := files.lines(sumsName)
	if err != nil {
		return err
	}
	defer sums.Close()
	listed := map[string]bool{sumsName: true}
	for ctx.Err() == nil && sums.Scan() {
		want, name, _ := strings.Cut(sums.Text(), "  ")
		if listed[name] {
			return fmt.Errorf("%s names %s twice", sumsName, name)
		}
		sum := sha256.New()
		if err := files.copy(sum, name); err != nil {
			r.problem("%v", err)
		} else if hex.EncodeToString(sum.Sum(nil)) != want {
			r.problem("%s does not match its checksum", name)
		}
		if files[name] != nil {
			listed[name] = true
		}
	}
	for _, member := range inOrder {
		if !listed[member.Name] {
			r.problem("%s has no checksum", member.Name)
		}
	}
	return named(sumsName, sums.Err())
}

func readRecord(files members) (*Record, error) {
	text, err := files.read(recordName)
	if err != nil {
		return nil, err
	}
	record := new(Record)
	if err := decode(text, record); err != nil {
		return nil, named(recordName, err)
	}
	return record, nil
}

// Explain says what the verdict proves, for a terminal.
func (r *Result) Explain() string {
	var lines []string
	say := func(format string, args ...any) { lines = append(lines, plain.Line(fmt.Sprintf(format, args...))) }
	list := func(items []string, more int) {
		for _, item := range items {
			say("  %s", item)
		}
		if more > 0 {
			say("  and %d more", more)
		}
	}
	switch {
	case r.Verdict == Verified:
		say("Verified: every checksum holds, the evidence gives every row, and the rows give the report's figures.")
		say("%s", r.Headline)
		if r.Growth != nil {
			say("The growth over its %d runs follows from their evidence too:", len(r.Growth.Points))
			list(r.Growth.Sentences(), 0)
		}
		if then := r.Record.Run.Versions(); then != quality.Versions() {
			say("Note: the run was judged under %s, and this program has %s. Every status,", then, quality.Versions())
			say("outcome and count of entries is the same. Rows with other reasons, grades or details: %d.", r.OtherDetails)
		}
		say("This proves that the numbers follow from the evidence in the bundle. It does not prove that the")
		say("evidence is what the sites sent, or who made it: compare the SHA-256 with one that its author")
		say("published, and probe again with 'ardprobe reproduce'.")
	case r.Verdict == OtherRules && r.Rejudged > 0:
		say("Judged differently: every checksum holds and the rows give the report's figures, but the run was")
		say("judged under %s, and this program has %s. Rows with another verdict: %d.", r.Record.Run.Versions(), quality.Versions(), r.Rejudged)
		list(r.JudgedDifferently, r.Rejudged-len(r.JudgedDifferently))
	case r.Verdict == OtherRules:
		say("Not recomputed: every checksum holds, but a later ardprobe judged the run, with rules, grades or")
		say("routes that this one lacks. That is no sign of tampering.")
	default:
		say("Failed: the bundle is not as it was written, or its numbers do not follow from its evidence.")
		list(r.Problems, r.More)
	}
	say("SHA-256: %s", r.SHA256)
	return strings.Join(lines, "\n") + "\n"
}
