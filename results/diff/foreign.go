package diff

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
	"github.com/ardprobe/ardprobe/results/report"
)

// probeMethod is how the file of agenticresources.dev states its method.
const probeMethod = "For each domain, GET https://{domain}/.well-known/ard.json and https://{domain}/.well-known/ai-catalog.json " +
	"with a 12s timeout, following redirects. A path counts as serving when it returns 200 and the body parses as JSON " +
	"containing an ARD manifest (an `entries` array), an array of entries, or a single entry object."

// readMethod works out what a file that is not ours is known to have asked: the paths at which it found
// something, and the path that its method names if that names only one. Prose that names both may be
// saying that it left one out.
func (f *File) readMethod() {
	r := &f.report
	if f.Run() != nil || f.statesMethod || strings.HasPrefix(r.Method, probeMethod) {
		return
	}
	ard, catalog := strings.Contains(r.Method, "ard.json"), strings.Contains(r.Method, "ai-catalog.json")
	ard, catalog = ard && !catalog, catalog && !ard
	for _, serving := range r.Serving {
		ard, catalog = ard || serving.ARDJSON, catalog || serving.AICatalogJSON
	}
	var asked []string
	for route, known := range []bool{evidence.ARDJSON: ard, evidence.AICatalogJSON: catalog} {
		route := evidence.Route(route)
		if known {
			asked = append(asked, route.Label())
		} else {
			f.unasked = f.unasked.With(route)
		}
	}
	f.caution = f.name + " states no method that ardprobe knows, so a difference may be one of method."
	switch len(asked) {
	case 0:
		f.caution += " It shows no path that it asked, so nothing found now is called new."
	case 1:
		f.caution += fmt.Sprintf(" It is known to have asked only %s, so nothing found elsewhere is called new.", asked[0])
	}
}

// CountedAs states the rule by which a file that is not ours was counted.
func (f *File) CountedAs(rule *report.CountingRule) error {
	if f.Run() != nil || f.builtIn {
		return fmt.Errorf("%s states its own method, so it takes no rule", f.name)
	}
	if rule.Method() == results.Full {
		return fmt.Errorf("%s names domains by the two well-known paths, so its rule needs host: listed, and no other paths", f.name)
	}
	f.rule, f.unasked, f.report.CountedAs = rule, 0, rule.Method()
	for route := range results.WellKnown.Routes().All() {
		if !slices.Contains(rule.Paths, route) {
			f.unasked = f.unasked.With(route)
		}
	}
	f.caution = fmt.Sprintf("%s is taken to count by the rule %s.", f.name, rule.Name)
	return nil
}

// Rule returns the rule by which to count beside the file, or nil if its method says all.
func (f *File) Rule() *report.CountingRule {
	asked := slices.Collect((results.WellKnown.Routes() &^ f.unasked).All())
	if f.rule != nil || len(asked) != 1 {
		return f.rule
	}
	return &report.CountingRule{Name: f.name, Description: "only " + asked[0].Label(), Choices: report.Choices{
		Host: report.HostListed, Paths: asked, Body: report.BodyEntriesOrEntry, Denominator: report.OfList,
	}}
}

// AddRule adds our count by the rule of the published one. A domain is then new only if it
// meets that rule, and gone only if it does not.
func (r *Repeat) AddRule(counted *report.RuleResult) {
	r.ByRule = counted
	if counted.Result == nil {
		return
	}
	meets := map[string]bool{}
	for _, domain := range counted.Result.Domains {
		meets[domain] = true
	}
	r.Changes = slices.DeleteFunc(r.Changes, func(c Change) bool {
		ofMethod := c.Kind == Adopted && !meets[c.Domain] || c.Kind == Dropped && meets[c.Domain]
		if ofMethod {
			if r.Totals[c.Kind]--; r.Totals[c.Kind] == 0 {
				delete(r.Totals, c.Kind)
			}
		}
		return ofMethod
	})
}

// TotalsOnly is the error of ReadReport for a count that names no domain.
type TotalsOnly struct {
	// Rule holds the totals, and no choice, since the file states none.
	Rule report.CountingRule
}

func (t *TotalsOnly) Error() string {
	return fmt.Sprintf("its totals count %d domains, and it names 0", t.Rule.Published[0].Domains)
}
