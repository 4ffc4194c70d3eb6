package bundle

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"iter"

	"github.com/ardprobe/ardprobe/internal/ordered"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
	"github.com/ardprobe/ardprobe/results/export"
	"github.com/ardprobe/ardprobe/results/quality"
	"github.com/ardprobe/ardprobe/results/report"
)

// recompute checks that the rows follow from the evidence, and the figures from the rows.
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
	theirs, err := files.open(reportName)
	if err != nil {
		return err
	}
	defer theirs.Close()
	return named(reportName, r.checkFigures(theirs, recomputed))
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
		list.Write(results.AppendListLine(line[:0], row.Domain, row.Rank))
		if line, err = export.AppendJSON(line[:0], &row, run); err != nil {
			return err
		}
		if !rows.Scan() {
			return named(rowsName, cmp.Or(rows.Err(), errors.New("it has fewer rows than the evidence")))
		}
		claimed := &row
		if !sameJSON(rows.Bytes(), line) {
			if claimed, err = r.explainRow(rows.Bytes(), &row, observation); err != nil {
				return fmt.Errorf("%s, line %d: %w", rowsName, ordinal+1, err)
			}
		}
		tally[claimed.Status]++
		if err := aggregator.Add(claimed, func() (*evidence.Observation, error) { return observation, nil }); err != nil {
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
