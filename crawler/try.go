package crawler

import (
	"context"
	"fmt"
	"slices"

	"github.com/ardprobe/ardprobe/crawler/fetch"
	"github.com/ardprobe/ardprobe/resolver"
	"github.com/ardprobe/ardprobe/results/evidence"
)

// probe is one try under way.
type probe struct {
	*Crawler
	visit   *Visit
	session *fetch.Session
	try     evidence.Try
	// manifests remembers each URL that was asked for one, since routes often point at the same.
	manifests map[string]evidence.Fetch
}

// Try visits the domain and adds a try to the visit. A second try repeats only the routes that met a
// failure which may pass. An error is a fault on our side: the visit gets no try, and should be made
// again later.
func (c *Crawler) Try(ctx context.Context, visit *Visit) error {
	p := &probe{Crawler: c, visit: visit, session: c.Network.Web.Session(ctx, c.Policy), try: evidence.Try{At: evidence.Now()}}
	defer p.session.Close()
	p.run()
	p.fetchExtras()
	if err := p.session.Err(); err != nil {
		return err
	}
	visit.Tries = append(visit.Tries, p.try)
	return nil
}

func (p *probe) run() {
	defer func() {
		if cause := recover(); cause != nil {
			p.try = panicked(p.try.At, fmt.Sprint(cause))
		}
	}()
	domain := p.visit.Domain
	if p.try.OptedOut = p.Policy.ExcludesName(domain); p.try.OptedOut {
		return
	}
	wanted := p.wantedRoutes()

	// All first questions go out together, so that they cost one round trip.
	questions := p.session.AddressQuestions(domain)
	addressQuestions, needsSite := len(questions), false
	for route := range wanted.All() {
		needsSite = needsSite || !route.InDNS()
		for _, label := range route.Labels() {
			questions = append(questions, resolver.Question{Name: route.Owner(label, domain), Type: probers[route].recordType})
		}
	}
	answers := p.session.Ask(questions...)
	if p.try.OptedOut = slices.ContainsFunc(p.session.Learn(domain, answers[:addressQuestions]), p.Policy.ExcludesAddress); p.try.OptedOut {
		return
	}
	if p.Policy.ObeyRobots && needsSite {
		p.try.Robots = &p.robots().Fetch
		// The file is in the evidence whenever it was read, and must not seem to lack its lines.
		wanted = wanted.With(evidence.Agentmap)
	}
	answers = answers[addressQuestions:]
	for route := range (wanted & p.Settings.Method.Routes()).All() {
		own := len(route.Labels())
		probers[route].look(p, route, answers[:own])
		answers = answers[own:]
	}
}

// panicked returns the try that stands for one in which our own code failed.
func panicked(at evidence.Time, cause string) evidence.Try {
	return evidence.Try{At: at, Panic: fetch.Clip(cause)}
}

func (p *probe) wantedRoutes() evidence.RouteSet {
	if len(p.visit.Tries) == 0 {
		return p.Settings.Method.Routes()
	}
	again := planSecondTry(&p.visit.Tries[0])
	p.session.Second, p.session.Avoid = true, again.avoid
	return again.routes
}
