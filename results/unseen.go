package results

import "slices"

// UnseenRoutes returns the routes that may hold documents which the row lacks.
func (r *Row) UnseenRoutes() (unseen []Route) {
	for route := range RouteCount {
		if r.Outcomes[route] == Unknown || slices.Contains(r.PartlySeen, route) {
			unseen = append(unseen, route)
		}
	}
	return unseen
}

// partlySeen reports whether some page, block, pointer or record of a route could not be followed to
// an answer. One that works makes the route found, whatever came of the others.
func (o *Observation) partlySeen(route Route) bool {
	for i := range o.Tries {
		try := &o.Tries[i]
		if route == JSONLD && try.Home != nil && (o.Unanswered(try.Home.URL()) || slices.ContainsFunc(try.Blocks, Body.unread)) {
			return true
		}
		for served, f := range try.Fetches() {
			if served == route && o.Unanswered(f.URL()) {
				return true
			}
		}
	}
	return route == DNS && o.UnansweredQuery()
}

func (b Body) unread() bool { return b.Kind == KindUnread || b.Kind == KindTooDeep }

// Unanswered reports whether a URL was asked for, and no try learnt what is there.
func (o *Observation) Unanswered(url string) bool {
	asked := false
	for i := range o.Tries {
		for _, f := range o.Tries[i].Fetches() {
			if f.URL() != url {
				continue
			}
			if f.conclusive(f == o.Tries[i].Home || f == o.Tries[i].Robots) {
				return false
			}
			asked = true
		}
	}
	return asked
}

// conclusive asks nothing of the body of a carrier, of which only the signals are kept.
func (f *Fetch) conclusive(carrier bool) bool {
	if f.Trouble() == NoReason {
		return carrier || !f.Body.unread()
	}
	return (&Pointer{Fetch: *f}).Dead()
}

// UnansweredQuery reports whether a DNS query failed in the last try that made any.
func (o *Observation) UnansweredQuery() bool {
	for _, try := range slices.Backward(o.Tries) {
		if len(try.DNS) > 0 {
			return slices.ContainsFunc(try.DNS, func(name DNSName) bool { return slices.ContainsFunc(name.Queries, Query.failed) })
		}
	}
	return false
}

func (q Query) failed() bool { return q.Failure != NoReason && q.Failure != NXDomain }
