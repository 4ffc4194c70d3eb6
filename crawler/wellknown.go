package crawler

import (
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
)

func init() {
	register("ard_json", onWeb(func(r *round) { r.try.ARDJSON = r.wellKnown(evidence.ARDPath) }))
	register("ai_catalog_json", onWeb(func(r *round) { r.try.AICatalog = r.wellKnown(evidence.AICatalogPath) }))
}

func (r *round) wellKnown(path string) *evidence.Fetch {
	url := r.url(path)
	get := func() evidence.Fetch {
		if earlier := r.manifests[url]; earlier.Interstitial() != "" {
			delete(r.manifests, url)
		}
		return r.manifest(url, false)
	}
	if r.Settings.Method == results.Published {
		return new(get())
	}
	return new(r.session.PastInterstitial(get))
}
