package results

import (
	"slices"

	"github.com/ardprobe/ardprobe/results/evidence"
)

// UnseenRoutes returns the routes that may hold documents which the row lacks.
func (r *Row) UnseenRoutes() (unseen []evidence.Route) {
	for route := range evidence.RouteCount {
		if r.Outcomes[route] == Unknown || slices.Contains(r.PartlySeen, route) {
			unseen = append(unseen, route)
		}
	}
	return unseen
}

// partlySeen reports whether some page, block, pointer or record of a route could not be followed to
// an answer. One that works makes the route found, whatever came of the others.
func partlySeen(o *evidence.Observation, site Site, route evidence.Route) bool {
	for i := range o.Tries {
		try := &o.Tries[i]
		if !route.InDNS() && !slices.Contains(site.Origins, try.Origin) {
			continue
		}
		if route == evidence.JSONLD && try.Home != nil && (Unanswered(o, try.Home.URL()) || slices.ContainsFunc(try.Blocks, evidence.Body.Unread)) {
			return true
		}
		for served, f := range try.Fetches() {
			if served == route && Unanswered(o, f.URL()) {
				return true
			}
		}
	}
	return o.UnansweredQuery(route)
}

// Unanswered reports whether a URL was asked for, and no try learnt what is there.
func Unanswered(o *evidence.Observation, url string) bool {
	asked := false
	for i := range o.Tries {
		for _, f := range o.Tries[i].Fetches() {
			if f.URL() != url {
				continue
			}
			if conclusive(f, f == o.Tries[i].Home || f == o.Tries[i].Robots) {
				return false
			}
			asked = true
		}
	}
	return asked
}

// conclusive asks nothing of the body of a carrier, of which only the signals are kept.
func conclusive(f *evidence.Fetch, carrier bool) bool {
	if f.Trouble() == evidence.NoReason {
		return carrier || !f.Body.Unread()
	}
	return Dead(&evidence.Pointer{Fetch: *f})
}
