package crawler

import (
	"slices"
	"strings"

	"github.com/ardprobe/ardprobe/crawler/fetch"
	"github.com/ardprobe/ardprobe/crawler/page"
	"github.com/ardprobe/ardprobe/results/evidence"
)

// maxBlocks bounds the JSON-LD blocks that are kept. A page may well have one for each entry.
const maxBlocks = 1024

func init() {
	register("link", onWeb((*probe).home))
	register("json_ld", onWeb((*probe).home))
}

// home reads the home page, which carries two routes: link and json_ld.
func (p *probe) home() {
	if p.try.Home != nil {
		return
	}
	var body evidence.Body
	var signals page.Signals
	var headerLinks []page.Link
	home := p.session.Do(fetch.Request{
		URL: "https://" + p.visit.Domain + "/", Accept: "text/html,*/*;q=0.8", Limit: page.MaxBytes,
		Read: func(response *fetch.Response) {
			headerLinks = page.HeaderLinks(response.Header["Link"])
			contentType := response.Header.Get("Content-Type")
			body.Size = len(response.Body)
			if body.Size > 0 && (evidence.IsMarkup(response.Body) || contentType == "" || strings.Contains(strings.ToLower(contentType), "html")) {
				body.Kind, signals = evidence.KindMarkup, page.Scan(response.Body, contentType)
				p.keepBlocks(signals.Blocks)
				signals.Blocks = nil
			}
		},
	})
	home.Body = body
	p.try.Home = &home
	if len(signals.Links)+len(headerLinks) > 0 {
		p.followLinks(home.Last().URL, signals, headerLinks)
	}
}

func (p *probe) keepBlocks(blocks [][]byte) {
	for _, block := range blocks {
		if len(p.try.Blocks) == maxBlocks {
			p.try.Blocks = append(p.try.Blocks, evidence.Body{Size: len(block)})
			return
		}
		if body := p.keep(block, evidence.ClassifyBlock); body.Kind != evidence.KindOther && !slices.Contains(p.try.Blocks, body) {
			p.try.Blocks = append(p.try.Blocks, body)
		}
	}
}

func (p *probe) followLinks(pageURL string, signals page.Signals, headerLinks []page.Link) {
	base := evidence.Resolve(pageURL, signals.Base)
	if evidence.Host(base) == "" {
		base = pageURL
	}
	p.try.Links = p.follow(func(yield func(lead) bool) {
		each := func(links []page.Link, via, base string) bool {
			return !slices.ContainsFunc(links, func(link page.Link) bool {
				return !yield(lead{Pointer: evidence.Pointer{Via: via, Relation: link.Relation, Text: link.Href}, url: evidence.Resolve(base, link.Href)})
			})
		}
		if each(signals.Links, evidence.ViaTag, base) {
			each(headerLinks, evidence.ViaHeader, pageURL)
		}
	})
}
