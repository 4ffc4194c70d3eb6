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
	register("link", onWeb((*round).home))
	register("json_ld", onWeb((*round).home))
}

// homeReader gathers the signals of the answers on the way to a home page.
type homeReader struct {
	*round
	visited []string
	body    evidence.Body
	// earlier are the links of the redirects on the way, and last those of the page itself.
	earlier, last []unfollowedPointer
}

// home reads the home page, which carries two routes: link and json_ld.
func (r *round) home() {
	if r.try.Home != nil {
		return
	}
	var h homeReader
	home := r.session.PastInterstitial(func() evidence.Fetch {
		h = homeReader{round: r}
		return r.session.Do(fetch.Request{URL: r.url(cmp.Or(r.visit.Page, "/")), Accept: acceptHTML, Limit: page.MaxBytes, Read: h.read, ReadRedirect: h.noteRedirect})
	})
	home.Body = h.body
	r.try.Home = &home
	if len(h.earlier)+len(h.last) == 0 || !r.Settings.Method.Tries(evidence.Link) {
		return
	}
	// A link that repeats another is dropped, so the domain's own must come before another site's.
	if !r.visit.OwnsURL(home.Last().URL) {
		h.earlier, h.last = h.last, h.earlier
	}
	r.try.Links = r.follow(slices.Values(slices.Concat(h.last, h.earlier)))
}

func (h *homeReader) read(response *fetch.Response) {
	var signals page.Signals
	contentType := response.Header.Get("Content-Type")
	h.body = evidence.Body{Size: len(response.Body)}
	if h.body.Size > 0 && (evidence.IsMarkup(response.Body) || contentType == "" || strings.Contains(strings.ToLower(contentType), "html")) {
		h.body.Kind, signals = evidence.KindMarkup, page.Scan(response.Body, contentType)
		if h.Settings.Explore && h.visit.OwnsURL(response.URL) {
			h.visit.home = h.visit.linksOf(response)
		}
	}
	base := baseOf(response, signals)
	h.last = pointersOf(signals.Links, evidence.ViaTag, base)
	if h.Settings.Method.Tries(evidence.JSONLD) {
		h.keepBlocks(signals.Blocks)
	}
	// A page that holds entries is the one to keep, wherever it sends its reader.
	if target := h.refreshTarget(response, base, signals.Refresh); target != "" && len(h.try.Blocks) == 0 {
		response.Redirect, h.body = target, evidence.Body{}
		h.noteRedirect(response)
		return
	}
	h.last = append(h.last, headerPointers(response)...)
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
func (h *homeReader) refreshTarget(response *fetch.Response, base, meta string) string {
	reference, prompt := page.RefreshTarget(response.Header.Get("Refresh"))
	if !prompt {
		reference, prompt = page.RefreshTarget(meta)
	}
	if !prompt || response.Status != http.StatusOK {
		return ""
	}
	target := evidence.Resolve(base, reference)
	if !strings.HasPrefix(target, "http") || target == response.URL || slices.Contains(h.visited, target) {
		return ""
	}
	return target
}

// noteRedirect notes the links of a redirect or a refresh.
func (h *homeReader) noteRedirect(response *fetch.Response) {
	h.visited = append(h.visited, response.URL)
	for _, link := range append(h.last, headerPointers(response)...) {
		link.Hop = len(h.visited)
		h.earlier = append(h.earlier, link)
	}
	h.last = nil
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

func (r *round) keepBlocks(blocks [][]byte) {
	for _, block := range blocks {
		if len(r.try.Blocks) == maxBlocks {
			r.try.Blocks = append(r.try.Blocks, evidence.Body{Size: len(block)})
			return
		}
		if body := r.keep(block, evidence.ClassifyBlock); body.Kind != evidence.KindOther && !slices.Contains(r.try.Blocks, body) {
			r.try.Blocks = append(r.try.Blocks, body)
		}
	}
}
