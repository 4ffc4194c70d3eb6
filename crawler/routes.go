package crawler

import (
	"github.com/ardprobe/ardprobe/resolver"
	"github.com/ardprobe/ardprobe/results/evidence"
)

// prober makes the requests of one route. The table of routes is in package evidence, where the judge
// can read it too, and each route's file registers its prober here.
type prober struct {
	// recordType is what to ask first at the route's DNS names, if it has any.
	recordType uint16
	// look is given the answers to those questions, and adds what it sees to the try.
	look func(p *round, route evidence.Route, answers []resolver.Answer)
}

var probers [evidence.RouteCount]prober

func register(key string, p prober) {
	var route evidence.Route
	if err := route.UnmarshalText([]byte(key)); err != nil {
		panic(err)
	}
	probers[route] = p
}

// onWeb is the prober of a route that starts at the domain's website.
func onWeb(look func(*round)) prober {
	return prober{look: func(r *round, _ evidence.Route, _ []resolver.Answer) { look(r) }}
}

// url returns the URL of a path at the origin that is being tried.
func (r *round) url(path string) string { return r.visit.URL(r.try.Origin, path) }

// routes returns those that the probe tries.
func (r *round) routes() evidence.RouteSet {
	if r.visit.Page != "" {
		return evidence.PageRoutes
	}
	return r.Settings.Method.Routes()
}
