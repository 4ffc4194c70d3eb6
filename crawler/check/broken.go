package check

import (
	"slices"

	"github.com/ardprobe/ardprobe/ard"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
	"github.com/ardprobe/ardprobe/results/explain"
)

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
