package report

import "github.com/ardprobe/ardprobe/results"

// qualityTally counts grades, findings and sibling documents.
type qualityTally struct {
	grades    [results.RungCount][results.GradeCount]int
	validated int
	findings  table[string, findingCount]
	siblings  table[string, siblingCount]
}

type findingCount struct{ publishers, occurrences int }

type siblingCount struct{ all, publishers ratio }

func grade(row *results.Row, rung results.Rung) results.Grade {
	if row.Quality == nil {
		return results.NotMeasured
	}
	return row.Quality.Ladder[rung]
}

func (t *qualityTally) add(row *results.Row) {
	serving := row.Status == results.StatusServing
	for _, sibling := range row.Siblings {
		count := t.siblings.at(sibling.Kind)
		count.all.see(visibilityOf(sibling.Outcome))
		if serving {
			count.publishers.see(visibilityOf(sibling.Outcome))
		}
	}
	if !serving {
		return
	}
	for rung := range results.RungCount {
		t.grades[rung][grade(row, rung)]++
	}
	if grade(row, results.RungValid) == results.NotMeasured {
		return
	}
	t.validated++
	for _, finding := range row.Quality.Findings {
		count := t.findings.at(finding.Code)
		count.publishers++
		count.occurrences += finding.Count
	}
}

func (t *qualityTally) fill(r *Report) {
	q := &r.Quality
	for rung := range results.RungCount {
		n := t.grades[rung]
		q.Ladder = append(q.Ladder, RungFigures{
			Rung: rung, Passed: n[results.Passed], Failed: n[results.Failed],
			Unverifiable: n[results.Unverifiable], NotMeasured: n[results.NotMeasured],
			Share: newShare(n[results.Passed], n[results.Passed]+n[results.Failed]),
		})
	}
	q.Validated = t.validated
	for code, count := range t.findings.sorted() {
		q.Findings = append(q.Findings, Finding{code, count.occurrences, newShare(count.publishers, t.validated)})
	}
	largestFirst(q.Findings, func(f Finding) int { return f.Publishers.Count })
	for kind, count := range t.siblings.sorted() {
		r.Siblings = append(r.Siblings, Sibling{kind, count.all.share(), count.publishers.share()})
	}
}
