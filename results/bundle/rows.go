package bundle

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
	"github.com/ardprobe/ardprobe/results/export"
	"github.com/ardprobe/ardprobe/results/quality"
)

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
		then = judgedThen(&claimed, *today, run)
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

// judgedThen takes from the claimed row only what its older versions may have judged differently.
func judgedThen(claimed *export.ParsedRow, row results.Row, run *results.Run) *results.Row {
	if claimed.CopyGrades(&row); run.Rules == results.Rules {
		return &row
	}
	if claimed.CopyVerdict(&row); run.Settings.Method == results.Published {
		row.Loose = max(row.Outcomes[evidence.ARDJSON], row.Outcomes[evidence.AICatalogJSON])
	}
	return &row
}

// verdictOf describes the status, the outcomes and the counts of entries.
func verdictOf(row *results.Row, run *results.Run) string {
	text := fmt.Sprintf("%s (entries %d", row.Status, row.Entries)
	for route := range run.Routes().All() {
		if _, entries := row.RouteSource(route); row.Outcomes[route] == results.Found {
			text += fmt.Sprintf(", %s found %d", route, entries)
		} else if row.Outcomes[route] != results.Absent {
			text += fmt.Sprintf(", %s %s", route, row.Outcomes[route])
		}
	}
	return text + ")"
}

// observed reports whether the evidence holds the source's body, and a request that ended at its URL.
func observed(o *evidence.Observation, source results.Source) bool {
	for i := range o.Tries {
		for _, f := range o.Tries[i].Fetches() {
			// A row spells bytes that are not UTF-8 as U+FFFD, as this conversion does.
			if string([]rune(f.Last().URL)) == source.URL {
				return slices.Contains(slices.Collect(o.Digests()), source.SHA256)
			}
		}
	}
	return false
}
