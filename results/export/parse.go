package export

import (
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
)

// ParsedRow is what was judged in a line that AppendJSON wrote, under any versions.
type ParsedRow struct {
	Status  results.Status `json:"status"`
	Host    string         `json:"host"`
	Entries int            `json:"entries"`
	Routes  map[evidence.Route]struct {
		Outcome results.Outcome `json:"outcome"`
		Reason  evidence.Reason `json:"reason"`
	} `json:"routes"`
	Incomplete bool `json:"entries_incomplete"`
	details
}

// CopyVerdict sets the row's status, host, entries, outcomes, reasons and sources.
func (p *ParsedRow) CopyVerdict(row *results.Row) {
	row.Status, row.Entries, row.Sources, row.PartlySeen = p.Status, p.Entries, p.Sources, nil
	row.Host, row.ListedAlone = p.Host, p.ListedAlone
	for route, verdict := range p.Routes {
		row.Outcomes[route], row.Reasons[route] = verdict.Outcome, verdict.Reason
	}
	// A line does not say which route was seen only in part.
	if p.Incomplete && len(p.Sources) > 0 {
		row.PartlySeen = []evidence.Route{p.Sources[0].Route}
	}
}

// CopyGrades sets the row's quality and siblings.
func (p *ParsedRow) CopyGrades(row *results.Row) {
	row.Quality, row.Siblings = nil, p.Siblings
	if p.Quality != nil {
		row.Quality = &results.Quality{Findings: p.Quality.Findings, NestedEntries: p.Quality.NestedEntries, NestedUnseen: p.Quality.NestedUnseen}
		for rung, grade := range p.Quality.Ladder {
			row.Quality.Ladder[rung] = grade
		}
	}
}
