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
	if twin := twinOf(o.Domain); twin != "" {
		if hosts = append(hosts, twin); isNew(o.HTTPS(twin)) {
			return o.HTTPS(twin), webRoutes
		}
	}
	for _, host := range hosts {
		if origin := evidence.Port80(host); isNew(origin) && worthPort80(o, host) {
			return origin, homeRoutes.With(evidence.Agentmap)
		}
	}
	return evidence.Listed, 0
}

// twinOf returns www for a registrable domain and the other way round, and "" for a host that stands alone.
func twinOf(domain string) string {
	site := evidence.Site(domain)
	switch www := "www." + site; {
	case domain == www:
		return site
	case domain == site && evidence.Site(www) == site:
		return www
	default:
		return ""
	}
}

// whereHomeLeads returns the other host of the site that the try's home page led to, with the routes that
// no redirect has asked there.
func whereHomeLeads(o *evidence.Observation, try *evidence.Try) (evidence.Origin, evidence.RouteSet) {
	if try.Home == nil || twinOf(o.Domain) == "" {
		return evidence.Listed, 0
	}
	if try.Origin.IsPort80() {
		return wherePort80Leads(o, try)
	}
	if len(try.Home.Hops) < 2 {
		return evidence.Listed, 0
	}
	host := evidence.Host(try.Home.Last().URL)
	if try.Home.Last().Status == 0 || evidence.Site(host) != evidence.Site(o.Domain) {
		return evidence.Listed, 0
	}
	var routes evidence.RouteSet
	for route, path := range [...]string{evidence.ARDJSON: evidence.ARDPath, evidence.AICatalogJSON: evidence.AICatalogPath, evidence.Agentmap: "/robots.txt"} {
		if path != "" && !reached(o, "https://"+host+path) {
			routes = routes.With(evidence.Route(route))
		}
	}
	return o.HTTPS(host), routes
}

func wherePort80Leads(o *evidence.Observation, try *evidence.Try) (evidence.Origin, evidence.RouteSet) {
	way := try.Home
	// If robots.txt leads to a host that fails, the home page is never asked.
	if way.Failure == evidence.RobotsUnreachable && try.Robots != nil {
		way = try.Robots
	}
	for _, hop := range slices.Backward(way.Hops) {
		if host := evidence.Host(hop.URL); strings.HasPrefix(hop.URL, "https:") && evidence.Site(host) == evidence.Site(o.Domain) {
			return o.HTTPS(host), webRoutes
		}
	}
	return evidence.Listed, 0
}

// reached reports whether the request for some site's own path came to the URL.
func reached(o *evidence.Observation, url string) bool {
	for i := range o.Tries {
		for _, f := range o.Tries[i].OwnPaths() {
			if f != nil && slices.ContainsFunc(f.Hops, func(hop evidence.Hop) bool { return hop.URL == url }) {
				return true
			}
		}
	}
	return false
}

// worthPort80 reports whether a host's port 80 could be the site, or lead to it.
func worthPort80(o *evidence.Observation, host string) bool {
	origin := o.HTTPS(host)
	for try := range o.TriesAt(origin) {
		if try.Home != nil && try.Home.Failure == evidence.Refused {
			return origin == evidence.Listed || results.FindSite(o, results.Full).Missing != evidence.NoReason
		}
		if try.Home != nil && try.Home.Hops[0].Address.IsValid() || try.Robots != nil && try.Robots.Answered() {
			return origin == evidence.Listed && twinOf(o.Domain) != ""
		}
	}
	return false
}
