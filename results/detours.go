package results

import (
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/ardprobe/ardprobe/results/evidence"
)

// This file holds the rules that compare a site's answers at several paths.

// isAlias reports whether the origin forwards each path, unchanged, to another site.
func (j *judge) isAlias(origin evidence.Origin) bool {
	forwarded := map[string]bool{}
	for try := range j.TriesAt(origin) {
		for _, f := range try.OwnPaths() {
			if f == nil || !f.Answered() {
				continue
			}
			switch away := slices.IndexFunc(f.Hops, func(hop evidence.Hop) bool { return j.offSite(hop.URL) }); {
			case away > 0 && pathOf(f.Hops[away].URL) == pathOf(f.URL()):
				forwarded[f.URL()] = true
			case away > 0 || !f.Transient():
				return false
			}
		}
	}
	// A root that leads to another root is no more than a forward.
	return len(forwarded) > 1
}

func pathOf(rawURL string) string {
	if u, err := url.Parse(rawURL); err == nil {
		return u.Path
	}
	return ""
}

// atGate reports whether a fetch ended on the page that the home page and another path both end on, and
// that carries their URLs in its query. Such a page, a consent form or a queue, stands before the whole site.
func (j *judge) atGate(origin evidence.Origin, f *evidence.Fetch) bool {
	gate := WaitingPage(f)
	if gate == "" {
		return false
	}
	home, other := false, false
	for try := range j.TriesAt(origin) {
		home = home || WaitingPage(try.Home) == gate
		other = other || WaitingPage(try.ARDJSON) == gate || WaitingPage(try.AICatalog) == gate
	}
	return home && other
}

// WaitingPage returns the page, without its query, to which a fetch was redirected with its own URL in
// that query, and otherwise "".
func WaitingPage(f *evidence.Fetch) string {
	if f == nil || len(f.Hops) < 2 || f.Last().Status != http.StatusOK || f.Body.Kind.Stored() {
		return ""
	}
	page, query, _ := strings.Cut(f.Last().URL, "?")
	for parameter := range strings.SplitSeq(query, "&") {
		// A URL that is passed on from one service to the next is escaped once for each.
		for range 3 {
			if plain, err := url.QueryUnescape(parameter); err == nil {
				parameter = plain
			}
		}
		if slices.ContainsFunc(f.Hops[:len(f.Hops)-1], func(hop evidence.Hop) bool { return carries(parameter, hop.URL) }) {
			return page
		}
	}
	return ""
}

// carries reports whether a query's parameter holds the URL, whole or as a path.
func carries(parameter, rawURL string) bool {
	if path := pathOf(rawURL); path != "/" {
		return strings.Contains(parameter, path)
	}
	return strings.HasSuffix(parameter, "=/") || strings.Contains(parameter, "//"+evidence.Host(rawURL))
}

// deniedAsMissing reports whether a 401 or 403 is what the site gives for any file that it lacks, as an
// object store does, or a rule against dot files.
func (j *judge) deniedAsMissing(try *evidence.Try, f *evidence.Fetch) bool {
	if !f.Denied() || f.Control == nil || !Welcomes(try.Home, f) || j.atGate(try.Origin, try.Home) {
		return false
	}
	denial, control := f.Last(), f.Control.Last()
	return f.Control.Denied() && control.Status == denial.Status && control.ContentType == denial.ContentType
}

// Welcomes reports whether the home page was served, by or through the host that denied another fetch.
func Welcomes(home, denied *evidence.Fetch) bool {
	host := evidence.Host(denied.Last().URL)
	return home != nil && home.Trouble() == evidence.NoReason &&
		slices.ContainsFunc(home.Hops, func(hop evidence.Hop) bool { return evidence.Host(hop.URL) == host })
}
