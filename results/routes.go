package results

import (
	"net/http"
	"slices"
	"strings"
)

// verdict is the outcome of a route, or of one of its pointers.
type verdict struct {
	outcome Outcome
	reason  Reason
	sources []Source
}

// add keeps the better outcome, and every distinct document.
func (v *verdict) add(other verdict) {
	if other.outcome > v.outcome {
		v.outcome, v.reason = other.outcome, other.reason
	}
	for _, source := range other.sources {
		if i := slices.IndexFunc(v.sources, source.sameDocument); i < 0 {
			v.sources = append(v.sources, source)
		} else if v.sources[i].Relation != source.Relation {
			v.sources[i].Relation = RelBoth
		}
	}
}

func (s Source) sameDocument(other Source) bool { return s.SHA256 == other.SHA256 }

// routeInTry is Skipped if the try left the route out.
func (j *judge) routeInTry(route Route, try *Try) verdict {
	switch route {
	case ARDJSON:
		return j.path(route, try.ARDJSON)
	case AICatalogJSON:
		return j.path(route, try.AICatalog)
	case Link:
		return j.pointers(route, try.Home, NoTag, try.Links)
	case Agentmap:
		return j.pointers(route, try.Robots, NoDirective, try.Agentmaps)
	case JSONLD:
		return j.blocks(try)
	default:
		return j.dns(try.DNS)
	}
}

// missed says what a fetch that gave no whole body with status 200 proves.
func missed(trouble Reason) verdict {
	switch trouble {
	case http.StatusNotFound, http.StatusGone, http.StatusNoContent:
		return verdict{outcome: Absent, reason: trouble}
	default:
		return verdict{outcome: Unknown, reason: trouble}
	}
}

// path judges a fetch that should give a manifest.
func (j *judge) path(route Route, f *Fetch) verdict { return j.pathUnder(j.method, route, f) }

func (j *judge) pathUnder(method Method, route Route, f *Fetch) verdict {
	if f == nil {
		return verdict{}
	}
	if trouble := f.Trouble(); trouble != NoReason {
		return missed(trouble)
	}
	kind, doc := j.classify(f.Body, false)
	if method == Published && doc != nil {
		if entries, ok := doc.LooseEntries(); ok {
			return j.found(route, f, f.Body, entries)
		}
	}
	if kind == KindUnmarked {
		if doubt := j.control(f.Control, j.isManifest); doubt.outcome != Skipped {
			return doubt
		}
	}
	if doc != nil && doc.IsManifest() {
		return j.found(route, f, f.Body, len(doc.Entries))
	}
	return notManifest(kind)
}

func notManifest(kind Kind) verdict {
	switch kind {
	case KindEmpty:
		return verdict{outcome: Absent, reason: EmptyBody}
	case KindMarkup:
		return verdict{outcome: Absent, reason: HTMLPage}
	case KindOther, KindLoose:
		return verdict{outcome: Absent, reason: NotManifest}
	case KindMalformed:
		return verdict{outcome: Broken, reason: Malformed}
	case KindTooDeep:
		return verdict{outcome: Unknown, reason: TooDeep}
	default:
		return verdict{outcome: Unknown, reason: TooLarge}
	}
}

// control returns the verdict that a made-up path forces on an unmarked document, or Skipped if
// the document stands.
func (j *judge) control(f *Fetch, alike func(Body) bool) verdict {
	if f == nil {
		return verdict{outcome: Unknown, reason: CatchAll}
	}
	trouble := f.Trouble()
	if trouble.MayPass() || trouble != NoReason && trouble < firstHTTPStatus {
		return verdict{outcome: Unknown, reason: trouble}
	}
	if alike(f.Body) {
		return verdict{outcome: Absent, reason: CatchAll}
	}
	return verdict{}
}

func (j *judge) isManifest(body Body) bool {
	kind, _ := j.classify(body, false)
	return kind == KindUnmarked || kind == KindManifest
}

func (j *judge) found(route Route, f *Fetch, body Body, entries int) verdict {
	source := Source{Route: route, URL: f.Last().URL, SHA256: body.SHA256, Entries: entries, PlainHTTP: f.plainHTTP()}
	source.OffSite = j.offSite(source.URL)
	source.Forwarded = source.OffSite && !j.offSite(f.Hops[0].URL)
	return verdict{outcome: Found, sources: []Source{source}}
}

func (j *judge) offSite(url string) bool { return Site(Host(url)) != Site(j.Domain) }

func (f *Fetch) plainHTTP() bool {
	return slices.ContainsFunc(f.Hops, func(hop Hop) bool { return strings.HasPrefix(hop.URL, "http:") })
}

// carried says what the page or file that carries a route's signals proves by itself.
func carried(carrier *Fetch, nothing Reason) verdict {
	switch {
	case carrier == nil:
		return verdict{}
	case carrier.Trouble() != NoReason:
		return missed(carrier.Trouble())
	default:
		return verdict{outcome: Absent, reason: nothing}
	}
}

func (j *judge) pointers(route Route, carrier *Fetch, nothing Reason, pointers []Pointer) verdict {
	best := carried(carrier, nothing)
	for i := range pointers {
		v := j.pointer(route, &pointers[i])
		if v.outcome == Found && carrier != nil {
			source := &v.sources[0]
			source.PlainHTTP = source.PlainHTTP || carrier.plainHTTP()
			source.Forwarded = source.Forwarded || source.OffSite && j.offSite(carrier.Last().URL)
		}
		best.add(v)
	}
	return best
}

func (j *judge) pointer(route Route, p *Pointer) verdict {
	return p.verdict(j.path(route, &p.Fetch))
}

// Dead reports whether the pointer surely leads to neither a manifest nor a registry.
func (p *Pointer) Dead() bool {
	target := notManifest(p.Fetch.Body.Kind)
	if trouble := p.Fetch.Trouble(); trouble != NoReason {
		target = missed(trouble)
	}
	return p.verdict(target).outcome == Broken
}

// verdict turns what a URL gave into what pointing at it means: the site meant to publish there.
func (p *Pointer) verdict(target verdict) verdict {
	unusable := target.reason.namesNoHost() || target.reason == ForbiddenAddress || target.reason == BadURL
	switch {
	case target.outcome == Found:
		target.sources[0].Via, target.sources[0].Relation = p.Via, p.Relation
	case target.outcome == Absent, unusable && !p.Fetch.Answered():
		target.outcome = Broken
	}
	return target
}

func (j *judge) blocks(try *Try) verdict {
	best := carried(try.Home, NoBlock)
	for _, block := range try.Blocks {
		if kind, doc := j.classify(block, true); kind == KindManifest && doc != nil && try.Home != nil {
			best.add(j.found(JSONLD, try.Home, block, len(doc.Entries)))
		} else {
			best.add(notManifest(kind))
		}
	}
	return best
}

func (j *judge) dns(names []DNSName) verdict {
	var best verdict
	for i := range names {
		v := j.dnsName(&names[i])
		if best.reason == NoRecord && v.outcome == Absent {
			best.reason = v.reason
		}
		best.add(v)
	}
	return best
}

func (j *judge) dnsName(name *DNSName) verdict {
	best := verdict{outcome: Absent, reason: NoRecord}
	if name.Wildcard {
		best.reason = Wildcard
	}
	for _, query := range name.Queries {
		if query.failed() {
			best.add(verdict{outcome: Unknown, reason: query.Failure})
		}
	}
	for i := range name.Pointers {
		if p := &name.Pointers[i]; name.Label == LabelSearch {
			best.add(p.verdict(j.search(&p.Fetch)))
		} else {
			best.add(j.pointer(DNS, p))
		}
	}
	if name.Label == LabelIndex && best.outcome == Broken {
		// Another protocol uses this name too, so the record need not mean ARD.
		best.outcome = Absent
	}
	return best
}

func (j *judge) search(f *Fetch) verdict {
	if trouble := f.Trouble(); trouble != NoReason {
		return missed(trouble)
	}
	if kind, _ := ClassifySearch(j.bodies[f.Body.SHA256]); kind != KindRegistry {
		return verdict{outcome: Absent, reason: NotRegistry}
	}
	v := j.found(DNS, f, f.Body, 0)
	v.sources[0].Registry = true
	return v
}
