package crawler

import (
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
)

func init() {
	register("ard_json", onWeb(func(p *probe) { p.try.ARDJSON = p.wellKnown(evidence.ARDPath) }))
	register("ai_catalog_json", onWeb(func(p *probe) { p.try.AICatalog = p.wellKnown(evidence.AICatalogPath) }))
}

func (p *probe) wellKnown(path string) *evidence.Fetch {
	url := p.url(path)
	get := func() evidence.Fetch {
		if earlier := p.manifests[url]; earlier.Interstitial() != "" {
			delete(p.manifests, url)
		}
		return p.manifest(url, false)
	}
	if p.Settings.Method == results.Published {
		return new(get())
	}
	return new(p.session.PastInterstitial(get))
}
