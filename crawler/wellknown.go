package crawler

import "github.com/ardprobe/ardprobe/results/evidence"

func init() {
	register("ard_json", onWeb(func(p *probe) { p.try.ARDJSON = p.wellKnown(evidence.ARDPath) }))
	register("ai_catalog_json", onWeb(func(p *probe) { p.try.AICatalog = p.wellKnown(evidence.AICatalogPath) }))
}

func (p *probe) wellKnown(path string) *evidence.Fetch {
	return new(p.manifest(p.url(path), false))
}
