package entries

import (
	"cmp"
	"net/url"
	"slices"

	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
	"github.com/ardprobe/ardprobe/results/quality"
	"github.com/ardprobe/ardprobe/results/store"
)

// probeResult is what one probe of a domain showed.
type probeResult struct {
	*evidence.Observation
	row       *results.Row
	method    results.Method
	documents []*document
	// deadEnds are the nested catalogs that gave nothing, by URL.
	deadEnds map[string]deadEnd
}

type deadEnd struct {
	results.Verdict
	// root is the digest of the outermost manifest above it.
	root evidence.Digest
}

func readProbe(s *store.Store, run *store.Run, record *store.Record) (*probeResult, error) {
	o, err := record.Observation()
	if err != nil {
		return nil, err
	}
	p := &probeResult{Observation: o, row: &record.Row, method: run.Settings.Method}
	for _, source := range record.Sources {
		p.add(source, results.ProvenanceOf(o, source))
	}
	// The bodies are needed only for deep checks, and for catalogs that are nested by URL.
	needsBodies := slices.ContainsFunc(o.Tries, func(try evidence.Try) bool { return try.Deep || len(try.Nested) > 0 })
	if record.Quality == nil || record.Quality.NestedUnseen == 0 && !needsBodies {
		return p, nil
	}
	bodies, err := s.Bodies(o.Digests())
	if err != nil {
		return nil, err
	}
	inspection, err := quality.Inspect(o, p.method, bodies)
	if err != nil {
		return nil, err
	}
	p.addNested(inspection.Manifests)
	if len(inspection.Artifacts) > 0 {
		checks := checksOf(&inspection)
		for _, d := range p.documents {
			d.Checks = checks[d.SHA256]
		}
	}
	return p, nil
}

func (p *probeResult) add(source results.Source, provenance results.Provenance) *document {
	d := &document{
		Source:     Source{Domain: p.Domain, Route: source.Route, URL: source.URL, SHA256: source.SHA256, LastSeen: p.row.ProbedAt},
		Provenance: provenance, Registry: source.Registry, Appeared: p.row.ProbedAt,
	}
	p.documents = append(p.documents, d)
	return d
}

func (p *probeResult) addNested(manifests []*results.Manifest) {
	p.deadEnds = map[string]deadEnd{}
	for _, m := range manifests {
		root := m
		for root.Parent != nil {
			root = root.Parent
		}
		if m.Depth > 0 && !m.Inline {
			d := p.add(m.Source, m.Provenance)
			d.Depth, d.Root = m.Depth, root.SHA256
		}
		for _, end := range m.DeadEnds {
			p.deadEnds[end.URL] = deadEnd{results.Verdict{Outcome: end.Outcome, Reason: end.Reason}, root.SHA256}
		}
	}
}

// optOut returns why nothing of the domain may stay listed, or "".
func (p *probeResult) optOut() Reason {
	if p.row.Status == results.StatusOptedOut {
		return OptedOut
	}
	for _, origin := range []evidence.Origin{evidence.Listed, results.FindSite(p.Observation, p.method).Origins[0]} {
		for try := range p.TriesAt(origin) {
			if f := try.ARDJSON; f != nil && f.OptOut && evidence.RegistrableDomain(evidence.Host(f.Last().URL)) == evidence.RegistrableDomain(p.Domain) {
				return RobotsOptOut
			}
		}
	}
	return ""
}

// lastFetch returns the latest request for a URL, or nil.
func (p *probeResult) lastFetch(url string) (last *evidence.Fetch) {
	for f := range p.Fetches() {
		if f.URL() == url {
			last = f
		}
	}
	return last
}

// optedOutOf reports whether a host on the way to an old document has opted out in its robots.txt.
func (p *probeResult) optedOutOf(old *document) bool {
	return slices.ContainsFunc(old.FetchChain, func(url string) bool { f := p.lastFetch(url); return f != nil && f.OptOut })
}

func (p *probeResult) find(matches func(*document) bool) *document {
	if i := slices.IndexFunc(p.documents, matches); i >= 0 {
		return p.documents[i]
	}
	return nil
}

// revisionOf returns what is now served at an old document's place, or nil.
func (p *probeResult) revisionOf(old *document) *document {
	// A block that no longer parses may be this one, although the page has others.
	brokenBlock := old.isBlock() && p.hasMalformedBlock()
	sameWay := func(d *document) bool { return d.Route == old.Route && slices.Equal(d.FetchChain, old.FetchChain) }
	return cmp.Or(
		p.find(func(d *document) bool { return sameWay(d) && (!brokenBlock || d.SHA256 == old.SHA256) }),
		p.find(func(d *document) bool {
			return d.URL == old.URL && !d.isBlock() && !old.isBlock() && d.asTrustedAs(old)
		}),
	)
}

func (p *probeResult) hasMalformedBlock() bool {
	return slices.ContainsFunc(p.Tries, func(try evidence.Try) bool {
		return slices.ContainsFunc(try.Blocks, func(b evidence.Body) bool { return b.Kind == evidence.KindMalformed })
	})
}

// movedTo returns the document that a missed one has become, or nil: one with the same bytes, or a new
// one of the same route and path, as after a move to www or a change of the query.
func (p *probeResult) movedTo(old *document, before []*document) *document {
	return p.find(func(d *document) bool {
		isNew := !slices.ContainsFunc(before, func(known *document) bool { return known.URL == d.URL })
		return d.asTrustedAs(old) && (d.SHA256 == old.SHA256 || isNew && d.Route == old.Route && pathOf(d.URL) == pathOf(old.URL))
	})
}

// asTrustedAs keeps a copy that came without TLS from displacing one that came with it.
func (d *document) asTrustedAs(old *document) bool { return !d.Insecure || old.Insecure }

func pathOf(rawURL string) string {
	if u, err := url.Parse(rawURL); err == nil {
		return u.Path
	}
	return rawURL
}

// unseen is the verdict on a document whose fetch chain could not be followed.
var unseen = results.Verdict{Outcome: results.Unknown}

// verdictOn says what became of an old manifest that has no revision: it is unseen, or else missed.
func (p *probeResult) verdictOn(old *document) results.Verdict {
	if p.couldNotSee(old) {
		return unseen
	}
	return results.Verdict{Outcome: results.Absent, Reason: p.whyMissed(old)}
}

func (p *probeResult) couldNotSee(old *document) bool {
	outcome, reason := p.row.Outcomes[old.Route], p.row.Reasons[old.Route]
	atOtherHost := !old.Route.InDNS() && len(old.FetchChain) > 0 && evidence.Host(old.FetchChain[0]) != p.Domain
	unanswered := slices.ContainsFunc(old.FetchChain, func(url string) bool { return results.Unanswered(p.Observation, url) })
	switch {
	case outcome == results.Unknown, reason == evidence.NotTried, atOtherHost && p.method != results.Full:
		return true
	case reason == evidence.NotInMethod:
		return p.row.Status != results.StatusNoSite || old.Route.InDNS()
	case outcome == results.Skipped:
		return p.row.Status == results.StatusUnknown
	case atOtherHost && !p.row.Outcomes[evidence.Link].Conclusive():
		// The way to another host of the site may have been through the home page.
		return true
	case outcome != results.Found:
		// The listed name's answer decides the route while the other host is down.
		return atOtherHost && unanswered && reason != evidence.DeniesMissing && reason != evidence.NoHTTPS
	default:
		// One pointer that works makes the route found, whatever came of the others.
		return unanswered || p.UnansweredQuery(old.Route) || old.isBlock() && slices.Contains(p.row.PartlySeen, old.Route)
	}
}

func (p *probeResult) whyMissed(old *document) evidence.Reason {
	switch outcome := p.row.Outcomes[old.Route]; {
	case outcome == results.Skipped:
		return p.row.Reasons[evidence.ARDJSON]
	case outcome != results.Found:
		return p.row.Reasons[old.Route]
	case old.isBlock() && p.hasMalformedBlock():
		return evidence.Malformed
	}
	if last := len(old.FetchChain) - 1; last >= 0 && !old.isBlock() {
		if f := p.lastFetch(old.FetchChain[last]); f != nil && f.Body.Kind != evidence.KindManifest {
			return cmp.Or(f.Trouble(), results.VerdictOnKind(f.Body.Kind).Reason)
		}
	}
	if old.Route.InDNS() {
		return evidence.NoRecord
	}
	return cmp.Or(p.Tries[0].Look(old.Route).Nothing, evidence.NotManifest)
}
