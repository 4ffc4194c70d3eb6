package crawler

import (
	"context"
	"fmt"
	"net/netip"
	"slices"

	"github.com/ardprobe/ardprobe/crawler/fetch"
	"github.com/ardprobe/ardprobe/crawler/health"
	"github.com/ardprobe/ardprobe/resolver"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
)

// probe is one round of tries under way.
type probe struct {
	*Crawler
	ctx     context.Context
	visit   *Visit
	session *fetch.Session
	// try is the one being made, at one origin.
	try *evidence.Try
	// first is the place in the visit of the round's first try.
	first int
	// manifests remembers each URL that was asked for one, since routes often point at the same.
	manifests map[string]evidence.Fetch
}

// Try adds a round to the visit: a try at the listed name, and one at each other origin where the site may
// be. A second round repeats only the routes that met a transient failure. An error is a fault on our
// side: the visit gets no try, and should be made again later.
func (c *Crawler) Try(ctx context.Context, visit *Visit) error {
	p := &probe{Crawler: c, visit: visit, session: c.Network.Web.Session(ctx, c.Policy), first: len(visit.Tries)}
	defer p.session.Close()
	p.ctx, p.session.Admit = ctx, func(address netip.Addr) (err error) {
		visit.turns, err = c.Network.Providers.Admit(address, visit.turns)
		return err
	}
	if c.Settings.Explore {
		p.session.Certified = visit.noteCertificate
	}
	p.tryRoutes()
	p.fetchExtras()
	p.awaitMemory()
	err := p.session.Err()
	if err != nil {
		visit.Tries = visit.Tries[:p.first]
	}
	return err
}

// awaitMemory reports whether all the visit's bodies are in memory. It gives up the slot and the
// connections while it waits, since the domain that has the memory may need a slot to finish.
func (p *probe) awaitMemory() bool {
	if len(p.visit.spilled) > 0 && p.session.Err() == nil {
		p.session.Close()
		p.Network.Slots.Release()
		if err := p.parking(p.visit, func() error { return p.visit.unspill(p.ctx) }); err != nil {
			p.session.Abandon(err)
		}
		_ = p.Network.Slots.Acquire(context.WithoutCancel(p.ctx), health.Begun)
	}
	return len(p.visit.spilled) == 0
}

func (p *probe) begin(origin evidence.Origin) {
	p.visit.Tries = append(p.visit.Tries, evidence.Try{At: evidence.Now(), Origin: origin})
	p.try = &p.visit.Tries[len(p.visit.Tries)-1]
}

func (p *probe) tryRoutes() {
	defer func() {
		if cause := recover(); cause != nil {
			p.visit.Tries = append(p.visit.Tries[:p.first], panicked(evidence.Now(), fmt.Sprint(cause)))
		}
	}()
	wanted := map[evidence.Origin]evidence.RouteSet{evidence.Listed: p.routes()}
	p.session.Slow = p.visit.slowSites
	if p.first > 0 {
		again := planSecondRound(&p.visit.Observation)
		wanted, p.session.Second, p.session.Avoid = again.routes, true, again.avoid
		for i := range p.visit.Tries {
			p.session.Recall(&p.visit.Tries[i])
		}
	}
	if p.Place.Named() {
		p.tryOrigin(evidence.Listed, wanted[evidence.Listed]&p.Place.Routes())
		return
	}
	earlier := p.visit.Origins()
	p.tryListedName(wanted[evidence.Listed] & (p.routes() | evidence.WebRoutes))
	if p.try.OptedOut || p.Settings.Method != results.Full || p.visit.Page != "" {
		return
	}
	for _, origin := range earlier[1:] {
		if wanted[origin] != 0 {
			p.tryOrigin(origin, wanted[origin])
		}
	}
	for origin, routes := nextOrigin(&p.visit.Observation); routes != 0; origin, routes = nextOrigin(&p.visit.Observation) {
		p.tryOrigin(origin, routes)
	}
	// A site without HTTPS is asked for its manifest too, so that one which tries to publish is known.
	if site := results.FindSite(&p.visit.Observation, results.Full); site.PlainHTTP && p.first > 0 {
		p.tryOrigin(site.Origins[0], results.WellKnown.Routes())
	}
}

func (p *probe) tryListedName(wanted evidence.RouteSet) {
	p.begin(evidence.Listed)
	domain := p.visit.Domain
	p.try.OptedOut = p.Policy.ExcludesName(domain)
	if p.try.OptedOut {
		return
	}
	// All first questions go out together, so that they cost one round trip.
	questions := p.session.AddressQuestions(domain)
	addressQuestions := len(questions)
	for route := range wanted.All() {
		for _, label := range route.Labels() {
			questions = append(questions, resolver.Question{Name: route.Owner(label, domain), Type: probers[route].recordType})
		}
	}
	answers := p.session.Ask(questions...)
	p.try.OptedOut = slices.ContainsFunc(p.session.Learn(domain, answers[:addressQuestions]), p.Policy.ExcludesAddress)
	if p.try.OptedOut {
		return
	}
	if p.Policy.ObeyRobots && wanted&evidence.WebRoutes != 0 {
		p.try.Robots = new(p.robots().Fetch)
		// The file is in the evidence whenever it was read, and must not seem to lack its lines.
		wanted = wanted.With(evidence.Agentmap)
	}
	p.look(wanted&p.routes(), answers[addressQuestions:])
}

func (p *probe) tryOrigin(origin evidence.Origin, wanted evidence.RouteSet) {
	p.begin(origin)
	if wanted.Has(evidence.Agentmap) {
		p.try.Robots = new(p.robots().Fetch)
	}
	p.look(wanted, nil)
}

// look is given the answers to the first questions of the routes that start in DNS.
func (p *probe) look(routes evidence.RouteSet, answers []resolver.Answer) {
	for route := range routes.All() {
		own := len(route.Labels())
		probers[route].look(p, route, answers[:own])
		answers = answers[own:]
	}
	if p.Settings.Method != results.Published {
		p.askControls()
	}
}

// panicked returns the try that stands for one in which our own code failed.
func panicked(at evidence.Time, cause string) evidence.Try {
	return evidence.Try{At: at, Panic: fetch.Clip(cause)}
}
