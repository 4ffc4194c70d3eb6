package crawler

import (
	"github.com/ardprobe/ardprobe/crawler/fetch"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
)

// askControls makes the requests that tell a missing file from a site that keeps us out: after a path was
// denied, the home page and then a made-up path; after one led to an interstitial, the home page.
func (p *probe) askControls() {
	for _, f := range []*evidence.Fetch{p.try.ARDJSON, p.try.AICatalog, p.try.Robots} {
		if f == nil || !f.Denied() && f.Interstitial() == "" {
			continue
		}
		p.home()
		if !f.Denied() || !results.Welcomes(p.try.Home, f) {
			continue
		}
		// The two well-known paths stand side by side, and one control serves both.
		if first := p.try.ARDJSON; f == p.try.AICatalog && first != nil && first.Denied() && first.Control != nil &&
			evidence.Resolve(first.Last().URL, ".") == evidence.Resolve(f.Last().URL, ".") {
			f.Control = first.Control
			continue
		}
		p.addControl(f)
	}
	for _, pointers := range [][]evidence.Pointer{p.try.Links, p.try.Agentmaps} {
		for i := range pointers {
			if target := &pointers[i].Fetch; results.DeniedLikeOwnPath(p.try, target) {
				p.addControl(target)
			}
		}
	}
}

func (p *probe) addControl(f *evidence.Fetch) {
	fetch.AddControl(f, func(url string) evidence.Fetch { return p.session.Do(fetch.Request{URL: url, SkipMarkup: true}) })
}
