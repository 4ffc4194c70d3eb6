package check

import (
	"maps"
	"slices"

	"github.com/ardprobe/ardprobe/ard"
	"github.com/ardprobe/ardprobe/ard/trust"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
	"github.com/ardprobe/ardprobe/results/explain"
	"github.com/ardprobe/ardprobe/results/quality"
)

func (r *Report) addManifests(in *quality.Inspection) {
	place := map[evidence.Digest]int{}
	for _, m := range in.Manifests {
		if m.PlainHTTP && !m.Inline && !r.target.onDevServer(m.URL) {
			r.warnf("plain-http", m.URL, "a step on the way has no TLS, so registries will not take these entries; use https:// throughout")
		}
		switch {
		case m.Inline:
		case m.Repeats == nil:
			place[m.SHA256] = len(r.Manifests)
			r.addManifest(m, in.Row)
		case m.Depth == 0 && !slices.Contains(r.Manifests[place[m.SHA256]].Routes, m.Route):
			first := &r.Manifests[place[m.SHA256]]
			first.Routes = append(first.Routes, m.Route)
		}
		for _, end := range m.DeadEnds {
			// One that is broken is reported as an artifact.
			if end.Outcome == results.Unknown {
				r.warnf(quality.CodeNested, end.Identifier, "the nested catalog was not read (%s), so its entries are not counted", explain.Reason(end.Reason))
			}
		}
	}
	r.compareRoutes(in.Manifests)
	switch {
	case r.Ladder[results.RungNotEmpty] == results.Failed:
		r.warnf("empty", in.Manifests[0].URL, "the manifest has no entries; list a server, agent, skill or API")
	case r.Ladder[results.RungOwnDomain] == results.Failed && !in.Manifests[0].PlainHTTP:
		r.warnf("own-domain", r.Domain, "no entry has this domain as its publisher; start the identifiers of your own with urn:air:%s:", r.Domain)
	}
}

func (r *Report) addManifest(m *results.Manifest, row results.Row) {
	if r.target.Named() {
		// A staging copy names the publisher that will serve it, and not the host that does.
		row.Domain = ""
	}
	report, where := quality.Validate(m, &row), m.URL
	r.Manifests = append(r.Manifests, Manifest{m.URL, m.SHA256, []evidence.Route{m.Route}, m.Depth, m.Entries, report.Verdicts})
	if m.Document.Shape == ard.JSONLD {
		where = scriptIn(m.URL)
	}
	r.addFindings(where, report)
}

// compareRoutes tells whether every route lists the same entries.
func (r *Report) compareRoutes(manifests []*results.Manifest) {
	var listed [evidence.RouteCount]map[ard.Key]bool
	for _, m := range manifests {
		if m.Depth > 0 {
			break
		}
		if listed[m.Route] == nil {
			listed[m.Route] = map[ard.Key]bool{}
		}
		for _, entry := range m.Document.Entries {
			listed[m.Route][entry.Key()] = true
		}
	}
	first := slices.IndexFunc(listed[:], func(keys map[ard.Key]bool) bool { return keys != nil })
	for route := first + 1; route < len(listed); route++ {
		if listed[route] == nil {
			continue
		}
		same := maps.Equal(listed[first], listed[route])
		if r.SameEntries == nil || !same {
			r.SameEntries = &same
		}
		if !same {
			here, there := evidence.Route(route).Label(), evidence.Route(first).Label()
			r.warnf("routes-differ", there+" and "+here, "%s has %s of its own, and %s has %d; a consumer may read just one route, so serve the same on both",
				there, entries(missing(listed[first], listed[route])), here, missing(listed[route], listed[first]))
		}
	}
}

func missing(keys, from map[ard.Key]bool) (n int) {
	for key := range keys {
		if !from[key] {
			n++
		}
	}
	return n
}

func (r *Report) addArtifacts(artifacts []quality.Artifact) {
	for i := range artifacts {
		a := &artifacts[i]
		r.Artifacts = append(r.Artifacts, Artifact{a.Entry.Identifier, a.URL, a.Grade(), a.Reason, a.Digest})
		for _, f := range a.Findings() {
			r.add(f)
		}
	}
}

func (r *Report) addTrust(claims []quality.Trust) {
	type group struct {
		identity, why string
		form          trust.Form
	}
	place := map[group]int{}
	for i := range claims {
		t := &claims[i]
		key := group{t.Identity, t.Why, t.Form}
		if at, known := place[key]; known {
			r.Trust[at].Claims++
			// A fault of the identity is one fault, however many entries name it.
			if t.Stop != quality.StepSignature {
				continue
			}
		} else {
			steps := map[quality.TrustStep]results.Grade{}
			for step := range quality.StepCount {
				steps[step] = t.Step(step)
			}
			place[key], r.Trust = len(r.Trust), append(r.Trust, Trust{t.Identity, t.Form, 1, steps, t.Why})
		}
		if f, ok := t.Finding(); ok {
			r.add(f)
		}
	}
}
