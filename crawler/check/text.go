package check

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/ardprobe/ardprobe/ard"
	"github.com/ardprobe/ardprobe/ard/siblings"
	"github.com/ardprobe/ardprobe/crawler/inspect"
	"github.com/ardprobe/ardprobe/internal/plain"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
	"github.com/ardprobe/ardprobe/results/explain"
	"github.com/ardprobe/ardprobe/results/quality"
)

// WriteText writes the report for a terminal. It shows a few of each kind of thing, and JSON has all.
func (r *Report) WriteText(w io.Writer) error {
	var out terminal
	out.line(0, "%s %s: %s.", r.target, r.headline(), r.summary())
	if r.target.Named() && len(r.Manifests) > 0 && !strings.HasPrefix(r.Manifests[0].URL, r.target.Base+"/") {
		out.line(0, "But it leads elsewhere, so what was checked is %s.", r.Manifests[0].URL)
	}
	for _, n := range r.Elsewhere {
		if n.Status == results.StatusServing {
			out.line(0, "But %s is serving %s; see 'ardprobe check %[1]s'.", n.Domain, entries(n.Entries))
		}
	}
	r.writeFirst(&out)
	r.writeRoutes(&out)
	r.writeManifests(&out)
	r.writeArtifacts(&out)
	r.writeTrust(&out)
	r.writeSiblings(&out)
	r.writeElsewhere(&out)
	r.writeProblems(&out)
	r.Asked.write(&out)
	_, err := out.WriteTo(w)
	return err
}

func (r *Report) headline() string {
	switch {
	case r.Status == results.StatusUnknown && r.target.Manifest != "":
		return "could not be read"
	case r.Status == results.StatusUnknown:
		return "could not be seen whole, so it may or may not publish"
	case r.Status == results.StatusNoSite && r.target.Named():
		return "has no server"
	case r.Status == results.StatusNoSite:
		return "has no site"
	case r.Status != results.StatusServing && slices.ContainsFunc(slices.Collect(maps.Values(r.Routes)), func(route Route) bool { return route.Outcome == results.Broken }):
		return "tries to publish a manifest, but that does not work"
	case r.Status != results.StatusServing:
		return "is not serving a manifest"
	case len(r.Manifests) == 0:
		return "is serving a registry, and no manifest"
	case r.NestedEntries > 0:
		return fmt.Sprintf("is serving %s, and %d more in nested catalogs", entries(r.Entries), r.NestedEntries)
	default:
		return "is serving " + entries(r.Entries)
	}
}

func (r *Report) writeRoutes(out *terminal) {
	if r.target.Manifest != "" {
		out.section("Request")
		for _, step := range r.Routes[evidence.ARDJSON].Steps {
			out.line(1, "%s", step)
		}
		return
	}
	origin := r.target.origin()
	out.section("Routes, at " + origin)
	for route := range r.target.Routes().All() {
		view := r.Routes[route]
		lines := slices.Clone(view.Steps)
		if len(lines) == 0 {
			lines = []string{explain.Reason(view.Reason)}
		}
		name, outcome := route.Label(), view.Outcome.String()
		for _, line := range lines {
			out.labelled(1, fmt.Sprintf("%-15s  %-7s  ", name, outcome), strings.ReplaceAll(" "+line, " "+origin+"/", " /")[1:])
			name, outcome = "", ""
		}
	}
}

func (r *Report) writeManifests(out *terminal) {
	if len(r.Manifests) == 0 {
		return
	}
	out.section("Manifests")
	outermost := 0
	for _, m := range r.Manifests {
		var names []string
		for _, route := range m.Routes {
			names = append(names, route.Label())
		}
		how := ", nested"
		if m.Depth == 0 && r.target.Manifest != "" {
			how = ""
		} else if m.Depth == 0 {
			how, outermost = ", by "+strings.Join(names, ", "), outermost+1
		}
		out.line(1, "%s", m.URL)
		out.line(2, "%s%s", entries(m.Entries), how)
		out.line(2, "ARD spec: %s, conformance tool: %s, AI Catalog: %s", m.Verdicts.Spec, m.Verdicts.Tool, m.Verdicts.AICatalog)
	}
	switch {
	case r.SameEntries == nil:
	case outermost == 1:
		out.line(1, "The routes serve the same document.")
	case *r.SameEntries:
		out.line(1, "The routes list the same entries, in documents that differ.")
	default:
		out.line(1, "The routes list different entries.")
	}

	out.section("Adoption ladder")
	for rung := range results.RungCount {
		if rung == results.RungOwnDomain && r.target.Named() {
			continue
		}
		answer := answers[r.Ladder[rung]]
		if rung == results.RungSignature && answer == answers[results.Failed] {
			answer += " (signing is optional)"
		}
		out.labelled(1, fmt.Sprintf("%-25s  ", strings.ToLower(explain.Rung(rung))), answer)
	}
}

var answers = [results.GradeCount]string{"-", "yes", "no", "cannot tell"}

func (r *Report) writeArtifacts(out *terminal) {
	if len(r.Artifacts) == 0 {
		return
	}
	var grades [results.GradeCount]int
	var open []string
	digests, matching, unasked := 0, 0, 0
	for _, a := range r.Artifacts {
		grades[a.Grade]++
		if a.Digest != "" && a.Digest != ard.DigestAbsent {
			digests++
		}
		switch {
		case a.Digest == ard.DigestMatch:
			matching++
		case a.Reason == evidence.TooManyPointers:
			unasked++
		case a.Grade == results.Unverifiable && a.Reason == evidence.NoReason:
			open = append(open, cmp.Or(a.URL, a.Identifier)+" -> there, but its digest cannot be checked")
		case a.Grade == results.Unverifiable:
			open = append(open, a.URL+" -> "+explain.Reason(a.Reason))
		}
	}
	out.section("Artifacts")
	out.line(1, "Of %d: %d as promised, %d missing or wrong, %d that could not be verified.",
		len(r.Artifacts), grades[results.Passed], grades[results.Failed], grades[results.Unverifiable])
	if digests > 0 {
		out.line(1, "Digests that match: %d of %d.", matching, digests)
	}
	if unasked > 0 {
		out.line(1, "Not asked for: %d, past the limit of %d requests a domain.", unasked, inspect.MaxRequests)
	}
	for _, line := range open[:min(len(open), shownPerCode)] {
		out.line(1, "Not verified: %s", line)
	}
	out.more(1, len(open)-shownPerCode)
}

func (r *Report) writeTrust(out *terminal) {
	if len(r.Trust) == 0 {
		return
	}
	out.section("Trust")
	for _, t := range r.Trust[:min(len(r.Trust), shownPerList)] {
		out.line(1, "%s, in %s", cmp.Or(t.Identity, "(no identity)"), plain.Count(t.Claims, "claim"))
		var steps []string
		for step := range quality.StepCount {
			steps = append(steps, words(step)+": "+answers[t.Steps[step]])
		}
		out.line(2, "%s", strings.Join(steps, ", "))
		if t.Why != "" {
			out.line(2, "%s", t.Why)
		}
	}
	out.more(1, len(r.Trust)-shownPerList)
}

var siblingNames = map[siblings.Kind]string{
	siblings.A2A: "A2A card", siblings.MCP: "MCP card", siblings.X402: "x402 list", siblings.OpenAPI: "OpenAPI", siblings.ERC8004: "ERC-8004",
}

func (r *Report) writeSiblings(out *terminal) {
	if r.Status == results.StatusNoSite || len(r.Siblings) == 0 || r.Siblings[0].Outcome == results.Skipped {
		return
	}
	out.section("Sibling documents")
	const shown = 2 * shownPerList
	var reasons []evidence.Reason
	missing := map[evidence.Reason][]string{}
	for _, s := range r.Siblings[:min(len(r.Siblings), shown)] {
		place := s.URL
		if path, own := strings.CutPrefix(s.URL, r.target.origin()+"/"); own {
			place = "/" + path
		}
		if s.Checks == nil {
			if missing[s.Reason] == nil {
				reasons = append(reasons, s.Reason)
			}
			missing[s.Reason] = append(missing[s.Reason], place)
			continue
		}
		out.labelled(1, fmt.Sprintf("%-9s  %-6s  ", siblingNames[s.Kind], s.Outcome), place)
		c := s.Checks
		out.labelled(1, fmt.Sprintf("%19s", ""), fmt.Sprintf("schema %s, Content-Type %s, CORS %s, HEAD %s", words(c.Schema), words(c.ContentType), words(c.CORS), words(c.Head)))
	}
	out.more(1, len(r.Siblings)-shown)
	for _, reason := range reasons {
		verdict := "Nothing"
		if slices.ContainsFunc(r.Siblings, func(s Sibling) bool { return s.Reason == reason && s.Outcome == results.Unknown }) {
			verdict = "Could not look"
		}
		where := strings.Join(missing[reason], ", ")
		if len(reasons) == 1 && len(missing[reason]) > 2 {
			where = "the other usual paths"
			if len(missing[reason]) == len(r.Siblings) {
				where = "the usual paths"
			}
		}
		out.line(1, "%s at %s (%s).", verdict, where, explain.Reason(reason))
	}
}

func (r *Report) writeElsewhere(out *terminal) {
	if len(r.Elsewhere) == 0 {
		return
	}
	out.section("Other hosts tried")
	var none []string
	for _, n := range r.Elsewhere {
		switch n.Status {
		case results.StatusNoSite:
			none = append(none, n.Domain)
		case results.StatusServing:
			out.line(1, "%s is serving %s at %s", n.Domain, entries(n.Entries), n.URL)
		case results.StatusUnknown:
			out.line(1, "%s could not be seen: %s", n.Domain, explain.Reason(n.Reason))
		default:
			out.line(1, "%s is not serving", n.Domain)
		}
	}
	if len(none) > 0 {
		out.line(1, "No site at %s", strings.Join(none, ", "))
	}
}

func (a Asked) write(out *terminal) {
	if len(a) == 0 {
		return
	}
	out.section("Hosts and pages asked")
	for _, host := range slices.Sorted(maps.Keys(a)) {
		const shown = 2 * shownPerList
		paths := a[host]
		out.line(1, "%s: %s", host, strings.Join(paths[:min(len(paths), shown)], " "))
		out.more(2, len(paths)-shown)
	}
}
