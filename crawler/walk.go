package crawler

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/gocolly/colly/v2"

	"github.com/ardprobe/ardprobe/crawler/fetch"
	"github.com/ardprobe/ardprobe/crawler/inspect"
	"github.com/ardprobe/ardprobe/crawler/page"
	"github.com/ardprobe/ardprobe/results/evidence"
)

const (
	// MaxInnerPages is how many of a site's pages are read, beside its home page.
	MaxInnerPages = 4
	// maxClicks is how far from the home page they may be.
	maxClicks = 2
)

// userContent matches the usual paths of pages that a site's users write, and that may not speak for it.
var userContent = regexp.MustCompile(`(?i)^https://.*/(~|%7E|@|(u|t|users?|members?|profiles?|people|forums?|community|questions|wiki|uploads?)/)`)

// skippedURLs also has files, and URLs with a port, a user name or no TLS.
var skippedURLs = []*regexp.Regexp{
	userContent, regexp.MustCompile(`^http:|^https://[^/]*[:@]`),
	regexp.MustCompile(`(?i)\.(pdf|zip|gz|dmg|exe|apk|json|ya?ml|xml|txt|md|png|jpe?g|gif|svg|webp|mp[34])$`),
}

// walk reads the inner pages of a site, the likeliest first. colly follows the links, and holds the walk to
// the site's own host, the depth and the number of pages. The walk is also colly's transport.
type walk struct {
	*explorer
	// frontier holds the links that are yet to be followed, and linkedFrom the page that the current one stood on.
	frontier   []link
	linkedFrom string
	// signals are the digests of the link targets and JSON-LD blocks that have been met, the home page's among them.
	signals map[evidence.Digest]bool
	// readPaths lack any final slash. colly would take /docs, /docs/ and the same at www for different pages.
	readPaths map[string]bool
}

type link struct {
	url        string
	on         *colly.Request
	likelihood int
}

func (e *explorer) walkPages() {
	home := e.visit.home
	if home.anchors == nil {
		return
	}
	w := &walk{explorer: e, signals: map[evidence.Digest]bool{}, readPaths: map[string]bool{"": true, barePath(home.url): true}}
	for digest := range e.visit.Digests() {
		w.signals[digest] = true
	}
	for f := range e.visit.Fetches() {
		w.signals[sha256.Sum256([]byte(f.URL()))] = true
	}
	c := fetch.NewCollector(w)
	c.AllowedDomains = []string{evidence.Host(home.url), e.visit.Domain, evidence.Twin(e.visit.Domain)}
	c.DisallowedURLFilters, c.MaxDepth, c.MaxRequests = skippedURLs, 1+maxClicks, 1+MaxInnerPages
	c.OnHTML("a[href]", w.noteLink)
	// The filters are for the links, and the home page has passed the guard already.
	_ = c.Visit("https://" + c.AllowedDomains[0] + "/")
	for len(w.frontier) > 0 {
		slices.SortStableFunc(w.frontier, func(a, b link) int { return cmp.Compare(b.likelihood, a.likelihood) })
		next := w.frontier[0]
		// Words such as "platform" are on many a site that has nothing for developers, and earn one page at most.
		if next.likelihood <= weakestHint && len(w.Pages) > 0 {
			return
		}
		w.frontier, w.linkedFrom = w.frontier[1:], next.on.URL.String()
		if !w.readPaths[barePath(next.url)] && errors.Is(next.on.Visit(next.url), colly.ErrMaxRequests) {
			return
		}
	}
}

func barePath(url string) string { return strings.TrimSuffix(evidence.Path(url), "/") }

func (w *walk) noteLink(anchor *colly.HTMLElement) {
	target, _, _ := strings.Cut(anchor.Request.AbsoluteURL(anchor.Attr("href")), "#")
	if !strings.HasPrefix(target, "http") || len(target) > evidence.MaxURL {
		return
	}
	if host := evidence.Host(target); host != anchor.Request.URL.Hostname() {
		w.consider(evidence.Lead{Target: host, Kind: evidence.LeadLink, From: anchor.Request.URL.String()}, anchor.Text)
	}
	// In /developers?ref=nav the query only tracks the click. In /search?q=api it is what the label describes.
	target, _, hasQuery := strings.Cut(target, "?")
	chance := likelihood(evidence.Path(target))
	if !hasQuery {
		chance = max(chance, likelihood(anchor.Text))
	}
	if chance > 0 {
		w.frontier = append(w.frontier, link{target, anchor.Request, chance})
	}
}

// RoundTrip fetches a page through the session, with its guard, robots.txt and limits, and gives colly
// the page's anchors. The home page has been read already.
func (w *walk) RoundTrip(request *http.Request) (*http.Response, error) {
	read := w.visit.home
	if w.linkedFrom != "" {
		read = w.readPage(request.URL.String())
	}
	final, err := url.Parse(read.url)
	if err != nil {
		return nil, err
	}
	return &http.Response{
		StatusCode: http.StatusOK, Header: http.Header{"Content-Type": {"text/html"}}, Uncompressed: true,
		Body: io.NopCloser(bytes.NewReader(read.anchors)), Request: &http.Request{URL: final},
	}, nil
}

func (w *walk) readPage(pageURL string) (read linkedPage) {
	f := w.session.Do(fetch.Request{URL: pageURL, Accept: acceptHTML, Limit: page.MaxBytes, Read: func(response *fetch.Response) {
		// Sites serve their users' files as plain text, which a browser does not take for a page.
		isHTML := strings.Contains(strings.ToLower(response.Header.Get("Content-Type")), "html")
		if response.Status != http.StatusOK || !isHTML || !w.visit.OwnsURL(response.URL) || userContent.MatchString(response.URL) {
			return
		}
		read = w.visit.linksOf(response)
		target, secure := strings.CutPrefix(response.URL, "https://")
		if _, path := evidence.SplitTarget(target); secure && path != "/" && w.hasNewSignal(response) {
			w.Leads = append(w.Leads, evidence.Lead{Target: target, Kind: evidence.LeadPage, From: w.linkedFrom})
		}
	}})
	inspect.BackOffIfThrottled(w.session, &f)
	w.Pages, w.readPaths[barePath(pageURL)] = append(w.Pages, f), true
	if evidence.Host(f.Last().URL) == evidence.Host(pageURL) {
		w.readPaths[barePath(f.Last().URL)] = true
	}
	// Many a /docs leads on to a host of its own.
	w.consider(evidence.Lead{Target: evidence.Host(f.Last().URL), Kind: evidence.LeadLink, From: w.linkedFrom}, evidence.Path(pageURL))
	return read
}

// hasNewSignal reports whether the page has a link tag or JSON-LD that no earlier page had. Most sites
// that publish put the same on every page.
func (w *walk) hasNewSignal(response *fetch.Response) (isNew bool) {
	note := func(signal []byte) {
		digest := sha256.Sum256(signal)
		isNew, w.signals[digest] = isNew || !w.signals[digest], true
	}
	signals := page.Scan(response.Body, response.Header.Get("Content-Type"))
	tags, headers := pointersOf(signals.Links, evidence.ViaTag, baseOf(response, signals)), headerPointers(response)
	for _, pointer := range slices.Concat(tags, headers) {
		note([]byte(pointer.url))
	}
	for _, block := range signals.Blocks {
		if kind, _ := evidence.ClassifyBlock(block); kind == evidence.KindManifest {
			note(block)
		}
	}
	return isNew
}
