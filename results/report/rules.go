package report

import (
	"slices"

	"github.com/ardprobe/ardprobe/internal/plain"
	"github.com/ardprobe/ardprobe/results"
)

// ruleTally recounts the rows under other definitions of publishing.
type ruleTally struct {
	any200, ardJSON, published, paths, allRoutes, valid ruleCount
	unvalidated                                         int
}

type ruleCount struct {
	hosts int
	seen  ratio
}

func (c *ruleCount) add(meets bool, seen visibility) {
	if meets {
		c.hosts++
	}
	if seen != unseen {
		c.seen.add(meets)
	}
}

func (t *ruleTally) add(row *results.Row, seen visibility) {
	serving := row.Status == results.StatusServing
	t.any200.add(row.Any200 == results.Found, laxVisibility(row, row.Any200))
	t.published.add(row.Loose == results.Found, laxVisibility(row, row.Loose))
	t.ardJSON.add(row.ListedPaths().ARDJSON == results.Found, visibilityOf(row.ListedPaths().ARDJSON))
	t.paths.add(row.PathsStatus() == results.StatusServing, pathsVisibility(row))
	t.allRoutes.add(serving, seen)

	validity := grade(row, results.RungValid)
	switch {
	case serving && validity == results.NotMeasured && slices.ContainsFunc(row.Sources, isDocument):
		t.unvalidated++
	case validity == results.Unverifiable:
		seen = unseen
	}
	t.valid.add(validity == results.Passed, seen)
}

func (t *ruleTally) figures(method results.Method) []Rule {
	var strict, allRoutes, validation string
	if !method.Supports(results.WellKnown) {
		strict = "the method " + method.String() + " makes no check for catch-all servers"
	}
	if !method.Supports(results.Full) {
		allRoutes = "the method " + method.String() + " tries only the two well-known paths"
	}
	if t.unvalidated > 0 {
		validation = "the documents of " + plain.Count(t.unvalidated, "publisher") + " were not validated"
	}
	return []Rule{
		t.any200.rule("any_200", "Any 200 at a well-known path", ""),
		t.published.rule("published_2026_09_04", "The 2026-09-04 rule: any entries array", ""),
		t.ardJSON.rule("ard_json_alone", "A manifest at ard.json, ignoring other routes", strict),
		t.paths.rule("well_known", "A manifest at either well-known path", strict),
		t.allRoutes.rule("all_routes", "A manifest by any route", allRoutes),
		t.valid.rule("valid_only", "Valid manifests only", validation),
	}
}

func (c *ruleCount) rule(name, description, lacks string) Rule {
	rule := Rule{Name: name, Description: description, Lacks: lacks}
	if lacks == "" {
		rule.Count = &RuleCount{Hosts: c.hosts, Share: c.seen.share()}
	}
	return rule
}
