package results

import "slices"

// UnseenRoutes returns the routes that may hold documents which the row lacks. One pointer that
// works makes a route found, whatever came of the others, so only for such a route is observe called.
func (r *Row) UnseenRoutes(observe func() (*Observation, error)) (unseen []Route, err error) {
	var o *Observation
	for route := range RouteCount {
		pointed := r.Outcomes[route] == Found && !WellKnown.Tries(route)
		if pointed && o == nil {
			if o, err = observe(); err != nil {
				return nil, err
			}
		}
		if r.Outcomes[route] == Unknown || pointed && o.partlySeen(route) {
			unseen = append(unseen, route)
		}
	}
	return unseen, nil
}

// partlySeen reports whether some pointer or record of a route could not be followed to an answer.
func (o *Observation) partlySeen(route Route) bool {
	for i := range o.Tries {
		for served, f := range o.Tries[i].Fetches() {
			if served == route && o.Unanswered(f.URL()) {
				return true
			}
		}
	}
	return route == DNS && o.UnansweredQuery()
}

// Unanswered reports whether a URL was asked for, and no try learnt what is there.
func (o *Observation) Unanswered(url string) bool {
	asked := false
	for i := range o.Tries {
		for _, f := range o.Tries[i].Fetches() {
			if f.URL() != url {
				continue
			}
			if f.conclusive() {
				return false
			}
			asked = true
		}
	}
	return asked
}

func (f *Fetch) conclusive() bool {
	if f.Trouble() == NoReason {
		return f.Body.Kind != KindTooDeep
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
