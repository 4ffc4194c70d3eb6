package bundle

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ardprobe/ardprobe/internal/ordered"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
	"github.com/ardprobe/ardprobe/results/export"
	"github.com/ardprobe/ardprobe/results/quality"
	"github.com/ardprobe/ardprobe/results/report"
)

// recompute checks that the rows follow from the evidence, and the figures from the rows.
func (r *Result) recompute(ctx context.Context, files members) error {
	aggregator := newAggregator(r.Record, files.bodies)
	for i, part := range append(slices.Clone(r.Record.Waves), r.Record.Run) {
		if part.Wave != (i+1)%(len(r.Record.Waves)+1) {
			return fmt.Errorf("%s has its waves out of order", recordName)
		}
		if err := r.judgeAll(ctx, files, &part, aggregator); err != nil {
			return err
		}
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

func (r *Result) judgeAll(ctx context.Context, files members, run *results.Run, aggregator *report.Aggregator) error {
	evidenceName, rowsName := memberOf(run, evidenceName), memberOf(run, rowsName)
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

	list := sha256.New()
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
		switch {
		case (row.Lead == nil) != (run.Wave == 0), row.Lead != nil && row.Lead.Target != row.Domain:
			return fmt.Errorf("%s, line %d: its lead is missing, or out of place", evidenceName, ordinal+1)
		case row.Lead != nil:
			list.Write(results.AppendLeadLine(line[:0], row.Lead))
		default:
			list.Write(results.AppendListLine(line[:0], row.Domain, row.Rank))
			if r.see != nil {
				r.see(&row)
			}
		}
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
			chunk = append(chunk, j)
			if j.err != nil {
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
	for f := range e.Fetches() {
		if len(f.Hops) == 0 {
			return results.Row{}, errors.New("a request has no URL")
		}
	}
	bodies, err := files.bodies(e.Digests())
	if err != nil {
		return results.Row{}, err
	}
	row, err := quality.GradedRow(e.Observation, method, bodies)
	row.Rank, row.Lead = e.Rank, e.Lead
	return row, err
}

// explainRow is for a line of rows.jsonl that is not what its evidence gives today. It tells a
// change of versions from a change of the row, and returns the row that the figures must follow from.
func (r *Result) explainRow(line []byte, today *results.Row, o *evidence.Observation) (*results.Row, error) {
	run, then := &r.Record.Run, today
	older := run.Versions() != quality.Versions()
	if older {
		var claimed export.ParsedRow
		if err := decode(line, &claimed); err != nil {
			return nil, err
		}
		then = rowUnderOlderVersions(&claimed, *today, run)
	}
	expected, err := export.AppendJSON(nil, then, run)
	if err != nil {
		return nil, err
	}
	problems := len(r.Problems) + r.More
	differs := func(difference string) { r.problem("the row of %s %s", today.Domain, difference) }
	if err := (comparison{jsontext.NewDecoder(bytes.NewReader(line), coding), differs}).value(expected); err != nil {
		return nil, err
	}
	switch {
	case len(r.Problems)+r.More > problems:
	case !older:
		differs("has other members than the evidence gives")
	case slices.ContainsFunc(then.Sources, func(s results.Source) bool { return !observed(o, s) }):
		differs("names a document that the evidence does not hold")
	case verdictOf(then, run) != verdictOf(today, run):
		if r.Rejudged++; r.Rejudged <= maxProblems {
			r.JudgedDifferently = append(r.JudgedDifferently, fmt.Sprintf("%s was %s, and is now %s", today.Domain, verdictOf(then, run), verdictOf(today, run)))
		}
	default:
		r.OtherDetails++
	}
	return then, nil
}

// rowUnderOlderVersions takes from the claimed row only what its older versions may have judged differently.
func rowUnderOlderVersions(claimed *export.ParsedRow, row results.Row, run *results.Run) *results.Row {
	claimed.CopyGrades(&row)
	if run.Rules == results.Rules {
		return &row
	}
	claimed.CopyVerdict(&row)
	if run.Settings.Method == results.Published {
		row.Loose = max(row.Outcomes[evidence.ARDJSON], row.Outcomes[evidence.AICatalogJSON])
	}
	return &row
}

// verdictOf describes the status, the outcomes and the counts of entries.
func verdictOf(row *results.Row, run *results.Run) string {
	text := fmt.Sprintf("%s (entries %d", row.Status, row.Entries)
	for route := range run.Routes().All() {
		if row.Outcomes[route] == results.Found {
			_, entries := row.RouteSource(route)
			text += fmt.Sprintf(", %s found %d", route, entries)
		} else if row.Outcomes[route] != results.Absent {
			text += fmt.Sprintf(", %s %s", route, row.Outcomes[route])
		}
	}
	return text + ")"
}

// observed reports whether the evidence holds the source's body, and a request that ended at its URL.
func observed(o *evidence.Observation, source results.Source) bool {
	for f := range o.Fetches() {
		// A row spells bytes that are not UTF-8 as U+FFFD, as this conversion does.
		if string([]rune(f.Last().URL)) == source.URL {
			return slices.Contains(slices.Collect(o.Digests()), source.SHA256)
		}
	}
	return false
}
