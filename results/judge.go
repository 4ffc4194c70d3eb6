package results

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ardprobe/ardprobe/ard"
	"github.com/ardprobe/ardprobe/results/evidence"
)

// Judge gives the verdict on an observation under a method. It is a pure function, and fails only
// if bodies lacks one that the observation refers to.
func Judge(o *evidence.Observation, method Method, bodies evidence.Bodies) (Judgement, error) {
	j, err := newJudge(o, method, bodies)
	if err != nil {
		return Judgement{}, err
	}
	return Judgement{j.routes(), j}, nil
}

// Judgement is a row without its grades, which package quality adds.
type Judgement struct {
	Row   Row
	judge *judge
}

// Manifests returns all the manifests by depth, those of the routes first.
func (j Judgement) Manifests() []*Manifest {
	return j.judge.manifests(j.Row.Sources, j.judge.recordedCatalogs())
}

func newJudge(o *evidence.Observation, method Method, bodies evidence.Bodies) (*judge, error) {
	if len(o.Tries) == 0 {
		return nil, fmt.Errorf("the evidence for %s holds no try", o.Domain)
	}
	for digest := range o.Digests() {
		if _, ok := bodies[digest]; !ok {
			return nil, fmt.Errorf("the evidence for %s lacks the body %s", o.Domain, digest)
		}
	}
	return &judge{Observation: o, method: method, bodies: bodies}, nil
}

// routes gives the part of the row that rests on the routes alone.
func (j *judge) routes() Row {
	o := j.Observation
	row := Row{Domain: o.Domain + o.Page, Worker: o.Worker, ProbedAt: o.Tries[0].At}
	site := FindSite(o, j.method)
	for route := range evidence.RouteCount {
		v := j.route(route, site)
		row.Outcomes[route], row.Reasons[route] = v.Outcome, v.Reason
		row.Sources = append(row.Sources, v.sources...)
		if v.Outcome == Found && !WellKnown.Tries(route) && partlySeen(o, site, route) {
			row.PartlySeen = append(row.PartlySeen, route)
		}
	}
	row.Status, row.Host = status(o, &row, site), site.otherHost(o)
	row.Entries = j.countEntries(row.Sources)
	listed := FindSite(o, WellKnown)
	if j.method == Full && len(o.Origins()) > 1 {
		alone := ListedPaths{j.route(evidence.ARDJSON, listed).Outcome, j.route(evidence.AICatalogJSON, listed).Outcome}
		if alone != row.ListedPaths() {
			row.ListedAlone = &alone
		}
	}
	if listed.Missing == evidence.NoReason {
		row.Any200, row.Loose = j.overPaths(any200), j.overPaths(j.looseOutcome)
	}
	return row
}

type judge struct {
	*evidence.Observation
	method Method
	bodies evidence.Bodies
	parsed map[parsedKey]parsedBody
}

// The same bytes read differently as a file and as a JSON-LD block.
type parsedKey struct {
	digest evidence.Digest
	block  bool
}

type parsedBody struct {
	kind evidence.Kind
	doc  *ard.Document
}

// classify reads a stored body again, so that the verdict rests on the bytes and today's rules.
func (j *judge) classify(body evidence.Body, block bool) (evidence.Kind, *ard.Document) {
	if body.SHA256.IsZero() {
		return body.Kind, nil
	}
	key := parsedKey{body.SHA256, block}
	parsed, ok := j.parsed[key]
	if !ok {
		classify := evidence.Classify
		if block {
			classify = evidence.ClassifyBlock
		}
		parsed.kind, parsed.doc = classify(j.bodies[body.SHA256])
		if j.parsed == nil {
			j.parsed = map[parsedKey]parsedBody{}
		}
		j.parsed[key] = parsed
	}
	return parsed.kind, parsed.doc
}

// route joins what the site's origins say. The best outcome counts: found, then unknown, broken and absent.
func (j *judge) route(route evidence.Route, site Site) Verdict {
	var joined Verdict
	switch {
	case !j.KnownRoutes.Set().Has(route):
		return Verdict{Outcome: Skipped, Reason: evidence.NotTried}
	case !j.method.Tries(route), !j.Place.Routes().Has(route):
		return Verdict{Outcome: Skipped, Reason: evidence.NotInMethod}
	case j.Tries[0].OptedOut:
		return Verdict{Outcome: Skipped, Reason: evidence.OptedOut}
	case j.Page != "" && !evidence.PageRoutes.Has(route):
		return Verdict{Outcome: Skipped, Reason: cmp.Or(site.Missing, evidence.NotInMethod)}
	case route.InDNS():
		joined = j.routeAt(route, evidence.Listed)
	case site.PlainHTTP && j.routeAt(route, site.Origins[0]).Outcome == Found:
		return Verdict{Outcome: Broken, Reason: evidence.NoHTTPS}
	case site.PlainHTTP:
		return Verdict{Outcome: Absent, Reason: evidence.NoHTTPS}
	case site.Missing != evidence.NoReason:
		return Verdict{Outcome: Skipped, Reason: site.Missing}
	default:
		for _, origin := range site.down {
			// A host whose site is down may still serve plain files.
			if v := j.routeAt(route, origin); v.Outcome == Found {
				joined.add(v)
			}
		}
		for _, origin := range site.Origins {
			joined.add(j.routeAt(route, origin))
		}
	}
	if joined.Outcome == Skipped {
		return Verdict{Outcome: Unknown, Reason: evidence.Panic}
	}
	return joined
}

// routeAt joins what the tries at one origin say. What any try found stays found, and otherwise the first
// conclusive look counts.
func (j *judge) routeAt(route evidence.Route, origin evidence.Origin) (joined Verdict) {
	for try := range j.TriesAt(origin) {
		switch later := j.routeInTry(route, try); {
		case later.Outcome == Found:
			// A document that changed between the tries is still one document.
			later.sources = slices.DeleteFunc(later.sources, func(again Source) bool {
				return route != evidence.JSONLD && slices.ContainsFunc(joined.sources, func(s Source) bool { return s.URL == again.URL })
			})
			joined.add(later)
		case joined.Outcome == Skipped, later.Outcome.Conclusive() && !joined.Outcome.Conclusive():
			joined = later
		case try.SecondLook > 0 && later.Outcome == Unknown && joined.Outcome == Unknown && (joined.Reason.NamesNoHost() || !try.ShowsNothingNew()):
			// The second look reached a server, or found an address, so its reason says more.
			joined = later
		}
	}
	for i := range joined.sources {
		joined.sources[i].OtherHost = origin != evidence.Listed
	}
	return joined
}

func status(o *evidence.Observation, row *Row, site Site) Status {
	switch {
	case slices.Contains(row.Outcomes[:], Found):
		return StatusServing
	case o.Tries[0].OptedOut:
		return StatusOptedOut
	case slices.Contains(row.Outcomes[:], Unknown):
		return StatusUnknown
	case site.Missing != evidence.NoReason && !site.PlainHTTP:
		return StatusNoSite
	default:
		return StatusNotServing
	}
}

func (j *judge) countEntries(sources []Source) int {
	return CountEntries(sources, j.method, func(source Source) []ard.Entry {
		_, doc := j.classify(evidence.Body{SHA256: source.SHA256}, source.Route == evidence.JSONLD)
		return doc.Entries
	})
}

// CountEntries counts each entry as often as the document that repeats it most, so that a lone
// document counts as served.
func CountEntries(sources []Source, method Method, entriesOf func(Source) []ard.Entry) int {
	total := 0
	// The probe of the method Published reports the length of one array, and never joins two.
	if len(sources) <= 1 || method == Published {
		for _, source := range sources {
			total = max(total, source.Entries)
		}
		return total
	}
	counted, seen := map[ard.Key]int{}, map[evidence.Digest]bool{}
	for _, source := range sources {
		if source.Entries == 0 || seen[source.SHA256] {
			continue
		}
		seen[source.SHA256] = true
		here := map[ard.Key]int{}
		for _, entry := range entriesOf(source) {
			key := entry.Key()
			if here[key]++; here[key] > counted[key] {
				counted[key]++
				total++
			}
		}
	}
	return total
}
