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

// look is what one probe of a domain showed.
type look struct {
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

func lookAt(s *store.Store, run *store.Run, record *store.Record) (*look, error) {
	o, err := record.Observation()
	if err != nil {
		return nil, err
	}
	l := &look{Observation: o, row: &record.Row, method: run.Settings.Method}
	for _, source := range record.Sources {
		l.add(source, results.ProvenanceOf(o, source))
	}
	// The bodies are needed only for deep checks, and for catalogs that are nested by URL.
	needsBodies := slices.ContainsFunc(o.Tries, func(try evidence.Try) bool { return try.Deep || len(try.Nested) > 0 })
	if record.Quality == nil || record.Quality.NestedUnseen == 0 && !needsBodies {
		return l, nil
	}
	bodies, err := s.Bodies(o.Digests())
	if err != nil {
		return nil, err
	}
	inspection, err := quality.Inspect(o, l.method, bodies)
	if err != nil {
		return nil, err
	}
	l.addNested(inspection.Manifests)
	if len(inspection.Artifacts) > 0 {
		checks := checksOf(&inspection)
		for _, d := range l.documents {
			d.Checks = checks[d.SHA256]
		}
	}
	return l, nil
}

func (l *look) add(source results.Source, provenance results.Provenance) *document {
	d := &document{
		Source:     Source{Domain: l.Domain, Route: source.Route, URL: source.URL, SHA256: source.SHA256, LastSeen: l.row.ProbedAt},
		Provenance: provenance, Registry: source.Registry, Appeared: l.row.ProbedAt,
	}
	l.documents = append(l.documents, d)
	return d
}

func (l *look) addNested(manifests []*results.Manifest) {
	l.deadEnds = map[string]deadEnd{}
	for _, m := range manifests {
		root := m
		for root.Parent != nil {
			root = root.Parent
		}
		if m.Depth > 0 && !m.Inline {
			d := l.add(m.Source, m.Provenance)
			d.Depth, d.Root = m.Depth, root.SHA256
		}
		for _, end := range m.DeadEnds {
			l.deadEnds[end.URL] = deadEnd{results.Verdict{Outcome: end.Outcome, Reason: end.Reason}, root.SHA256}
		}
	}
}

// optOut returns why nothing of the domain may stay listed, or "".
func (l *look) optOut() Reason {
	if l.row.Status == results.StatusOptedOut {
		return OptedOut
	}
	for _, origin := range []evidence.Origin{evidence.Listed, results.FindSite(l.Observation, l.method).Origins[0]} {
		for try := range l.TriesAt(origin) {
			if f := try.ARDJSON; f != nil && f.OptOut && evidence.Site(evidence.Host(f.Last().URL)) == evidence.Site(l.Domain) {
				return RobotsOptOut
			}
		}
	}
	return ""
}

// lastFetch returns the latest request for a URL, or nil.
func (l *look) lastFetch(url string) (last *evidence.Fetch) {
	for f := range l.Fetches() {
		if f.URL() == url {
			last = f
		}
	}
	return last
}

// optedOutOf reports whether a host on the way to an old document has opted out in its robots.txt.
func (l *look) optedOutOf(old *document) bool {
	return slices.ContainsFunc(old.FetchChain, func(url string) bool { f := l.lastFetch(url); return f != nil && f.OptOut })
}

func (l *look) find(matches func(*document) bool) *document {
	if i := slices.IndexFunc(l.documents, matches); i >= 0 {
		return l.documents[i]
	}
	return nil
}

// revisionOf returns what is now served at an old document's place, or nil.
func (l *look) revisionOf(old *document) *document {
	// A block that no longer parses may be this one, although the page has others.
	brokenBlock := old.isBlock() && l.hasMalformedBlock()
	sameWay := func(d *document) bool { return d.Route == old.Route && slices.Equal(d.FetchChain, old.FetchChain) }
	return cmp.Or(
		l.find(func(d *document) bool { return sameWay(d) && (!brokenBlock || d.SHA256 == old.SHA256) }),
		l.find(func(d *document) bool {
			return d.URL == old.URL && !d.isBlock() && !old.isBlock() && d.asTrustedAs(old)
		}),
	)
}

func (l *look) hasMalformedBlock() bool {
	return slices.ContainsFunc(l.Tries, func(try evidence.Try) bool {
		return slices.ContainsFunc(try.Blocks, func(b evidence.Body) bool { return b.Kind == evidence.KindMalformed })
	})
}

// movedTo returns the document that a missed one has become, or nil: one with the same bytes, or a new
// one of the same route and path, as after a move to www or a change of the query.
func (l *look) movedTo(old *document, before []*document) *document {
	return l.find(func(d *document) bool {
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

// unseen is the verdict on a document whose way could not be followed.
var unseen = results.Verdict{Outcome: results.Unknown}

// verdictOn says what became of an old manifest that has no revision: it is unseen, or else missed.
func (l *look) verdictOn(old *document) results.Verdict {
	if l.couldNotSee(old) {
		return unseen
	}
	return results.Verdict{Outcome: results.Absent, Reason: l.whyMissed(old)}
}

func (l *look) couldNotSee(old *document) bool {
	outcome, reason := l.row.Outcomes[old.Route], l.row.Reasons[old.Route]
	atOtherHost := !old.Route.InDNS() && len(old.FetchChain) > 0 && evidence.Host(old.FetchChain[0]) != l.Domain
	unanswered := slices.ContainsFunc(old.FetchChain, func(url string) bool { return results.Unanswered(l.Observation, url) })
	switch {
	case outcome == results.Unknown, reason == evidence.NotTried, atOtherHost && l.method != results.Full:
		return true
	case reason == evidence.NotInMethod:
		return l.row.Status != results.StatusNoSite || old.Route.InDNS()
	case outcome == results.Skipped:
		return l.row.Status == results.StatusUnknown
	case atOtherHost && !l.row.Outcomes[evidence.Link].Conclusive():
		// The way to another host of the site may have been through the home page.
		return true
	case outcome != results.Found:
		// The listed name's answer decides the route while the other host is down.
		return atOtherHost && unanswered && reason != evidence.DeniesMissing && reason != evidence.NoHTTPS
	default:
		// One pointer that works makes the route found, whatever came of the others.
		return unanswered || l.UnansweredQuery(old.Route) || old.isBlock() && slices.Contains(l.row.PartlySeen, old.Route)
	}
}

func (l *look) whyMissed(old *document) evidence.Reason {
	switch outcome := l.row.Outcomes[old.Route]; {
	case outcome == results.Skipped:
		return l.row.Reasons[evidence.ARDJSON]
	case outcome != results.Found:
		return l.row.Reasons[old.Route]
	case old.isBlock() && l.hasMalformedBlock():
		return evidence.Malformed
	}
	if last := len(old.FetchChain) - 1; last >= 0 && !old.isBlock() {
		if f := l.lastFetch(old.FetchChain[last]); f != nil && f.Body.Kind != evidence.KindManifest {
			return cmp.Or(f.Trouble(), results.OfKind(f.Body.Kind).Reason)
		}
	}
	if old.Route.InDNS() {
		return evidence.NoRecord
	}
	return cmp.Or(l.Tries[0].Look(old.Route).Nothing, evidence.NotManifest)
}
