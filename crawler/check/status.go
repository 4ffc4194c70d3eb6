package check

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ardprobe/ardprobe/ard/finding"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
	"github.com/ardprobe/ardprobe/results/explain"
)

// nearMiss explains a well-known path that answers 200, which its owner may take for publishing.
func (r *Report) nearMiss(row *results.Row) string {
	for _, route := range []evidence.Route{evidence.ARDJSON, evidence.AICatalogJSON} {
		name := route.Label()
		if r.target.Manifest != "" {
			name = "the URL"
		}
		switch row.Reasons[route] {
		case evidence.NotManifest:
			return " (" + name + ` is there, but has no "entries" array of objects with an "identifier", a "displayName" and a "type")`
		case evidence.HTMLPage:
			return " (" + name + " gives a web page; is there a rule that sends every path to your app?)"
		case evidence.CatchAll:
			return " (" + name + " gives what any made-up path does)"
		case evidence.DeniesMissing:
			return " (" + name + " is denied, as any made-up path beside it is; if the file is there, exempt /.well-known/ from the rule that denies it)"
		}
	}
	return ""
}

func (r *Report) addStatus(row *results.Row) {
	var unseen []evidence.Reason
	for route, outcome := range row.Outcomes {
		if reason := row.Reasons[route]; outcome == results.Unknown && !slices.Contains(unseen, reason) {
			unseen = append(unseen, reason)
		}
	}
	for _, reason := range unseen {
		var names []string
		for route := range evidence.RouteCount {
			if row.Outcomes[route] == results.Unknown && row.Reasons[route] == reason {
				names = append(names, cmp.Or(r.target.Manifest, route.Label()))
			}
		}
		problem := Problem{Severity: finding.Error, Code: codeNotSeen, Where: strings.Join(names, ", "), Message: explain.Reason(reason) + "; " + r.remedy(reason)}
		if r.Status == results.StatusServing {
			problem.Severity = finding.Warning
		}
		r.add(problem)
	}

	advice := "serve a manifest at " + r.target.origin() + evidence.ARDPath
	if i := slices.IndexFunc(r.Elsewhere, func(n Neighbour) bool { return n.Status == results.StatusServing }); i >= 0 {
		advice += ", or redirect that to " + r.Elsewhere[i].URL
	}
	switch broken := slices.Contains(row.Outcomes[:], results.Broken); {
	case row.Reasons[evidence.Link] == evidence.NoHTTPS && r.Status != results.StatusServing:
	case r.Status == results.StatusNoSite && r.target.Named():
		r.errorf("no-site", r.target.Base, "%s; %s", explain.Reason(r.Reason), remedy(r.Reason))
	case r.Status == results.StatusNotServing && r.target.Manifest != "" && !broken:
		why := cmp.Or(r.nearMiss(row), " ("+explain.Reason(row.Reasons[evidence.ARDJSON])+")")
		r.errorf("no-manifest", r.URL, "there is no manifest%s; serve it there, or correct the URL", why)
	case r.Status == results.StatusNoSite:
		r.errorf("no-site", r.Domain, "%s; check the spelling, and that the site serves HTTPS on port 443", explain.Reason(r.Reason))
	case r.Status == results.StatusNotServing && (!broken || len(r.List) == 0):
		r.errorf("no-manifest", r.target.String(), "no route leads to a manifest%s; %s", r.nearMiss(row), advice)
	case r.Status == results.StatusServing && row.Outcomes[evidence.ARDJSON] == results.Absent && row.Outcomes[evidence.AICatalogJSON] != results.Found &&
		!slices.ContainsFunc(row.Sources, func(s results.Source) bool { return s.Relation != evidence.RelAICatalog && s.Via == evidence.ViaTag }):
		r.warnf("optional-route", r.target.String(), `consumers need only read ard.json and a <link rel="ard"> tag, and neither is there; %s`, advice)
	}
}
