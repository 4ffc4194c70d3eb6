package bundle

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"iter"
	"math"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ardprobe/ardprobe/internal/ordered"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
	"github.com/ardprobe/ardprobe/results/export"
	"github.com/ardprobe/ardprobe/results/quality"
	"github.com/ardprobe/ardprobe/results/report"
)

// recompute judges the evidence, and compares what follows from it with what the bundle says.
func (r *Result) recompute(ctx context.Context, files members) error {
	run := &r.Record.Run
	aggregator := report.NewAggregator(*run, run.Settings.Method, files.bodies)
	if err := r.judgeAll(ctx, files, aggregator); err != nil {
		return err
	}
	recomputed, err := aggregator.Report()
	if err != nil {
		return err
	}
	r.Headline = recomputed.Headline
	var ours bytes.Buffer
	if err := report.WriteJSON(&ours, recomputed); err != nil {
		return err
	}
	theirs, err := files.open(reportName)
	if err != nil {
		return err
	}
	defer theirs.Close()
	return named(reportName, r.compare(reportName, theirs, &ours))
}

func (r *Result) judgeAll(ctx context.Context, files members, aggregator *report.Aggregator) error {
	observations, err := files.lines(evidenceName)
	if err != nil {
		return err
	}
	defer observations.Close()
	rows, err := files.lines(rowsName)
	if err != nil {
		return err
	}
	defer rows.Close()

	run, list := &r.Record.Run, sha256.New()
	var tally results.Tally
	var line []byte
	for j, err := range judgeLines(ctx, observations, run.Settings.Method, files) {
		if err != nil {
			return named(evidenceName, err)
		}
		row, observation, ordinal := j.row, j.observation, uint32(tally.Total())
		if j.err != nil {
			return fmt.Errorf("%s, line %d: %w", evidenceName, ordinal+1, j.err)
		}
		row.Ordinal = ordinal
		tally[row.Status]++
		list.Write(results.AppendListLine(line[:0], row.Domain, row.Rank))
		if line, err = export.AppendJSON(line[:0], &row, run.Simulated); err != nil {
			return err
		}
		if !rows.Scan() {
			return named(rowsName, cmp.Or(rows.Err(), errors.New("it has fewer rows than the evidence")))
		}
		if !bytes.Equal(rows.Bytes(), line) {
			err = named(rowsName, r.compare("the row of "+row.Domain, bytes.NewReader(rows.Bytes()), bytes.NewReader(line)))
		}
		if err := cmp.Or(err, aggregator.Add(&row, func() (*evidence.Observation, error) { return observation, nil })); err != nil {
			return err
		}
	}
	if rows.Scan() {
		r.problem("%s has more rows than the evidence", rowsName)
	}
	if tally.Total() != run.List.Size || evidence.Digest(list.Sum(nil)) != run.List.SHA256 {
		r.problem("the evidence covers %d domains, which are not the run's list of %d", tally.Total(), run.List.Size)
	}
	if tally != run.Statuses {
		r.problem("%s counts the statuses as %v, and the evidence gives %v", recordName, run.Statuses, tally)
	}
	return nil
}

// judged is what one line of evidence gave.
type judged struct {
	observation *evidence.Observation
	row         results.Row
	err         error
}

// judgeLines judges the evidence on all cores, and yields it in order.
func judgeLines(ctx context.Context, observations *lineReader, method results.Method, files members) iter.Seq2[*judged, error] {
	return ordered.Each(ordered.Map(observations.chunks(ctx), func(lines []byte) (chunk []judged, _ error) {
		for line := range bytes.Lines(lines) {
			j := judged{observation: new(evidence.Observation)}
			j.row, j.err = judge(line[:len(line)-1], j.observation, method, files)
			if chunk = append(chunk, j); j.err != nil {
				break
			}
		}
		return chunk, nil
	}))
}

// judge reads a line of evidence into o.
func judge(line []byte, o *evidence.Observation, method results.Method, files members) (results.Row, error) {
	e := evidenceLine{Observation: o}
	if err := decode(line, &e); err != nil {
		return results.Row{}, err
	}
	for i := range e.Tries {
		for _, f := range e.Tries[i].Fetches() {
			if len(f.Hops) == 0 {
				return results.Row{}, errors.New("a request has no URL")
			}
		}
	}
	bodies, err := files.bodies(e.Digests())
	if err != nil {
		return results.Row{}, err
	}
	row, err := quality.GradedRow(e.Observation, method, bodies)
	row.Rank = e.Rank
	return row, err
}

// compare names each value in which two JSON texts differ, until they differ in shape.
func (r *Result) compare(what string, claimed, recomputed io.Reader) error {
	theirs, ours := jsontext.NewDecoder(claimed), jsontext.NewDecoder(recomputed)
	for {
		want, err := ours.ReadToken()
		got, theirErr := theirs.ReadToken()
		switch {
		case errors.Is(err, io.EOF) && theirErr == nil:
			return errors.New("something follows its end")
		case errors.Is(err, io.EOF) && errors.Is(theirErr, io.EOF):
			return nil
		case err != nil || theirErr != nil:
			return cmp.Or(theirErr, err)
		case sameToken(got, want):
			continue
		}
		r.problem("%s has %.200s at %s, and the evidence gives %.200s", what, got, ours.StackPointer(), want)
		if ours.StackPointer() != theirs.StackPointer() || ours.StackDepth() != theirs.StackDepth() {
			return nil
		}
	}
}

// rounding allows for processors that round an interval's last digit in different ways.
const rounding = 1e-12

func sameToken(a, b jsontext.Token) bool {
	if a.Kind() == '0' && b.Kind() == '0' {
		x, _ := strconv.ParseFloat(a.String(), 64)
		y, _ := strconv.ParseFloat(b.String(), 64)
		return math.Abs(x-y) <= rounding
	}
	return a.Kind() == b.Kind() && a.String() == b.String()
}
