package crawler

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"github.com/ardprobe/ardprobe/crawler/fetch"
	"github.com/ardprobe/ardprobe/crawler/page"
	"github.com/ardprobe/ardprobe/results/evidence"
)

// maxBlocks bounds the JSON-LD blocks that are kept. A page may well have one for each entry.
const maxBlocks = 1024

const acceptHTML = "text/html,*/*;q=0.8"

func init() {
	register("link", onWeb((*probe).home))
	register("json_ld", onWeb((*probe).home))
}

// homeReader gathers the signals of the answers on the way to a home page.
type homeReader struct {
	*probe
	visited []string
	body    evidence.Body
	// earlier are the links of the answers that led on, and last those of the page itself.
	earlier, last []unfollowedPointer
}

// home reads the home page, which carries two routes: link and json_ld.
func (p *probe) home() {
	if p.try.Home != nil {
		return
	}
	var r homeReader
	home := p.session.PastInterstitial(func() evidence.Fetch {
		r = homeReader{probe: p}
		return p.session.Do(fetch.Request{URL: p.url(cmp.Or(p.visit.Page, "/")), Accept: acceptHTML, Limit: page.MaxBytes, Read: r.read, ReadRedirect: r.leadsOn})
	})
	home.Body = r.body
	p.try.Home = &home
	if len(r.earlier)+len(r.last) == 0 || !p.Settings.Method.Tries(evidence.Link) {
		return
	}
	// A link that repeats another is dropped, so the domain's own must come before another site's.
	if !p.visit.OwnsURL(home.Last().URL) {
		r.earlier, r.last = r.last, r.earlier
	}
	p.try.Links = p.follow(slices.Values(slices.Concat(r.last, r.earlier)))
}

func (r *homeReader) read(response *fetch.Response) {
	var signals page.Signals
	contentType := response.Header.Get("Content-Type")
	r.body = evidence.Body{Size: len(response.Body)}
	if r.body.Size > 0 && (evidence.IsMarkup(response.Body) || contentType == "" || strings.Contains(strings.ToLower(contentType), "html")) {
		r.body.Kind, signals = evidence.KindMarkup, page.Scan(response.Body, contentType)
		if r.Settings.Explore && r.visit.OwnsURL(response.URL) {
			r.visit.home = r.visit.linksOf(response)
		}
	}
	base := baseOf(response, signals)
	r.last = pointersOf(signals.Links, evidence.ViaTag, base)
	if r.Settings.Method.Tries(evidence.JSONLD) {
		r.keepBlocks(signals.Blocks)
	}
	// A page that holds entries is the one to keep, wherever it sends its reader.
	if target := r.refreshTarget(response, base, signals.Refresh); target != "" && len(r.try.Blocks) == 0 {
		response.Redirect, r.body = target, evidence.Body{}
		r.leadsOn(response)
		return
	}
	r.last = append(r.last, headerPointers(response)...)
}

// baseOf returns the URL against which a page's references are resolved.
func baseOf(response *fetch.Response, signals page.Signals) string {
	if signals.Base != "" {
		if resolved := evidence.Resolve(response.URL, signals.Base); evidence.Host(resolved) != "" {
			return resolved
		}
	}
	return response.URL
}

// refreshTarget returns the new URL to which a Refresh header or a meta refresh sends a browser at once.
func (r *homeReader) refreshTarget(response *fetch.Response, base, meta string) string {
	reference, prompt := page.RefreshTarget(response.Header.Get("Refresh"))
	if !prompt {
		reference, prompt = page.RefreshTarget(meta)
	}
	if !prompt || response.Status != http.StatusOK {
		return ""
	}
	target := evidence.Resolve(base, reference)
	if !strings.HasPrefix(target, "http") || target == response.URL || slices.Contains(r.visited, target) {
		return ""
	}
	return target
}

// leadsOn notes the links of an answer that is not the last.
func (r *homeReader) leadsOn(response *fetch.Response) {
	r.visited = append(r.visited, response.URL)
	for _, link := range append(r.last, headerPointers(response)...) {
		link.Hop = len(r.visited)
		r.earlier = append(r.earlier, link)
	}
	r.last = nil
}

func headerPointers(response *fetch.Response) []unfollowedPointer {
	return pointersOf(page.HeaderLinks(response.Header["Link"]), evidence.ViaHeader, response.URL)
}

func pointersOf(links []page.Link, via, base string) (pending []unfollowedPointer) {
	for _, link := range links {
		pending = append(pending, unfollowedPointer{Pointer: evidence.Pointer{Via: via, Relation: link.Relation, Text: link.Href}, url: evidence.Resolve(base, link.Href)})
	}
	return pending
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
