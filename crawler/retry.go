package crawler

import (
	"net/http"
	"slices"
	"time"

	"github.com/ardprobe/ardprobe/results/evidence"
)

const (
	// shortestPause gives a transient failure time to clear.
	shortestPause = 3 * time.Second
	// A host that asks for more than longestPause is not asked again.
	longestPause = time.Minute
)

// secondRound is what to ask again.
type secondRound struct {
	routes map[evidence.Origin]evidence.RouteSet
	// extras says that some request that bears on no route is worth repeating.
	extras bool
	// avoid names hosts to leave out, and slow the sites that seem to limit their rate of requests.
	avoid, slow []string
	pause       time.Duration
}

func (r *secondRound) wanted() bool { return r.extras || r.hasRoutes() }

// hasRoutes leaves out port 80, which is closed on too many sites to be worth a round by itself.
func (r *secondRound) hasRoutes() bool {
	for origin := range r.routes {
		if !origin.IsPort80() {
			return true
		}
	}
	return false
}

func (r *secondRound) repeat(origin evidence.Origin, route evidence.Route) {
	if r.routes == nil {
		r.routes = map[evidence.Origin]evidence.RouteSet{}
	}
	r.routes[origin] = r.routes[origin].With(route)
}

func planSecondRound(first *evidence.Observation) secondRound {
	again := secondRound{pause: shortestPause}
	for f := range first.Fetches() {
		again.notePace(f, first.Domain)
	}
	for i := range first.Tries {
		try := &first.Tries[i]
		ownPaths := try.OwnPaths()
		for route, f := range try.Fetches() {
			switch {
			// Only a second look, some seconds later, shows that a name has no address.
			case f.Failure.NamesNoHost() && try.Origin == evidence.Listed && !f.Answered() && evidence.Host(f.URL()) == first.Domain:
				for route := range evidence.AllRoutes.All() {
					again.repeat(try.Origin, route)
				}
			case f.Failure.NamesNoHost() && !f.Answered() && try.Origin != evidence.Listed && first.Tries[0].Home != nil && first.Tries[0].Home.Failure.NamesNoHost():
				again.repeat(try.Origin, route)
			// A denied path is judged by the home page that follows it, so both are asked again.
			case f.Denied() && slices.Contains(ownPaths[:], f) && try.Home != nil && again.mayRepeat(try.Home):
				again.repeat(try.Origin, route)
			case !again.mayRepeat(f):
			case route == evidence.NoRoute:
				again.extras = true
			default:
				again.repeat(try.Origin, route)
			}
		}
		for _, name := range try.DNS {
			if slices.ContainsFunc(name.Queries, func(q evidence.Query) bool { return q.Failure.Transient() }) {
				again.repeat(try.Origin, name.Route())
			}
		}
	}
	return again
}

func (r *secondRound) mayRepeat(f *evidence.Fetch) bool {
	return f.Transient() && !slices.Contains(r.avoid, evidence.Host(f.Last().URL))
}

// notePace takes from a fetch what its site said about how soon, and how fast, to ask again.
func (r *secondRound) notePace(f *evidence.Fetch, domain string) {
	if !f.Transient() {
		return
	}
	last := f.Last()
	if asked := time.Duration(last.RetryAfter) * time.Second; asked > longestPause {
		r.avoid = append(r.avoid, evidence.Host(last.URL))
	} else {
		r.pause = max(r.pause, asked)
	}
	// The evidence lacks the status of another host's robots.txt, which may have met the limit.
	host := evidence.Host(last.URL)
	if last.Status == http.StatusTooManyRequests || last.Status == http.StatusServiceUnavailable || f.Failure == evidence.RobotsUnreachable && host != domain {
		r.slow = append(r.slow, evidence.RegistrableDomain(host))
	}
}
