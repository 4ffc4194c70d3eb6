package export

import (
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
	"github.com/ardprobe/ardprobe/results/report"
)

// derivedColumns hold what a report's figures need beyond the verdict. A bundle's rows lack them, since
// its report is recomputed from the evidence. guessedFor is that of the row being written.
func derivedColumns(run *results.Run, publishers []report.Publisher, guessedFor *string) []column[results.Row] {
	byOrdinal := make(map[uint32]*report.Publisher, len(publishers))
	for i := range publishers {
		byOrdinal[publishers[i].Ordinal] = &publishers[i]
	}
	ifPublisher := func(read func(*report.Publisher) string) func(*results.Row) cell {
		return func(r *results.Row) cell {
			if r.Status != results.StatusServing || byOrdinal[r.Ordinal] == nil {
				return cell{}
			}
			return text(read(byOrdinal[r.Ordinal]))
		}
	}
	return []column[results.Row]{
		{"seen_in_full", boolean, func(r *results.Row) cell { return truth(report.SeenInFull(r, run.Settings.Method)) }},
		{"origin", ownText, ifPublisher(func(p *report.Publisher) string { return string(p.Origin) })},
		{"owner", prose, ifPublisher(func(p *report.Publisher) string { return p.Owner })},
		{"registrable_domain", foreignText, ifPublisher(func(p *report.Publisher) string { return evidence.RegistrableDomain(p.Domain) })},
		{"link_relation", ownText, ifPublisher(linkRelation)},
		{"listed_ard_json", ownText, func(r *results.Row) cell { return text(r.ListedPaths().ARDJSON.String()) }},
		{"listed_ai_catalog_json", ownText, func(r *results.Row) cell { return text(r.ListedPaths().AICatalogJSON.String()) }},
		{"any_200", ownText, func(r *results.Row) cell { return text(r.Any200.String()) }},
		{"published_2026_09_04", ownText, func(r *results.Row) cell { return text(r.Loose.String()) }},
		{"guessed_for", foreignText, func(*results.Row) cell { return text(*guessedFor) }},
	}
}

// linkRelation covers all of a publisher's links.
func linkRelation(p *report.Publisher) (relation string) {
	for _, source := range p.Sources {
		switch {
		case source.Route != evidence.Link:
		case relation == "":
			relation = source.Relation
		case relation != source.Relation:
			relation = evidence.RelBoth
		}
	}
	return relation
}
