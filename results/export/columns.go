package export

import (
	"slices"
	"strconv"
	"strings"

	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
)

// column is one column of a table whose lines are of type T.
type column[T any] struct {
	name string
	kind kind
	read func(*T) cell
}

type rowColumn = column[results.Row]

type kind uint8

const (
	// ownText is in our own words, and foreignText in a site's or a user's.
	ownText kind = iota
	foreignText
	// prose is foreignText that people read, so CSV keeps its spaces and letters.
	prose
	integer
	boolean
	moment
)

// cell is empty unless filled. Text columns use text, and the others number.
type cell struct {
	text   string
	number int64
	filled bool
}

func text(s string) cell { return cell{text: s, filled: s != ""} }

func number[T ~int | ~int64](n T) cell {
	return cell{number: int64(n), filled: true}
}

func truth(b bool) cell {
	if b {
		return number(1)
	}
	return number(0)
}

func columns(run *results.Run, derived []rowColumn) []rowColumn {
	all := []rowColumn{
		{"domain", foreignText, func(r *results.Row) cell { return text(r.Domain) }},
		{"rank", integer, func(r *results.Row) cell { return cell{number: int64(r.Rank), filled: r.Rank != 0} }},
		{"status", ownText, func(r *results.Row) cell { return text(r.Status.String()) }},
		{"reason", ownText, func(r *results.Row) cell { return text(r.Reason().String()) }},
		{"entries", integer, func(r *results.Row) cell { return number(r.Entries) }},
		{"probed_at", moment, func(r *results.Row) cell { return number(r.ProbedAt) }},
	}
	// The columns of later routes go last, so that none moves for a reader who counts them.
	first := evidence.KnownRoutes(0).Set()
	for route := range first.All() {
		all = append(all, routeColumns(route)...)
	}
	all = append(all,
		rowColumn{"entries_incomplete", boolean, func(r *results.Row) cell { return truth(entriesIncomplete(r)) }},
		sourceColumn("off_site", func(s results.Source) bool { return s.OffSite }),
		sourceColumn("forwarded", func(s results.Source) bool { return s.Forwarded }),
		sourceColumn("plain_http", func(s results.Source) bool { return s.PlainHTTP }),
	)
	for rung := range results.RungCount {
		all = append(all, qualityColumn("ladder_"+rung.String(), ownText, func(q *results.Quality) cell { return text(q.Ladder[rung].String()) }))
	}
	all = append(all,
		qualityColumn("nested_entries", integer, func(q *results.Quality) cell { return number(q.NestedEntries) }),
		qualityColumn("nested_unseen", integer, func(q *results.Quality) cell { return number(q.NestedUnseen) }),
		qualityColumn("findings", ownText, findings),
		rowColumn{"siblings", ownText, siblings},
		rowColumn{"worker", foreignText, func(r *results.Row) cell { return text(r.Worker) }},
		rowColumn{"simulated", boolean, func(*results.Row) cell { return truth(run.Simulated) }},
	)
	if run.Rules >= results.RulesThatFindTheSite {
		// Under the header "host", an export could no longer be read as a list: it would have two columns of names.
		all = append(all, rowColumn{"answering_host", foreignText, func(r *results.Row) cell { return text(r.Host) }})
	}
	all = append(all, derived...)
	for route := range (run.KnownRoutes.Set() &^ first).All() {
		all = append(all, routeColumns(route)...)
	}
	return all
}

func entriesIncomplete(r *results.Row) bool {
	return r.Status == results.StatusServing && len(r.UnseenRoutes()) > 0
}

func routeColumns(route evidence.Route) []rowColumn {
	prefix := route.String() + "_"
	ifFound := func(read func(first results.Source, entries int) cell) func(*results.Row) cell {
		return func(r *results.Row) cell {
			if r.Outcomes[route] != results.Found {
				return cell{}
			}
			return read(r.RouteSource(route))
		}
	}
	return []rowColumn{
		{prefix + "outcome", ownText, func(r *results.Row) cell { return text(r.Outcomes[route].String()) }},
		{prefix + "reason", ownText, func(r *results.Row) cell { return text(r.Reasons[route].String()) }},
		{prefix + "url", foreignText, ifFound(func(s results.Source, _ int) cell { return text(s.URL) })},
		{prefix + "entries", integer, ifFound(func(_ results.Source, entries int) cell { return number(entries) })},
		{prefix + "sha256", ownText, ifFound(func(s results.Source, _ int) cell { return text(s.SHA256.String()) })},
	}
}

func sourceColumn(name string, holds func(results.Source) bool) rowColumn {
	return rowColumn{name, boolean, func(r *results.Row) cell {
		if len(r.Sources) == 0 {
			return cell{}
		}
		return truth(slices.ContainsFunc(r.Sources, holds))
	}}
}

func qualityColumn(name string, kind kind, read func(*results.Quality) cell) rowColumn {
	return rowColumn{name, kind, func(r *results.Row) cell {
		if r.Quality == nil {
			return cell{}
		}
		return read(r.Quality)
	}}
}

func findings(q *results.Quality) cell {
	pairs := make([]string, len(q.Findings))
	for i, finding := range q.Findings {
		pairs[i] = finding.Code + ":" + strconv.Itoa(finding.Count)
	}
	return text(strings.Join(pairs, " "))
}

func siblings(r *results.Row) cell {
	pairs := make([]string, len(r.Siblings))
	for i, sibling := range r.Siblings {
		pairs[i] = sibling.Kind + ":" + sibling.Outcome.String()
	}
	return text(strings.Join(pairs, " "))
}
