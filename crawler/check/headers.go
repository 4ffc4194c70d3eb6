package check

import (
	"net/http"
	"slices"
	"strings"

	"github.com/ardprobe/ardprobe/ard"
	"github.com/ardprobe/ardprobe/crawler/fetch"
	"github.com/ardprobe/ardprobe/crawler/inspect"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
	"github.com/ardprobe/ardprobe/results/explain"
)

const foreignOrigin = "https://ardprobe.invalid"

// manifestLookups returns the fetch of each manifest that is a file of its own, once a URL. A catalog that is
// nested from another site is not the publisher's to fix.
func manifestLookups(o *evidence.Observation, manifests []*results.Manifest) (all []evidence.Lookup) {
	wanted := map[string]bool{}
	for _, m := range manifests {
		wanted[m.URL] = wanted[m.URL] || m.Depth == 0 || !m.OffSite
	}
	for f := range o.Fetches() {
		// The home page, which may hold JSON-LD, is not a stored body.
		if last := f.Last(); wanted[last.URL] && !f.Body.SHA256.IsZero() {
			wanted[last.URL] = false
			all = append(all, evidence.Lookup{Fetch: evidence.Fetch{Hops: []evidence.Hop{last}}, AllowOrigin: f.Headers.AllowOrigin})
		}
	}
	return all
}

// askHeaders asks again for the manifests and the sibling documents, to learn what a browser or a link checker
// would get. It adds the answers to their lookups, and closes the session.
func askHeaders(session *fetch.Session, o *evidence.Observation, manifests []evidence.Lookup) error {
	defer session.Close()
	for f := range o.Fetches() {
		inspect.BackOffIfThrottled(session, f)
	}
	do := func(request fetch.Request) *evidence.Fetch {
		f := session.Do(request)
		inspect.BackOffIfThrottled(session, &f)
		return &f
	}
	// Many servers send the header only to a request that has an Origin.
	crossOrigin := func(l *evidence.Lookup) {
		if l.AllowOrigin != "*" {
			l.CrossOrigin = do(fetch.Request{URL: l.Fetch.URL(), Origin: foreignOrigin, Limit: ard.MaxBytes, Read: func(response *fetch.Response) {
				l.AllowOrigin = evidence.DocumentHeadersOf(response.Header).AllowOrigin
			}})
		}
	}
	for i := range manifests {
		crossOrigin(&manifests[i])
	}
	for _, try := range o.Tries {
		for i := range try.Lookups {
			if l := &try.Lookups[i]; slices.Contains([]evidence.Kind{evidence.KindSibling, evidence.KindUnmarkedSibling}, l.Fetch.Body.Kind) {
				l.Head = do(fetch.Request{Method: http.MethodHead, URL: l.Fetch.URL()})
				crossOrigin(l)
			}
		}
	}
	return session.Err()
}

func (r *Report) addManifestHeaders(manifests []evidence.Lookup) {
	for i := range manifests {
		// ARD gives a manifest no type of its own, so any kind of JSON will do.
		l := &manifests[i]
		r.contentType(l, strings.HasSuffix(ard.BaseType(l.Fetch.Last().ContentType), "+json"))
		r.cors(l, false)
	}
}

func (r *Report) contentType(l *evidence.Lookup, isOwnType bool) results.Grade {
	served := l.Fetch.Last().ContentType
	if isOwnType || ard.BaseType(served) == "application/json" {
		return results.Passed
	}
	r.warnf("content-type", l.Fetch.URL(), "the Content-Type is %q, so a strict client skips the file; send application/json", served)
	return results.Failed
}

// cors takes a server that echoes the request's origin, except for an MCP Server Card, whose rules ask for *.
func (r *Report) cors(l *evidence.Lookup, isServerCard bool) results.Grade {
	switch {
	case l.AllowOrigin == "*", l.AllowOrigin == foreignOrigin && !isServerCard:
		return results.Passed
	case l.CrossOrigin == nil:
		return results.NotMeasured
	case inconclusive(l.CrossOrigin):
		return results.Unverifiable
	case isServerCard:
		r.errorf("cors", l.Fetch.URL(), "an MCP Server Card must be readable from any origin; send Access-Control-Allow-Origin: *")
	default:
		r.warnf("cors", l.Fetch.URL(), "a client in a browser may be unable to read this; send Access-Control-Allow-Origin: *")
	}
	return results.Failed
}

func (r *Report) head(l *evidence.Lookup) results.Grade {
	switch {
	case l.Head == nil:
		return results.NotMeasured
	case inconclusive(l.Head):
		return results.Unverifiable
	case l.Head.Last().Status < http.StatusMultipleChoices:
		return results.Passed
	}
	r.warnf("head", l.Fetch.URL(), "HEAD gives %s, so link checkers take the file for missing; answer HEAD as GET", explain.Reason(l.Head.Trouble()))
	return results.Failed
}

// inconclusive reports whether a request got no answer, a bot challenge, a rate limit or a passing error.
func inconclusive(f *evidence.Fetch) bool {
	last := f.Last()
	return last.Status == 0 || last.Challenge != "" || last.Status == http.StatusTooManyRequests || last.Status > http.StatusNotImplemented
}
