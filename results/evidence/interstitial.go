package evidence

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// Interstitial names the page to which the fetch was redirected with its own URL in the query, as to a
// consent form, a login or a queue. It returns "" for any other fetch. The name is the page's host and
// the first segment of its path, since the rest often holds an ID that is new at each request.
func (f *Fetch) Interstitial() string {
	if f == nil || len(f.Hops) < 2 || f.Body.Kind.Stored() {
		return ""
	}
	// A queue's page may refresh to another, so it need not be the last.
	for i, hop := range f.Hops {
		if hop.Status != http.StatusOK || !leadsBack(hop.URL, f.Hops[:i]) {
			continue
		}
		path := Path(hop.URL)
		if asked := Path(f.URL()); asked != "/" && strings.HasSuffix(path, asked) {
			// The path was kept, as by a redirect to a language.
			return ""
		}
		segment := strings.TrimPrefix(path, "/")
		if end := strings.IndexAny(segment, "/;"); end >= 0 {
			segment = segment[:end]
		}
		return Host(hop.URL) + "/" + segment
	}
	return ""
}

// leadsBack reports whether a page's query carries the URL of one of the hops before it.
func leadsBack(page string, before []Hop) bool {
	_, query, _ := strings.Cut(page, "?")
	for parameter := range strings.SplitSeq(query, "&") {
		// A URL that is passed on from one service to the next is escaped once for each.
		for range 3 {
			if plain, err := url.QueryUnescape(parameter); err == nil {
				parameter = plain
			}
		}
		if parameter != "" && slices.ContainsFunc(before, func(hop Hop) bool { return carries(parameter, hop.URL) }) {
			return true
		}
	}
	return false
}

// carries reports whether a query's parameter holds the URL: whole, without its scheme, or as a path.
func carries(parameter, rawURL string) bool {
	if path := Path(rawURL); path != "/" {
		return strings.Contains(parameter, path)
	}
	host := Host(rawURL)
	return strings.HasSuffix(parameter, "=/") || strings.HasSuffix(parameter, "="+host+"/") || strings.Contains(parameter, "//"+host)
}
