package results

import (
	"net/http"
	"slices"

	"github.com/ardprobe/ardprobe/results/evidence"
)

// Verdict is the outcome of a route, or of one of its pointers.
type Verdict struct {
	Outcome Outcome
	Reason  evidence.Reason
	sources []Source
}

// add keeps the better outcome, and every distinct document.
func (v *Verdict) add(other Verdict) {
	if other.Outcome > v.Outcome {
		v.Outcome, v.Reason = other.Outcome, other.Reason
	}
	for _, source := range other.sources {
		if i := slices.IndexFunc(v.sources, source.sameDocument); i < 0 {
			v.sources = append(v.sources, source)
		} else if v.sources[i].Relation != source.Relation {
			v.sources[i].Relation = evidence.RelBoth
		}
	}
}

func (s Source) sameDocument(other Source) bool { return s.SHA256 == other.SHA256 }

// routeInTry is Skipped if the try left the route out.
func (j *judge) routeInTry(route evidence.Route, try *evidence.Try) Verdict {
	switch look := try.Look(route); {
	case look.Document != nil:
		return j.inContext(try, look.Document, j.path(route, look.Document))
	case look.Carrier != nil:
		return j.inContext(try, look.Carrier, j.carried(route, try, look))
	default:
		return j.dns(route, look.Names)
	}
}

// inContext corrects the verdict on one of a site's own paths by what its other paths gave.
func (j *judge) inContext(try *evidence.Try, f *evidence.Fetch, alone Verdict) Verdict {
	switch {
	case j.method == Published:
	case alone.Outcome == Absent && j.atGate(try.Origin, f):
		return Verdict{Outcome: Unknown, Reason: evidence.Gate}
	case alone.Outcome == Unknown && j.deniedAsMissing(try, f):
		return Verdict{Outcome: Absent, Reason: evidence.DeniesMissing}
	}
	return alone
}

// VerdictOnFailure says what a fetch that gave no whole body with status 200 proves.
func VerdictOnFailure(trouble evidence.Reason) Verdict {
	switch trouble {
	case http.StatusNotFound, http.StatusGone, http.StatusNoContent:
		return Verdict{Outcome: Absent, Reason: trouble}
	default:
		return Verdict{Outcome: Unknown, Reason: trouble}
	}
}

// path judges a fetch that should give a manifest.
func (j *judge) path(route evidence.Route, f *evidence.Fetch) Verdict {
	return j.pathUnder(j.method, route, f)
}

func (j *judge) pathUnder(method Method, route evidence.Route, f *evidence.Fetch) Verdict {
	if f == nil {
		return Verdict{}
	}
	if f.Garbled() && method != Published {
		return Verdict{Outcome: Broken, Reason: evidence.BadEncoding}
	}
	if trouble := f.Trouble(); trouble != evidence.NoReason {
		return VerdictOnFailure(trouble)
	}
	kind, doc := j.classify(f.Body, false)
	if method == Published && doc != nil {
		if entries, ok := doc.LooseEntries(); ok {
			return j.found(route, f, f.Body, entries)
		}
	}
	if kind == evidence.KindUnmarked {
		if doubt := VerdictOnControl(f.Control, j.isManifest); doubt.Outcome != Skipped {
			return doubt
		}
	}
	if doc != nil && doc.IsManifest() {
		return j.found(route, f, f.Body, len(doc.Entries))
	}
	return VerdictOnKind(kind)
}

// VerdictOnKind says what a body that is no manifest proves.
func VerdictOnKind(kind evidence.Kind) Verdict {
	switch kind {
	case evidence.KindEmpty:
		return Verdict{Outcome: Absent, Reason: evidence.EmptyBody}
	case evidence.KindMarkup:
		return Verdict{Outcome: Absent, Reason: evidence.HTMLPage}
	case evidence.KindOther, evidence.KindLoose:
		return Verdict{Outcome: Absent, Reason: evidence.NotManifest}
	case evidence.KindMalformed:
		return Verdict{Outcome: Broken, Reason: evidence.Malformed}
	case evidence.KindTooDeep:
		return Verdict{Outcome: Unknown, Reason: evidence.TooDeep}
	default:
		return Verdict{Outcome: Unknown, Reason: evidence.TooLarge}
	}
}

// VerdictOnControl returns the verdict that a made-up path forces on an unmarked document, or Skipped if
// the document stands.
func VerdictOnControl(f *evidence.Fetch, alike func(evidence.Body) bool) Verdict {
	if f == nil {
		return Verdict{Outcome: Unknown, Reason: evidence.CatchAll}
	}
	trouble := f.Trouble()
	if trouble.Transient() || trouble != evidence.NoReason && !trouble.IsHTTPStatus() {
		return Verdict{Outcome: Unknown, Reason: trouble}
	}
	if alike(f.Body) {
		return Verdict{Outcome: Absent, Reason: evidence.CatchAll}
	}
	return Verdict{}
}

func (j *judge) isManifest(body evidence.Body) bool {
	kind, _ := j.classify(body, false)
	return kind == evidence.KindUnmarked || kind == evidence.KindManifest
}

func (j *judge) found(route evidence.Route, f *evidence.Fetch, body evidence.Body, entries int) Verdict {
	source := Source{Route: route, URL: f.Last().URL, SHA256: body.SHA256, Entries: entries, PlainHTTP: f.PlainHTTP()}
	source.OffSite = j.offSite(source.URL)
	source.Forwarded = source.OffSite && !j.offSite(f.Hops[0].URL)
	return Verdict{Outcome: Found, sources: []Source{source}}
}

func (j *judge) offSite(url string) bool {
	return evidence.RegistrableDomain(evidence.Host(url)) != evidence.RegistrableDomain(j.Domain)
}

// carried judges a page or file, and the pointers and blocks in it.
func (j *judge) carried(route evidence.Route, try *evidence.Try, look evidence.Look) Verdict {
	// What stands on another site is the domain's only if the domain is another name for that site.
	counts := func(carrier *evidence.Fetch) bool {
		return len(carrier.Hops) < 2 || j.OwnsURL(carrier.Last().URL) || j.isAlias(try.Origin, carrier.Last().URL)
	}
	best, own := Verdict{Outcome: Absent, Reason: look.Nothing}, counts(look.Carrier)
	if !own {
		best.Reason, look.Blocks = evidence.OtherSite, nil
	} else if trouble := look.Carrier.Trouble(); trouble != evidence.NoReason {
		best = VerdictOnFailure(trouble)
	}
	for i := range look.Pointers {
		carrier := look.Pointers[i].Within(look.Carrier)
		if !counts(carrier) {
			continue
		}
		v := j.pointer(route, &look.Pointers[i])
		if target := &look.Pointers[i].Fetch; j.deniedAsMissing(try, target) && DeniedLikeOwnPath(try, target) {
			v = Verdict{Outcome: Broken, Reason: evidence.DeniesMissing}
		}
		if v.Outcome == Found {
			source := &v.sources[0]
			source.PlainHTTP = source.PlainHTTP || carrier.PlainHTTP()
			source.Forwarded = source.Forwarded || source.OffSite && j.offSite(carrier.Last().URL)
		}
		best.add(v)
	}
	for _, block := range look.Blocks {
		if kind, doc := j.classify(block, true); kind == evidence.KindManifest && doc != nil {
			best.add(j.found(route, look.Carrier, block, len(doc.Entries)))
		} else {
			best.add(VerdictOnKind(kind))
		}
	}
	return best
}

func (j *judge) pointer(route evidence.Route, p *evidence.Pointer) Verdict {
	return VerdictOnPointer(p, j.path(route, &p.Fetch))
}

// Dead reports whether the pointer surely leads to neither a manifest nor a registry.
func Dead(p *evidence.Pointer) bool {
	target := VerdictOnKind(p.Fetch.Body.Kind)
	if trouble := p.Fetch.Trouble(); trouble != evidence.NoReason && !p.Fetch.Garbled() {
		target = VerdictOnFailure(trouble)
	}
	return VerdictOnPointer(p, target).Outcome == Broken
}

// VerdictOnPointer turns what a URL gave into what pointing at it means: the site meant to publish there.
func VerdictOnPointer(p *evidence.Pointer, target Verdict) Verdict {
	unusable := target.Reason.NamesNoHost() || target.Reason == evidence.ForbiddenAddress || target.Reason == evidence.BadURL
	switch {
	case target.Outcome == Found:
		target.sources[0].Via, target.sources[0].Relation = p.Via, p.Relation
	case target.Outcome == Absent, unusable && !p.Fetch.Answered():
		target.Outcome = Broken
	}
	return target
}

func (j *judge) dns(route evidence.Route, names []evidence.DNSName) Verdict {
	var best Verdict
	for i := range names {
		v := j.dnsName(route, &names[i])
		if best.Reason == evidence.NoRecord && v.Outcome == Absent {
			best.Reason = v.Reason
		}
		best.add(v)
	}
	return best
}

func (j *judge) dnsName(route evidence.Route, name *evidence.DNSName) Verdict {
	best := Verdict{Outcome: Absent, Reason: evidence.NoRecord}
	if name.Wildcard {
		best.Reason = evidence.Wildcard
	}
	for _, query := range name.Queries {
		if query.Failed() {
			best.add(Verdict{Outcome: Unknown, Reason: query.Failure})
		}
	}
	for i := range name.Pointers {
		p := &name.Pointers[i]
		if name.Label == evidence.LabelSearch {
			best.add(VerdictOnPointer(p, j.search(&p.Fetch)))
		} else {
			best.add(j.pointer(route, p))
		}
	}
	if name.Label == evidence.LabelIndex && best.Outcome == Broken {
		// Another protocol uses this name too, so the record need not mean ARD.
		best.Outcome = Absent
	}
	return best
}

func (j *judge) search(f *evidence.Fetch) Verdict {
	if trouble := f.Trouble(); trouble != evidence.NoReason {
		return VerdictOnFailure(trouble)
	}
	if kind, _ := evidence.ClassifySearch(j.bodies[f.Body.SHA256]); kind != evidence.KindRegistry {
		return Verdict{Outcome: Absent, Reason: evidence.NotRegistry}
	}
	v := j.found(evidence.DNS, f, f.Body, 0)
	v.sources[0].Registry = true
	return v
}
