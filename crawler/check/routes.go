package check

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ardprobe/ardprobe/ard"
	"github.com/ardprobe/ardprobe/ard/finding"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
	"github.com/ardprobe/ardprobe/results/explain"
)

// latest returns the last look at a route.
func latest(o *evidence.Observation, route evidence.Route) (look evidence.Look) {
	for i := len(o.Tries) - 1; i >= 0 && !look.Made(); i-- {
		look = o.Tries[i].Look(route)
	}
	return look
}

func (r *Report) addRoutes(o *evidence.Observation, row *results.Row, bodies evidence.Bodies) {
	var steps [evidence.NoRoute + 1][]string
	round := 0
	for i, try := range explain.Tries(o, results.Full) {
		if o.Tries[i].Origin == evidence.Listed {
			round++
		}
		for _, asked := range try.Rows {
			for _, step := range asked.Steps {
				if earlier := &steps[asked.Route]; round == 1 {
					*earlier = append(*earlier, step.Text)
				} else if !slices.Contains(*earlier, step.Text) {
					*earlier = append(*earlier, "second try: "+step.Text)
				}
			}
		}
	}
	r.Routes = map[evidence.Route]Route{}
	for route := range evidence.RouteCount {
		source, n := row.RouteSource(route)
		view := Route{Outcome: row.Outcomes[route], Reason: row.Reasons[route], URL: source.URL, Entries: n}
		if view.Outcome != results.Skipped {
			view.Steps = steps[route]
		}
		r.Routes[route] = view
	}
	r.addMalformed(o, bodies)
	r.addDeadPointers(o, row)
	r.addSite(o, row)
	r.addStatus(row)
	r.addObstacles(o)
}

// addMalformed says what keeps a body with an ARD identifier from being a manifest.
func (r *Report) addMalformed(o *evidence.Observation, bodies evidence.Bodies) {
	origin := ard.Origin{Domain: o.Domain}
	if r.target.Named() {
		origin.Domain = ""
	}
	// A nested catalog that is malformed has a warning of its own.
	for _, m := range o.MalformedBodies(false) {
		where := m.URL
		if m.IsBlock {
			where = scriptIn(m.URL)
		}
		switch doc := m.Parse(bodies); {
		case m.Garbled:
			r.errorf("content-encoding", where, "the body is not compressed as Content-Encoding says, so clients cannot read it; remove that header, or compress the file to match")
		case evidence.IsGzip(bodies[m.SHA256]):
			r.errorf("content-encoding", where, "the body is gzipped and no header says so, so clients cannot read it; send Content-Encoding: gzip, or store the file uncompressed")
		case doc.HasEscapedQuotes():
			r.errorf("escaped-quotes", where, `the quotes are escaped, as &quot; or \", so clients find no entry; have the template write the JSON as it is, and encode it only once`)
		default:
			if !doc.HasIdentifier && doc.NamesSchema() {
				r.errorf("own-shape", where, `the file names ARD's schema and does not follow it; list "entries", each with an "identifier" that starts with urn:air:, a "displayName" and a "type"`)
			}
			r.addFindings(where, ard.Validate(doc, origin))
		}
	}
}

func scriptIn(page string) string { return "a JSON-LD script in " + page }

// addDeadPointers reports each pointer that leads nowhere, even if another pointer of its route works.
func (r *Report) addDeadPointers(o *evidence.Observation, row *results.Row) {
	add := func(pointers []evidence.Pointer, dead func(*evidence.Pointer) bool) {
		for i := range pointers {
			if p := &pointers[i]; dead(p) && p.Fetch.Body.Kind != evidence.KindMalformed {
				r.errorf("pointer-broken", explain.Pointer(p)+" "+p.Text, "%s; point it at a manifest, or remove it", explain.Fetch(&p.Fetch))
			}
		}
	}
	for route := range evidence.RouteCount {
		look := latest(o, route)
		if row.Reasons[route] != evidence.OtherSite {
			add(look.Pointers, results.Dead)
		}
		for _, name := range look.Names {
			// A record may stand for both well-known paths, and _index belongs to another protocol too.
			add(name.Pointers, func(p *evidence.Pointer) bool {
				return name.Label != evidence.LabelIndex && !slices.ContainsFunc(name.Pointers, func(other evidence.Pointer) bool {
					return other.Text == p.Text && !results.Dead(&other)
				})
			})
		}
	}
}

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

// remedy knows what most often goes wrong with a server that is not in production.
func (r *Report) remedy(reason evidence.Reason) string {
	switch {
	case r.target.Named() && reason == evidence.TLSFailed:
		return "if this port speaks plain HTTP, start the URL with http://; otherwise " + remedy(reason)
	case r.target.Named() && reason == evidence.CertUntrusted:
		return "if it comes from an authority of your own, name that one's PEM file in SSL_CERT_FILE; otherwise " + remedy(reason)
	default:
		return remedy(reason)
	}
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
