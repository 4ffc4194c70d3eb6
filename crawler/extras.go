package crawler

import (
	"fmt"
	"slices"

	"github.com/ardprobe/ardprobe/crawler/fetch"
	"github.com/ardprobe/ardprobe/crawler/inspect"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
	"github.com/ardprobe/ardprobe/results/quality"
)

// fetchExtras makes the requests that bear on no route. They wait until the routes have had their last
// try, so that they can take no time, memory or patience of the site's from them.
func (p *probe) fetchExtras() {
	p.try.Siblings = p.Settings.Siblings
	mayPublish := len(p.visit.Bodies) > 0
	if !mayPublish && !p.Settings.Siblings || p.try.OptedOut {
		return
	}
	if len(p.visit.Tries) == 0 && planSecondTry(&p.try).routes != 0 {
		return
	}
	in := inspect.Inspector{Session: p.session, Keep: p.keep}
	if len(p.visit.Tries) > 0 {
		in.Earlier = p.visit.Tries[0].Lookups
	}
	defer func() {
		p.try.Lookups = in.Lookups
		if cause := recover(); cause != nil {
			p.try.Panic = fetch.Clip(fmt.Sprint(cause))
		}
	}()
	for _, f := range p.try.Fetches() {
		if f.Last().RetryAfter > 0 {
			inspect.BackOffIfThrottled(p.session, f)
		}
	}

	soFar := p.visit.Observation
	soFar.Tries = append(slices.Clip(soFar.Tries), p.try)
	var manifests []*results.Manifest
	if mayPublish {
		manifests = results.FollowNested(&soFar, p.Settings.Method, p.visit.Bodies, p.nested)
	}
	if p.Settings.Siblings {
		in.Siblings(quality.SiblingTargets(&soFar))
	}
	if p.try.Deep = p.Settings.Deep && len(manifests) > 0; p.try.Deep {
		soFar.Tries[len(soFar.Tries)-1] = p.try
		in.Deep(quality.DeepTargets(&soFar, manifests, p.visit.Bodies))
	}
	if p.Headers {
		in.Headers()
	}
}

// nested fetches a nested catalog, unless the first try settled it.
func (p *probe) nested(url string) *evidence.Fetch {
	for _, try := range p.visit.Tries {
		for _, f := range try.Nested {
			if f.URL() == url && inspect.Settled(&f) {
				return &f
			}
		}
	}
	f := p.manifest(url, false)
	inspect.BackOffIfThrottled(p.session, &f)
	p.try.Nested = append(p.try.Nested, f)
	return &f
}
