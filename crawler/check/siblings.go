package check

import (
	"net/http"
	"slices"

	"github.com/ardprobe/ardprobe/ard"
	"github.com/ardprobe/ardprobe/ard/finding"
	"github.com/ardprobe/ardprobe/ard/siblings"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
	"github.com/ardprobe/ardprobe/results/explain"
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
		return &Checks{validated[l.Sum], r.contentType(l, doc.Kind), r.cors(l, doc.Kind), r.head(l)}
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
		r.warnf(d.Code, r.Domain, "%s", d.Message)
	}
	if usual[siblings.X402] != nil && usual[siblings.OpenAPI] != nil {
		r.addDrift(usual[siblings.X402], usual[siblings.OpenAPI])
	}
}

func (r *Report) contentType(l *evidence.Lookup, kind siblings.Kind) results.Grade {
	served := l.Fetch.Last().ContentType
	if ard.BaseType(served) == "application/json" || siblings.KindOfType(served) == kind {
		return results.Passed
	}
	r.warnf("content-type", l.Fetch.URL(), "the Content-Type is %q; send application/json, or the document's own type", served)
	return results.Failed
}

func (r *Report) cors(l *evidence.Lookup, kind siblings.Kind) results.Grade {
	switch {
	case l.AllowOrigin == "*":
		return results.Passed
	case l.CrossOrigin == nil:
		return results.NotMeasured
	case inconclusive(l.CrossOrigin):
		return results.Unverifiable
	case kind == siblings.MCP:
		r.errorf("cors", l.Fetch.URL(), "an MCP Server Card must be readable from any origin; send Access-Control-Allow-Origin: *")
	default:
		r.warnf("cors", l.Fetch.URL(), "a client in a browser may be unable to read this; send Access-Control-Allow-Origin: *")
	}
	return results.Failed
}

func (r *Report) head(l *evidence.Lookup) results.Grade {
	switch {
	case l.Head == nil:
		return results.NotMeasured
	case inconclusive(l.Head):
		return results.Unverifiable
	case l.Head.Last().Status < http.StatusMultipleChoices:
		return results.Passed
	}
	r.warnf("head", l.Fetch.URL(), "HEAD gives %s, so link checkers take the file for missing; answer HEAD as GET", explain.Reason(l.Head.Trouble()))
	return results.Failed
}

// inconclusive reports whether a request got no answer, a bot challenge or a rate limit.
func inconclusive(f *evidence.Fetch) bool {
	last := f.Last()
	return last.Status == 0 || last.Challenge != "" || last.Status == http.StatusTooManyRequests
}

func (r *Report) addDrift(x402, openAPI *siblings.Document) {
	const code = "x402-drift"
	drift, err := siblings.CompareRoutes(x402, openAPI)
	if err != nil {
		r.warnf(code, r.Domain, "the paid routes were not compared: %v", err)
	}
	for _, route := range drift.OnlyX402 {
		r.warnf(code, route.String(), "/.well-known/x402 lists it, but /openapi.json has no such operation with x-payment-info; add it there, or drop it from the list")
	}
	for _, route := range drift.OnlyOpenAPI {
		r.warnf(code, route.String(), "/openapi.json sells it, but /.well-known/x402 does not list it; add it to the list")
	}
}
