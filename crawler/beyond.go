package crawler

import (
	"fmt"
	"slices"

	"github.com/ardprobe/ardprobe/crawler/fetch"
	"github.com/ardprobe/ardprobe/results"
)

// beyond makes the requests that bear on no route. They wait until the routes have had their last
// try, so that they can take no time, memory or patience of the site's from them.
func (p *probe) beyond() {
	if len(p.visit.Bodies) == 0 || p.try.OptedOut || p.try.Panic != "" {
		return
	}
	if len(p.visit.Tries) == 0 && planSecondTry(&p.try).routes != (routeSet{}) {
		return
	}
	defer func() {
		if cause := recover(); cause != nil {
			p.try.Panic = fetch.Clip(fmt.Sprint(cause))
		}
	}()
	soFar := results.Observation{Domain: p.visit.Domain, Tries: append(slices.Clip(p.visit.Tries), p.try)}
	results.FollowNested(&soFar, p.Settings.Method, p.visit.Bodies, p.nested)
}

// nested fetches a nested catalog, unless the first try settled it.
func (p *probe) nested(url string) *results.Fetch {
	for _, try := range p.visit.Tries {
		for _, f := range try.Nested {
			if f.URL() == url && !f.MayPass() && (f.Control == nil || !f.Control.MayPass()) {
				return &f
			}
		}
	}
	f := p.manifest(url, false)
	p.try.Nested = append(p.try.Nested, f)
	return &f
}
