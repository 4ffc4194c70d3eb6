package crawler

import (
	"slices"
	"strings"

	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
)

// maxOrigins bounds the origins at which one domain's routes are asked.
const maxOrigins = 6

// nextOrigin returns an origin that the evidence so far calls for and lacks, and the routes to ask there.
// There are none if the search is over.
func nextOrigin(o *evidence.Observation) (evidence.Origin, evidence.RouteSet) {
	asked := o.Origins()
	if len(asked) == maxOrigins {
		return evidence.Listed, 0
	}
	isNew := func(origin evidence.Origin) bool { return !slices.Contains(asked, origin) }
	for i := range o.Tries {
		if origin, routes := whereHomeLeads(o, &o.Tries[i]); routes != 0 && isNew(origin) {
			return origin, routes
		}
	}
	if !o.Down(evidence.Listed) {
		return evidence.Listed, 0
	}
	hosts := []string{o.Domain}
	if twin := evidence.Twin(o.Domain); twin != "" {
		hosts = append(hosts, twin)
		if isNew(o.HTTPS(twin)) {
			return o.HTTPS(twin), evidence.WebRoutes
		}
	}
	for _, host := range hosts {
		if origin := evidence.Port80(host); isNew(origin) && worthPort80(o, host) {
			return origin, evidence.PageRoutes.With(evidence.Agentmap)
		}
	}
	return evidence.Listed, 0
}

// whereHomeLeads returns the last of the site's hosts on the way to the try's home page, with the routes
// that are still to be asked there.
func whereHomeLeads(o *evidence.Observation, try *evidence.Try) (evidence.Origin, evidence.RouteSet) {
	way := try.Home
	if way == nil || len(way.Hops) < 2 && !try.Origin.IsPort80() || evidence.Twin(o.Domain) == "" {
		return evidence.Listed, 0
	}
	// If robots.txt kept us from the home page, its own redirects show the way.
	if try.Origin.IsPort80() && !way.Answered() && try.Robots != nil {
		way = try.Robots
	}
	last := len(way.Hops) - 1
	for last > 0 && !o.OwnsURL(way.Hops[last].URL) {
		last--
	}
	hop := way.Hops[last]
	host := evidence.Host(hop.URL)
	switch {
	case try.Origin.IsPort80():
		return o.HTTPS(host), evidence.WebRoutes
	case hop.Status == 0 && way.Failure != evidence.RobotsDisallow:
		return evidence.Listed, 0
	}
	var routes evidence.RouteSet
	for route, path := range [...]string{evidence.ARDJSON: evidence.ARDPath, evidence.AICatalogJSON: evidence.AICatalogPath, evidence.Agentmap: "/robots.txt"} {
		if path != "" && !o.Reached("https://"+host+path) {
			routes = routes.With(evidence.Route(route))
		}
	}
	// Its own home page must show whether a host that was met on another port has a site on port 443, and
	// whether one that leads on to another site is an alias.
	if routes != 0 && (!strings.HasPrefix(hop.URL, "https://"+host+"/") || last < len(way.Hops)-1) {
		routes |= evidence.PageRoutes
	}
	return o.HTTPS(host), routes
}

// worthPort80 reports whether to ask a host's port 80. Where port 443 refuses, it may be the site itself.
// Where the listed name fails in another way, it may still lead to another of the site's hosts.
func worthPort80(o *evidence.Observation, host string) bool {
	origin := o.HTTPS(host)
	for try := range o.TriesAt(origin) {
		if try.Home != nil && try.Home.Failure == evidence.Refused {
			return origin == evidence.Listed || results.FindSite(o, results.Full).Missing != evidence.NoReason
		}
		if try.Home != nil && try.Home.Hops[0].Address.IsValid() || try.Robots != nil && try.Robots.Answered() {
			return origin == evidence.Listed && evidence.Twin(o.Domain) != ""
		}
	}
	return false
}
