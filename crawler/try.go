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

// round is one round of tries under way.
type round struct {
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

// TryRound adds a round to the visit: a try at the listed name, and one at each other origin where the site may
// be. A second round repeats only the routes that met a transient failure. An error is a fault on our
// side: the visit gets no try, and should be made again later.
func (c *Crawler) TryRound(ctx context.Context, visit *Visit) error {
	r := &round{Crawler: c, visit: visit, session: c.Network.Web.Session(ctx, c.Policy), first: len(visit.Tries)}
	defer r.session.Close()
	r.ctx, r.session.Admit = ctx, func(address netip.Addr) (err error) {
		visit.permits, err = c.Network.Providers.Admit(address, visit.permits)
		return err
	}
	if c.Settings.Explore {
		r.session.Certified = visit.noteCertificate
	}
	r.tryRoutes()
	r.fetchExtras()
	r.awaitMemory()
	err := r.session.Err()
	if err != nil {
		visit.Tries = visit.Tries[:r.first]
	}
	return err
}

// awaitMemory reports whether all the visit's bodies are in memory. It gives up the slot and the
// connections while it waits, since the domain that has the memory may need a slot to finish.
func (r *round) awaitMemory() bool {
	if len(r.visit.spilled) > 0 && r.session.Err() == nil {
		r.session.Close()
		r.Network.Slots.Release()
		if err := r.parking(r.visit, func() error { return r.visit.unspill(r.ctx) }); err != nil {
			r.session.Abandon(err)
		}
		_ = r.Network.Slots.Acquire(context.WithoutCancel(r.ctx), health.Begun)
	}
	return len(r.visit.spilled) == 0
}

func (r *round) begin(origin evidence.Origin) {
	r.visit.Tries = append(r.visit.Tries, evidence.Try{At: evidence.Now(), Origin: origin})
	r.try = &r.visit.Tries[len(r.visit.Tries)-1]
}

func (r *round) tryRoutes() {
	defer func() {
		if cause := recover(); cause != nil {
			r.visit.Tries = append(r.visit.Tries[:r.first], panicked(evidence.Now(), fmt.Sprint(cause)))
		}
	}()
	wanted := map[evidence.Origin]evidence.RouteSet{evidence.Listed: r.routes()}
	r.session.Slow = r.visit.slowSites
	if r.first > 0 {
		again := planSecondRound(&r.visit.Observation)
		wanted, r.session.Second, r.session.Avoid = again.routes, true, again.avoid
		for i := range r.visit.Tries {
			r.session.Recall(&r.visit.Tries[i])
		}
	}
	if r.Place.Named() {
		r.tryOrigin(evidence.Listed, wanted[evidence.Listed]&r.Place.Routes())
		return
	}
	earlier := r.visit.Origins()
	r.tryListedName(wanted[evidence.Listed] & (r.routes() | evidence.WebRoutes))
	if r.try.OptedOut || r.Settings.Method != results.Full || r.visit.Page != "" {
		return
	}
	for _, origin := range earlier[1:] {
		if wanted[origin] != 0 {
			r.tryOrigin(origin, wanted[origin])
		}
	}
	for origin, routes := nextOrigin(&r.visit.Observation); routes != 0; origin, routes = nextOrigin(&r.visit.Observation) {
		r.tryOrigin(origin, routes)
	}
	// A site without HTTPS is asked for its manifest too, so that one which tries to publish is known.
	if site := results.FindSite(&r.visit.Observation, results.Full); site.PlainHTTP && r.first > 0 {
		r.tryOrigin(site.Origins[0], results.WellKnown.Routes())
	}
}

func (r *round) tryListedName(wanted evidence.RouteSet) {
	r.begin(evidence.Listed)
	domain := r.visit.Domain
	r.try.OptedOut = r.Policy.ExcludesName(domain)
	if r.try.OptedOut {
		return
	}
	// All first questions go out together, so that they cost one round trip.
	questions := r.session.AddressQuestions(domain)
	addressQuestions := len(questions)
	for route := range wanted.All() {
		for _, label := range route.Labels() {
			questions = append(questions, resolver.Question{Name: route.Owner(label, domain), Type: probers[route].recordType})
		}
	}
	answers := r.session.Ask(questions...)
	r.try.OptedOut = slices.ContainsFunc(r.session.Learn(domain, answers[:addressQuestions]), r.Policy.ExcludesAddress)
	if r.try.OptedOut {
		return
	}
	if r.Policy.ObeyRobots && wanted&evidence.WebRoutes != 0 {
		r.try.Robots = new(r.robots().Fetch)
		// The file is in the evidence whenever it was read, and must not seem to lack its lines.
		wanted = wanted.With(evidence.Agentmap)
	}
	r.look(wanted&r.routes(), answers[addressQuestions:])
}

func (r *round) tryOrigin(origin evidence.Origin, wanted evidence.RouteSet) {
	r.begin(origin)
	if wanted.Has(evidence.Agentmap) {
		r.try.Robots = new(r.robots().Fetch)
	}
	r.look(wanted, nil)
}

// look is given the answers to the first questions of the routes that start in DNS.
func (r *round) look(routes evidence.RouteSet, answers []resolver.Answer) {
	for route := range routes.All() {
		own := len(route.Labels())
		probers[route].look(r, route, answers[:own])
		answers = answers[own:]
	}
	if r.Settings.Method != results.Published {
		r.askControls()
	}
}

// panicked returns the try that stands for one in which our own code failed.
func panicked(at evidence.Time, cause string) evidence.Try {
	return evidence.Try{At: at, Panic: fetch.Clip(cause)}
}
