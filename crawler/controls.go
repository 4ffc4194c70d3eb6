package crawler

import (
	"github.com/ardprobe/ardprobe/crawler/fetch"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
)

// askControls makes the requests that tell a missing file from a site that keeps us out: after a path was
// denied, the home page and then a made-up path; after one led to an interstitial, the home page.
func (r *round) askControls() {
	for _, f := range []*evidence.Fetch{r.try.ARDJSON, r.try.AICatalog, r.try.Robots} {
		if f == nil || !f.Denied() && f.Interstitial() == "" {
			continue
		}
		r.home()
		if !f.Denied() || !results.HomeServedBy(r.try.Home, f) {
			continue
		}
		// The two well-known paths stand side by side, and one control serves both.
		if first := r.try.ARDJSON; f == r.try.AICatalog && first != nil && first.Denied() && first.Control != nil &&
			evidence.Resolve(first.Last().URL, ".") == evidence.Resolve(f.Last().URL, ".") {
			f.Control = first.Control
			continue
		}
		r.addControl(f)
	}
	for _, pointers := range [][]evidence.Pointer{r.try.Links, r.try.Agentmaps} {
		for i := range pointers {
			if target := &pointers[i].Fetch; results.DeniedLikeOwnPath(r.try, target) {
				r.addControl(target)
			}
		}
	}
}

func (r *round) addControl(f *evidence.Fetch) {
	fetch.AddControl(f, func(url string) evidence.Fetch { return r.session.Do(fetch.Request{URL: url, SkipMarkup: true}) })
}
