package crawler

import (
	"fmt"

	"github.com/ardprobe/ardprobe/crawler/fetch"
	"github.com/ardprobe/ardprobe/crawler/inspect"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
	"github.com/ardprobe/ardprobe/results/quality"
)

// fetchExtras makes the requests that bear on no route. They wait until the routes have had their last
// try, so that they can take no time, memory or patience of the site's from them.
func (p *probe) fetchExtras() {
	// They are kept with the round's first try.
	o := &p.visit.Observation
	p.try = &o.Tries[p.first]
	p.try.Siblings = p.Settings.Siblings
	mayPublish := len(p.visit.Bodies) > 0
	if !mayPublish && !p.Settings.Siblings && !p.Settings.Explore || p.try.OptedOut || !p.awaitMemory() {
		return
	}
	in := inspect.Inspector{Session: p.session, Keep: p.keep}
	if p.first > 0 {
		in.Earlier = o.Tries[0].Lookups
	} else if again := planSecondRound(o); again.hasRoutes() {
		return
	}
	defer func() {
		p.try.Lookups = in.Lookups
		if cause := recover(); cause != nil {
			p.try.Panic = fetch.Clip(fmt.Sprint(cause))
		}
	}()
	for i := p.first; i < len(o.Tries); i++ {
		for _, f := range o.Tries[i].Fetches() {
			if f.Last().RetryAfter > 0 {
				inspect.BackOffIfThrottled(p.session, f)
			}
		}
	}

	var manifests []*results.Manifest
	if mayPublish {
		manifests = results.FollowNested(o, p.Settings.Method, p.visit.Bodies, p.nested)
	}
	if p.Settings.Siblings {
		in.Siblings(quality.SiblingTargets(o, p.Settings.Method))
	}
	p.try.Deep = p.Settings.Deep && len(manifests) > 0
	if p.try.Deep {
		in.Deep(quality.DeepTargets(o, manifests, p.visit.Bodies))
	}
	p.try.Lookups = in.Lookups
	if p.Settings.Explore && p.awaitMemory() {
		p.explore()
	}
}

// nested fetches a nested catalog, unless the first try settled it.
func (p *probe) nested(url string) *evidence.Fetch {
	for _, try := range p.visit.Tries[:p.first] {
		for _, f := range try.Nested {
			if f.URL() == url && inspect.Settled(&f) {
				return &f
			}
		}
	}
	f := p.manifest(url, false)
	inspect.BackOffIfThrottled(p.session, &f)
	if !p.awaitMemory() {
		return nil
	}
	p.try.Nested = append(p.try.Nested, f)
	return &f
}
