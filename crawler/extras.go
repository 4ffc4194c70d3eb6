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
func (r *round) fetchExtras() {
	// They are kept with the round's first try.
	o := &r.visit.Observation
	r.try = &o.Tries[r.first]
	r.try.Siblings = r.Settings.Siblings
	mayPublish := len(r.visit.Bodies) > 0
	if !mayPublish && !r.Settings.Siblings && !r.Settings.Explore || r.try.OptedOut || !r.awaitMemory() {
		return
	}
	in := inspect.Inspector{Session: r.session, Keep: r.keep}
	if r.first > 0 {
		in.Earlier = o.Tries[0].Lookups
	} else if again := planSecondRound(o); again.hasRoutes() {
		return
	}
	defer func() {
		r.try.Lookups = in.Lookups
		if cause := recover(); cause != nil {
			r.try.Panic = fetch.Clip(fmt.Sprint(cause))
		}
	}()
	for i := r.first; i < len(o.Tries); i++ {
		for _, f := range o.Tries[i].Fetches() {
			if f.Last().RetryAfter > 0 {
				inspect.BackOffIfThrottled(r.session, f)
			}
		}
	}

	var manifests []*results.Manifest
	if mayPublish {
		manifests = results.FollowNested(o, r.Settings.Method, r.visit.Bodies, r.nested)
	}
	if r.Settings.Siblings {
		in.Siblings(quality.SiblingTargets(o, r.Settings.Method))
	}
	r.try.Deep = r.Settings.Deep && len(manifests) > 0
	if r.try.Deep {
		in.Deep(quality.DeepTargets(o, manifests, r.visit.Bodies))
	}
	r.try.Lookups = in.Lookups
	if r.Settings.Explore && r.awaitMemory() {
		r.explore()
	}
}

// nested fetches a nested catalog, unless the first try settled it.
func (r *round) nested(url string) *evidence.Fetch {
	for _, try := range r.visit.Tries[:r.first] {
		for _, f := range try.Nested {
			if f.URL() == url && inspect.Settled(&f) {
				return &f
			}
		}
	}
	f := r.manifest(url, false)
	inspect.BackOffIfThrottled(r.session, &f)
	if !r.awaitMemory() {
		return nil
	}
	r.try.Nested = append(r.try.Nested, f)
	return &f
}
