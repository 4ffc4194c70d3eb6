// Package inspect makes the requests that look past a manifest: for sibling documents, artifacts
// and DID documents, and those that test a registry. It sends nothing but GET, HEAD and a registry's
// own queries, so it never pays and never calls a tool.
package inspect

import (
	"crypto/sha256"
	"iter"
	"net/http"
	"slices"

	"github.com/ardprobe/ardprobe/ard"
	"github.com/ardprobe/ardprobe/crawler/fetch"
	"github.com/ardprobe/ardprobe/results/evidence"
	"github.com/ardprobe/ardprobe/results/quality"
)

const (
	// MaxRequests is the number of requests for artifacts and DID documents after which a domain gets
	// no more. Redirects count, and so does each new host's robots.txt.
	MaxRequests = 100
	// maxBytes likewise bounds what they download.
	maxBytes = 64 << 20
	// SearchQuery is the search that shows whether a registry is there.
	SearchQuery = `{"query":{"text":"agent"},"federation":"none","pageSize":1}`
)

// Inspector makes the lookups of one try.
type Inspector struct {
	Session *fetch.Session
	// Keep records a body, and stores it if it is evidence.
	Keep func([]byte, evidence.Classifier) evidence.Body
	// Earlier holds the first try's lookups, if this is the second.
	Earlier []evidence.Lookup
	// Lookups holds those of this try.
	Lookups []evidence.Lookup
}

// Siblings looks up the usual paths of the sibling documents.
func (in *Inspector) Siblings(targets []quality.Target) {
	for _, target := range targets {
		if settled(in.Earlier, target.Request) {
			continue
		}
		l := in.lookup(target, true)
		if l.Fetch.Body.Kind.NeedsControl() {
			fetch.AddControl(&l.Fetch, func(url string) evidence.Fetch {
				target.URL = url
				return in.lookup(target, true).Fetch
			})
		}
		in.Lookups = append(in.Lookups, l)
	}
}

// Deep looks up artifacts and DID documents, as far as the limits for both tries together allow.
func (in *Inspector) Deep(targets iter.Seq[quality.Target]) {
	requests, bytes, hosts, seen := 0, 0, map[string]bool{}, map[evidence.Request]bool{}
	charge := func(l *evidence.Lookup) {
		for _, hop := range l.Fetch.Hops {
			requests++
			if !hosts[evidence.Host(hop.URL)] {
				hosts[evidence.Host(hop.URL)] = true
				requests++
			}
		}
		bytes += l.Fetch.Body.Size
	}
	for i := range in.Lookups {
		seen[in.Lookups[i].Request()] = true
	}
	for target := range targets {
		if seen[target.Request] {
			continue
		}
		if requests >= MaxRequests || bytes >= maxBytes {
			return
		}
		seen[target.Request] = true
		if earlier := find(in.Earlier, target.Request); earlier != nil {
			charge(earlier)
			if Settled(&earlier.Fetch) {
				continue
			}
		}
		l := in.lookup(target, false)
		charge(&l)
		in.Lookups = append(in.Lookups, l)
	}
}

func (in *Inspector) lookup(target quality.Target, skipMarkup bool) evidence.Lookup {
	l := evidence.Lookup{Search: target.Search}
	var body evidence.Body
	request := fetch.Request{URL: target.URL, Limit: ard.MaxBytes, SkipMarkup: skipMarkup, Read: func(response *fetch.Response) {
		body.Size = len(response.Body)
		if response.Status != http.StatusOK || response.Failure != evidence.NoReason {
			return
		}
		body = in.Keep(response.Body, target.Classify)
		if !skipMarkup || body.Kind != evidence.KindMarkup {
			l.Sum, l.AllowOrigin = sha256.Sum256(response.Body), fetch.Clip(response.Header.Get("Access-Control-Allow-Origin"))
		}
	}}
	if target.Search {
		request.Method, request.JSON = http.MethodPost, []byte(SearchQuery)
	}
	l.Fetch = in.Session.Do(request)
	l.Fetch.Body = body
	BackOffIfThrottled(in.Session, &l.Fetch)
	return l
}

// BackOffIfThrottled keeps the session away from a host that has asked for fewer requests.
func BackOffIfThrottled(session *fetch.Session, f *evidence.Fetch) {
	if last := f.Last(); last.Status == http.StatusTooManyRequests || last.RetryAfter > 0 && f.Transient() {
		session.Avoid = append(session.Avoid, evidence.Host(last.URL))
	}
}

// Settled reports whether a second try has no reason to repeat a fetch.
func Settled(f *evidence.Fetch) bool {
	open := f.Transient() || f.Failure == evidence.RetryAfter || f.Failure == evidence.TimeLimit
	return !open && (f.Control == nil || Settled(f.Control))
}

func settled(lookups []evidence.Lookup, request evidence.Request) bool {
	l := find(lookups, request)
	return l != nil && Settled(&l.Fetch)
}

func find(lookups []evidence.Lookup, request evidence.Request) *evidence.Lookup {
	if i := slices.IndexFunc(lookups, func(l evidence.Lookup) bool { return l.Request() == request }); i >= 0 {
		return &lookups[i]
	}
	return nil
}
