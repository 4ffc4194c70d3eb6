package check

import (
	"net/http"
	"slices"

	"github.com/ardprobe/ardprobe/ard"
	"github.com/ardprobe/ardprobe/ard/finding"
	"github.com/ardprobe/ardprobe/ard/siblings"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
	"github.com/ardprobe/ardprobe/results/quality"
)

// endpointStatuses are how a live MCP or A2A endpoint answers a plain GET. An entry that points at
// one, and not at a card, should agree with some card.
var endpointStatuses = []int{http.StatusBadRequest, http.StatusMethodNotAllowed, http.StatusNotAcceptable}

func (r *Report) addSiblings(in *quality.Inspection) {
	var served []siblings.Served
	checked, validated, usual := map[string]bool{}, map[evidence.Digest]results.Grade{}, map[siblings.Kind]*siblings.Document{}
	check := func(l *evidence.Lookup, doc *siblings.Document) *Checks {
		url := l.Fetch.URL()
		checked[url], served = true, append(served, siblings.Served{URL: url, Document: doc})
		if _, done := validated[l.Sum]; !done {
			report := doc.Validate()
			r.addFindings(url, report)
			validated[l.Sum] = quality.GradeOf(report.Verdicts.Spec == finding.Pass)
		}
		return &Checks{validated[l.Sum], r.contentType(l, siblings.KindOfType(l.Fetch.Last().ContentType) == doc.Kind), r.cors(l, doc.Kind == siblings.MCP), r.head(l)}
	}
	for _, s := range in.Siblings {
		view := Sibling{Kind: s.Kind, URL: s.URL, Outcome: s.Outcome, Reason: s.Reason}
		if s.Document != nil {
			view.Checks = check(s.Lookup, s.Document)
		}
		if s.Outcome == results.Found {
			usual[s.Kind] = s.Document
		}
		r.Siblings = append(r.Siblings, view)
	}

	var listed []ard.Fields
	for i := range in.Artifacts {
		a := &in.Artifacts[i]
		if a.Lookup != nil && slices.Contains(endpointStatuses, a.Lookup.Fetch.Last().Status) {
			listed = append(listed, ard.Fields{Identifier: a.Entry.Identifier, Type: a.Entry.Type, URL: a.URL})
		}
		if a.Body == nil || checked[a.URL] {
			continue
		}
		doc := siblings.Parse(a.Body)
		if kind := siblings.KindOfType(a.Entry.Type); kind != siblings.Unknown && !doc.Recognised {
			doc.Expect(kind)
		}
		switch {
		case !doc.Recognised:
			checked[a.URL] = a.Lookup != nil
		case a.Lookup == nil:
			report := doc.Validate()
			for i := range report.Findings {
				// These count from the start of the data, which is no place in the manifest.
				report.Findings[i].Line, report.Findings[i].Column = 0, 0
			}
			r.addFindings("the data of "+a.Name(), report)
		default:
			r.Siblings = append(r.Siblings, Sibling{Kind: doc.Kind, URL: a.URL, Outcome: results.Found, Checks: check(a.Lookup, doc)})
		}
	}
	for _, d := range siblings.CompareEndpoints(served, listed) {
		r.warnf(d.Code, r.target.String(), "%s", d.Message)
	}
	if usual[siblings.X402] != nil && usual[siblings.OpenAPI] != nil {
		r.addDrift(usual[siblings.X402], usual[siblings.OpenAPI])
	}
}

func (r *Report) addDrift(x402, openAPI *siblings.Document) {
	const code = "x402-drift"
	drift, err := siblings.CompareRoutes(x402, openAPI)
	if err != nil {
		r.warnf(code, r.target.String(), "the paid routes were not compared: %v", err)
	}
	for _, route := range drift.OnlyX402 {
		r.warnf(code, route.String(), "/.well-known/x402 lists it, but /openapi.json has no such operation with x-payment-info; add it there, or drop it from the list")
	}
	for _, route := range drift.OnlyOpenAPI {
		r.warnf(code, route.String(), "/openapi.json sells it, but /.well-known/x402 does not list it; add it to the list")
	}
}
