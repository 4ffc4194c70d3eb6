package crawler

import (
	"slices"
	"time"

	"github.com/ardprobe/ardprobe/results/evidence"
)

const (
	// shortestPause lets a passing fault pass.
	shortestPause = 3 * time.Second
	// A host that asks for more than longestPause is not asked again.
	longestPause = time.Minute
)

type secondTry struct {
	routes evidence.RouteSet
	// extras says that some request that bears on no route is worth repeating.
	extras bool
	avoid  []string
	pause  time.Duration
}

// secondTry reports whether the visit should get another try, and after what pause.
func (v *Visit) secondTry() (pause time.Duration, wanted bool) {
	if len(v.Tries) != 1 {
		return 0, false
	}
	again := planSecondTry(&v.Tries[0])
	return again.pause, again.extras || again.routes != 0
}

func planSecondTry(first *evidence.Try) secondTry {
	again := secondTry{pause: shortestPause}
	for _, f := range first.Fetches() {
		switch asked := time.Duration(f.Last().RetryAfter) * time.Second; {
		case !f.Transient():
		case asked > longestPause:
			again.avoid = append(again.avoid, evidence.Host(f.Last().URL))
		default:
			again.pause = max(again.pause, asked)
		}
	}
	for route, f := range first.Fetches() {
		switch {
		case !f.Transient() || slices.Contains(again.avoid, evidence.Host(f.Last().URL)):
		case route == evidence.NoRoute:
			again.extras = true
		default:
			again.routes = again.routes.With(route)
		}
	}
	for _, name := range first.DNS {
		if slices.ContainsFunc(name.Queries, func(q evidence.Query) bool { return q.Failure.Transient() }) {
			again.routes = again.routes.With(name.Route())
		}
	}
	return again
}
