package results

import (
	"encoding/json"

	"github.com/ardprobe/ardprobe/ard/siblings"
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
func (o *Observation) SiblingTargets() []Target {
	if o.noSite() != NoReason {
		return nil
	}
	targets := make([]Target, len(siblingPaths))
	for i, usual := range siblingPaths {
		targets[i] = Target{Request{URL: "https://" + o.Domain + usual.path}, ClassifySibling(usual.kind)}
	}
	return targets
}

// Sibling is what one of the usual paths gave.
type Sibling struct {
	Kind    siblings.Kind
	URL     string
	Outcome Outcome
	Reason  Reason
	// Lookup is nil if the path was not asked for, and Document unless it is Found or Broken.
	Lookup   *Lookup
	Document *siblings.Document
}

func (j *judge) siblings(lookups map[Request]*Lookup) []Sibling {
	all, noSite := make([]Sibling, len(siblingPaths)), j.noSite()
	for i, usual := range siblingPaths {
		s := Sibling{Kind: usual.kind, URL: "https://" + j.Domain + usual.path}
		v := verdict{outcome: Unknown, reason: Panic}
		switch s.Lookup = lookups[Request{URL: s.URL}]; {
		case j.Tries[0].OptedOut:
			v = verdict{outcome: Skipped, reason: OptedOut}
		case noSite != NoReason:
			v = verdict{outcome: Skipped, reason: noSite}
		case s.Lookup != nil:
			v, s.Document = j.sibling(usual.kind, &s.Lookup.Fetch)
		}
		s.Outcome, s.Reason = v.outcome, v.reason
		all[i] = s
	}
	return all
}

func (j *judge) sibling(expected siblings.Kind, f *Fetch) (verdict, *siblings.Document) {
	if trouble := f.Trouble(); trouble != NoReason {
		return missed(trouble), nil
	}
	kind, body := f.Body.Kind, j.bodies[f.Body.SHA256]
	if body != nil {
		kind, _ = ClassifySibling(expected)(body)
	}
	if kind == KindOther {
		return verdict{outcome: Absent, reason: OtherDocument}, nil
	}
	if !kind.Stored() {
		return notManifest(kind), nil
	}
	doc := siblings.ParseAs(expected, body)
	if !doc.Recognised && kind != KindMalformed {
		return verdict{outcome: Absent, reason: OtherDocument}, nil
	}
	if kind.NeedsControl() {
		if doubt := j.control(f.Control, func(b Body) bool { return b.Kind == kind }); doubt.outcome != Skipped {
			return doubt, nil
		}
	}
	if !json.Valid(trimLead(body)) {
		return verdict{outcome: Broken, reason: Malformed}, doc
	}
	return verdict{outcome: Found}, doc
}

// siblingResults keeps the best outcome among each kind's paths.
func siblingResults(paths []Sibling) (kinds []SiblingResult) {
	for _, s := range paths {
		result := SiblingResult{Kind: string(s.Kind), Outcome: s.Outcome, Reason: s.Reason}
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
