package check

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
)

// addDraftClient warns if a client that follows ARD's IETF draft finds none of the manifests. It reads the draft
// as the counting rule ietf-client does: the listed name alone, over HTTPS, with one redirect at most.
func (r *Report) addDraftClient(o *evidence.Observation, row *results.Row) {
	if len(r.Manifests) == 0 {
		return
	}
	var why string
	for route := range evidence.RouteCount {
		if route == evidence.AICatalogJSON || route == evidence.JSONLD || route == evidence.Agentmap {
			continue
		}
		if row.Outcomes[route] == results.Unknown {
			return
		}
		for try := range o.TriesAt(evidence.Listed) {
			for _, way := range draftWays(route, try.Look(route)) {
				sum := way[len(way)-1].Body.SHA256
				if !slices.ContainsFunc(row.Sources, func(s results.Source) bool { return s.Route == route && s.SHA256 == sum && !s.OtherHost }) {
					continue
				}
				obstacle := r.draftObstacle(way)
				if obstacle == "" {
					return
				}
				why = cmp.Or(why, obstacle)
			}
		}
	}
	switch wellKnown := o.URL(evidence.Listed, evidence.ARDPath); {
	case why != "":
	case !slices.ContainsFunc(row.Sources, func(s results.Source) bool { return !s.OtherHost }):
		why = fmt.Sprintf("it does not try %s; redirect %s to the manifest", cmp.Or(row.Host, "other hosts"), wellKnown)
	case row.Outcomes[evidence.AICatalogJSON] == results.Found:
		why = "it does not ask for the old path, ai-catalog.json; serve the manifest at " + wellKnown + " too"
	default:
		why = "it reads none of the routes that lead there; serve the manifest at " + wellKnown + " too"
	}
	r.warnf("ietf-client", r.target.String(), "a client that follows the IETF draft misses the manifest, since %s", why)
}

// draftWays returns the requests that such a client would make on a route, each list ending at a manifest's URL.
func draftWays(route evidence.Route, look evidence.Look) (ways [][]*evidence.Fetch) {
	if look.Document != nil {
		ways = append(ways, []*evidence.Fetch{look.Document})
	}
	for _, p := range look.Pointers {
		if p.Relation != evidence.RelAICatalog {
			ways = append(ways, []*evidence.Fetch{p.Within(look.Carrier), &p.Fetch})
		}
	}
	for _, name := range look.Names {
		for _, p := range name.Pointers {
			if route != evidence.DNS || name.Label == evidence.LabelIndex && p.Via == "SVCB" {
				ways = append(ways, []*evidence.Fetch{&p.Fetch})
			}
		}
	}
	return ways
}

// draftObstacle returns what stops such a client on its way, or "" if nothing does.
func (r *Report) draftObstacle(way []*evidence.Fetch) string {
	for _, f := range way {
		switch redirects := len(f.Hops) - 1; {
		case redirects > 1:
			return fmt.Sprintf("it follows one redirect, and %s takes %d; redirect straight to %s", f.URL(), redirects, f.Last().URL)
		case f.PlainHTTP() && !r.target.onDevServer(f.URL()):
			return "it never uses plain HTTP; use https:// throughout"
		}
	}
	return ""
}
