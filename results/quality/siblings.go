package quality

import (
	json "github.com/go-json-experiment/json/v1"

	"github.com/ardprobe/ardprobe/ard/siblings"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
)

var siblingPaths = []struct {
	kind siblings.Kind
	path string
}{
	{siblings.A2A, "/.well-known/agent-card.json"},
	{siblings.A2A, "/.well-known/agent.json"},
	{siblings.MCP, "/.well-known/mcp/server-card.json"},
	{siblings.MCP, "/.well-known/mcp/server-cards.json"},
	{siblings.MCP, "/.well-known/mcp.json"},
	{siblings.X402, "/.well-known/x402"},
	{siblings.OpenAPI, "/openapi.json"},
	{siblings.ERC8004, "/.well-known/agent-registration.json"},
}

// SiblingTargets returns the usual paths of the sibling documents, unless there is no site to ask.
func SiblingTargets(o *evidence.Observation, method results.Method) []Target {
	site := results.FindSite(o, method)
	if site.Missing != evidence.NoReason {
		return nil
	}
	targets := make([]Target, len(siblingPaths))
	for i, usual := range siblingPaths {
		targets[i] = Target{evidence.Request{URL: o.URL(site.Origins[0], usual.path)}, evidence.ClassifySibling(usual.kind)}
	}
	return targets
}

// Sibling is what one of the usual paths gave.
type Sibling struct {
	Kind    siblings.Kind
	URL     string
	Outcome results.Outcome
	Reason  evidence.Reason
	// Lookup is nil if the path was not asked for, and Document unless it is Found or Broken.
	Lookup   *evidence.Lookup
	Document *siblings.Document
}

func (g *grader) siblings(lookups map[evidence.Request]*evidence.Lookup) []Sibling {
	all, site := make([]Sibling, len(siblingPaths)), results.FindSite(g.Observation, g.method)
	for i, usual := range siblingPaths {
		s := Sibling{Kind: usual.kind, URL: g.URL(site.Origins[0], usual.path)}
		v := results.Verdict{Outcome: results.Unknown, Reason: evidence.Panic}
		switch s.Lookup = lookups[evidence.Request{URL: s.URL}]; {
		case g.Tries[0].OptedOut:
			v = results.Verdict{Outcome: results.Skipped, Reason: evidence.OptedOut}
		case site.Missing != evidence.NoReason:
			v = results.Verdict{Outcome: results.Skipped, Reason: site.Missing}
		case s.Lookup != nil:
			v, s.Document = g.sibling(usual.kind, &s.Lookup.Fetch)
		}
		s.Outcome, s.Reason = v.Outcome, v.Reason
		all[i] = s
	}
	return all
}

func (g *grader) sibling(expected siblings.Kind, f *evidence.Fetch) (results.Verdict, *siblings.Document) {
	if trouble := f.Trouble(); trouble != evidence.NoReason {
		return results.VerdictOnFailure(trouble), nil
	}
	kind, body := f.Body.Kind, g.bodies[f.Body.SHA256]
	if body != nil {
		kind, _ = evidence.ClassifySibling(expected)(body)
	}
	if kind == evidence.KindOther {
		return results.Verdict{Outcome: results.Absent, Reason: evidence.OtherDocument}, nil
	}
	if !kind.Stored() {
		return results.VerdictOnKind(kind), nil
	}
	doc := siblings.ParseAs(expected, body)
	if !doc.Recognised && kind != evidence.KindMalformed {
		return results.Verdict{Outcome: results.Absent, Reason: evidence.OtherDocument}, nil
	}
	if kind.NeedsControl() {
		if doubt := results.VerdictOnControl(f.Control, func(b evidence.Body) bool { return b.Kind == kind }); doubt.Outcome != results.Skipped {
			return doubt, nil
		}
	}
	if !json.Valid(evidence.TrimLead(body)) {
		return results.Verdict{Outcome: results.Broken, Reason: evidence.Malformed}, doc
	}
	return results.Verdict{Outcome: results.Found}, doc
}

// siblingResults keeps the best outcome among each kind's paths.
func siblingResults(paths []Sibling) (kinds []results.SiblingResult) {
	for _, s := range paths {
		result := results.SiblingResult{Kind: string(s.Kind), Outcome: s.Outcome, Reason: s.Reason}
		if s.Document != nil {
			result.URL = s.Lookup.Fetch.Last().URL
		}
		if last := len(kinds) - 1; last < 0 || kinds[last].Kind != result.Kind {
			kinds = append(kinds, result)
		} else if result.Outcome > kinds[last].Outcome {
			kinds[last] = result
		}
	}
	return kinds
}
