package report

import (
	"net/http"
	"slices"
	"strings"

	"github.com/ardprobe/ardprobe/ard"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
)

// rowFacts is what counting rules need of a row. It is comparable, so rows with the same facts are
// counted together.
type rowFacts struct {
	// site has each route's outcome anywhere on the site, and listed that at the listed name.
	site, listed  [evidence.RouteCount]results.Outcome
	any200, loose results.Outcome
	status        results.Status
	seen          visibility
	valid         results.Grade
	// answered holds the routes at which the listed name gave an HTTP status, and notRefused those at which it
	// did not refuse us either. forbidden holds those that robots.txt kept us from.
	answered, notRefused, forbidden evidence.RouteSet
	guessed                         bool
}

func rowFactsOf(row *results.Row, seen visibility) rowFacts {
	s := rowFacts{site: row.Outcomes, listed: row.Outcomes, any200: row.Any200, loose: row.Loose, status: row.Status, seen: seen, valid: grade(row, results.RungValid)}
	paths := row.ListedPaths()
	s.listed[evidence.ARDJSON], s.listed[evidence.AICatalogJSON] = paths.ARDJSON, paths.AICatalogJSON
	for route := range evidence.Agentmap + 1 {
		switch outcome := s.listed[route]; outcome {
		case results.Skipped:
		case row.Outcomes[route]:
			s.note(route, outcome, row.Reasons[route])
		default:
			// The row's reason is another host's.
			s.note(route, outcome, evidence.NoReason)
		}
	}
	return s
}

func (s *rowFacts) note(route evidence.Route, outcome results.Outcome, reason evidence.Reason) {
	answered, refused := outcome.Conclusive(), false
	switch reason {
	case evidence.NoHTTPS:
		answered = false
	case evidence.RobotsDisallow:
		s.forbidden = s.forbidden.With(route)
		answered, refused = true, true
	case evidence.Challenge, evidence.Gate, evidence.DeniesMissing, evidence.RetryAfter, evidence.CutBody, evidence.TooManyRedirects,
		http.StatusUnauthorized, http.StatusForbidden, http.StatusTooManyRequests:
		answered, refused = true, true
	case evidence.TooLarge, evidence.TooDeep, evidence.BadEncoding, evidence.CatchAll:
		answered = true
	default:
		answered, refused = answered || reason.IsHTTPStatus(), reason >= http.StatusInternalServerError
	}
	if answered {
		s.answered = s.answered.With(route)
	}
	if answered && !refused {
		s.notRefused = s.notRefused.With(route)
	}
}

// reasonsMayBeOtherHosts reports whether the row's reasons for the paths may be another host's, and so do
// not tell whether the listed name answered.
func reasonsMayBeOtherHosts(row *results.Row) bool {
	return row.ListedAlone != nil && (row.ListedAlone.ARDJSON == results.Unknown || row.ListedAlone.AICatalogJSON == results.Unknown)
}

// noteListed takes from the evidence what the listed name's paths answered.
func (s *rowFacts) noteListed(o *evidence.Observation) {
	s.answered, s.notRefused, s.forbidden = 0, 0, 0
	for try := range o.TriesAt(evidence.Listed) {
		for route := range results.WellKnown.Routes().All() {
			if f := try.Look(route).Document; f != nil {
				s.note(route, s.listed[route], f.Trouble())
			}
		}
	}
}

// okResponse is an answer with status 200 where a manifest might be.
type okResponse struct {
	route                   evidence.Route
	otherHost, plainHTTP    bool
	redirects               int
	contentType             string
	relation, label, record string
	// counted says that the row has the body among its sources.
	counted bool
	bodyShape
	digest evidence.Digest
}

// okResponsesOf finds the answers with status 200 among the requests that the method makes. Their bodies are not yet tested.
func okResponsesOf(row *results.Row, o *evidence.Observation, method results.Method) (responses []okResponse) {
	add := func(h okResponse, f *evidence.Fetch, body evidence.Body) {
		if f.Last().Status != http.StatusOK {
			return
		}
		h.redirects, h.plainHTTP = max(h.redirects, len(f.Hops)-1), h.plainHTTP || f.PlainHTTP()
		h.contentType = strings.ToLower(f.Last().ContentType)
		if h.route == evidence.JSONLD || f.Trouble() == evidence.NoReason {
			h.digest = body.SHA256
		}
		h.counted = slices.ContainsFunc(row.Sources, func(s results.Source) bool {
			return s.Route == h.route && s.SHA256 == body.SHA256 && (h.otherHost || !s.OtherHost)
		})
		responses = append(responses, h)
	}
	for i := range o.Tries {
		try := &o.Tries[i]
		if try.Origin.IsPort80() || try.Origin != evidence.Listed && method != results.Full {
			continue
		}
		for route := range method.Routes().All() {
			look, base := try.Look(route), okResponse{route: route, otherHost: try.Origin != evidence.Listed}
			if look.Document != nil {
				add(base, look.Document, look.Document.Body)
			}
			for _, block := range look.Blocks {
				add(base, look.Carrier, block)
			}
			for _, p := range look.Pointers {
				if look.Carrier != nil {
					h, carrier := base, p.Within(look.Carrier)
					h.relation, h.redirects, h.plainHTTP = p.Relation, len(carrier.Hops)-1, carrier.PlainHTTP()
					add(h, &p.Fetch, p.Fetch.Body)
				}
			}
			for _, name := range look.Names {
				for _, p := range name.Pointers {
					add(okResponse{route: route, label: name.Label, record: p.Via}, &p.Fetch, p.Fetch.Body)
				}
			}
		}
	}
	return responses
}

// bodyShape is what the lax tests find in a body.
type bodyShape struct {
	// loose is the test BodyEntriesOrEntry, and array the test BodyEntriesArray.
	loose, array bool
	entries      int
}

func shapeOf(doc *ard.Document) bodyShape {
	entries, loose := doc.LooseEntries()
	return bodyShape{loose, doc.HasEntriesArray(), entries}
}

// decidedByRow reports whether the row alone says if a domain meets the choices.
func (c *Choices) decidedByRow() bool {
	switch {
	case c.LinkRelation != "" || c.DNSLabel != "" || c.DNSType != "" || c.MaxRedirects != nil || c.HTTPSOnly || c.ContentType != "":
		return false
	case c.laxBody():
		return (c.Body == BodyAnything || c.Body == BodyEntriesOrEntry) && c.Host == HostListed && c.routes() == results.WellKnown.Routes()
	default:
		return c.Host != HostListed || c.pathsOnly()
	}
}

// judge says whether a domain meets the choices, and whether it is in their denominator.
func (c *Choices) judge(s *rowFacts, responses []okResponse) (meets, counted bool) {
	outcomes := &s.site
	if c.Host == HostListed {
		outcomes = &s.listed
	}
	found, seen := s.status == results.StatusServing, s.seen != unseen
	if c.Paths != nil {
		found, seen = false, true
		for _, route := range c.Paths {
			found, seen = found || outcomes[route] == results.Found, seen && outcomes[route].Conclusive()
		}
	}
	switch {
	case !c.decidedByRow():
		meets = slices.ContainsFunc(responses, c.passes)
	case c.Body == BodyAnything:
		meets, seen = s.any200 == results.Found, seen && s.any200.Conclusive()
	case c.Body == BodyEntriesOrEntry:
		meets, seen = s.loose == results.Found, seen && s.loose.Conclusive()
	default:
		meets = found
	}
	if c.Body == BodyValid {
		meets, seen = meets && s.valid == results.Passed, seen && s.valid != results.Unverifiable
	}

	asked := c.routes()
	if asked&results.WellKnown.Routes() == 0 {
		asked = results.WellKnown.Routes()
	}
	// Where the listed name is silent, another host of the site may have answered.
	elsewhere := c.Host != HostListed && s.status == results.StatusNotServing && s.site != s.listed
	switch c.Denominator {
	case OfList:
		return meets, true
	case OfAnswered:
		return meets, meets || elsewhere || s.answered&results.WellKnown.Routes() != 0
	case OfNotRefused:
		return meets, meets || elsewhere || s.notRefused&asked&results.WellKnown.Routes() != 0
	default:
		return meets, seen
	}
}

func (c *Choices) passes(h okResponse) bool {
	switch {
	case c.Host == HostListed && h.otherHost,
		c.Paths != nil && !slices.Contains(c.Paths, h.route),
		c.LinkRelation != "" && h.route == evidence.Link && h.relation != c.LinkRelation && h.relation != evidence.RelBoth,
		h.route == evidence.DNS && (c.DNSLabel != "" && h.label != c.DNSLabel || c.DNSType != "" && h.record != c.DNSType),
		c.MaxRedirects != nil && h.redirects > *c.MaxRedirects,
		c.HTTPSOnly && h.plainHTTP,
		!strings.Contains(h.contentType, strings.ToLower(c.ContentType)):
		return false
	}
	switch c.Body {
	case BodyAnything:
		return true
	case BodyEntriesOrEntry:
		return h.loose
	case BodyEntriesArray:
		return h.array
	case BodyOneOrMore:
		return h.array && h.entries > 0
	default:
		return h.counted
	}
}
