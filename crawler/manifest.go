package crawler

import (
	"iter"
	"net/http"

	"github.com/ardprobe/ardprobe/ard"
	"github.com/ardprobe/ardprobe/crawler/fetch"
	"github.com/ardprobe/ardprobe/resolver"
	"github.com/ardprobe/ardprobe/results"
)

// maxPointers bounds the pointers that are followed on one route.
const maxPointers = 16

func (p *probe) wellKnown(path string) *results.Fetch {
	f := p.manifest("https://"+p.visit.Domain+path, false)
	return &f
}

// manifest fetches a URL that should give a manifest.
func (p *probe) manifest(url string, invited bool) results.Fetch {
	if earlier, ok := p.manifests[url]; ok && (!invited || earlier.Answered()) {
		return earlier
	}
	f := p.document(fetch.Request{URL: url, Invited: invited}, results.Classify)
	if f.Body.Kind == results.KindUnmarked && p.Settings.Method != results.Published {
		madeUp := results.Resolve(f.Last().URL, resolver.MadeUpLabel()+".json")
		control := p.document(fetch.Request{URL: madeUp}, results.Classify)
		f.Control = &control
	}
	if p.manifests == nil {
		p.manifests = map[string]results.Fetch{}
	}
	p.manifests[url] = f
	return f
}

// document fetches something that should be JSON, and keeps it if it is evidence.
func (p *probe) document(request fetch.Request, classify results.Classifier) results.Fetch {
	var body results.Body
	request.Limit, request.SkipMarkup = ard.MaxBytes, true
	request.Read = func(response *fetch.Response) {
		if body.Size = len(response.Body); response.Status == http.StatusOK && response.Failure == results.NoReason {
			body = p.keep(response.Body, classify)
		}
	}
	f := p.session.Do(request)
	f.Body = body
	return f
}

func (p *probe) keep(body []byte, classify results.Classifier) results.Body {
	record, err := p.visit.Keep(body, classify)
	if err != nil {
		p.session.Abandon(err)
	}
	return record
}

// lead is a pointer that is yet to be followed.
type lead struct {
	results.Pointer
	url     string
	invited bool
}

// follow fetches each distinct URL. One pointer past the limit is recorded, to show that there were more.
func (p *probe) follow(leads iter.Seq[lead]) []results.Pointer {
	type target struct{ url, via, relation string }
	var pointers []results.Pointer
	seen, urls := map[target]bool{}, map[string]bool{}
	for l := range leads {
		if seen[target{l.url, l.Via, l.Relation}] {
			continue
		}
		seen[target{l.url, l.Via, l.Relation}], urls[l.url] = true, true
		if l.Text = fetch.Clip(l.Text); len(urls) > maxPointers {
			l.Fetch = results.Unsent(fetch.Clip(l.url), results.TooManyPointers)
			return append(pointers, l.Pointer)
		}
		l.Fetch = p.manifest(l.url, l.invited)
		pointers = append(pointers, l.Pointer)
	}
	return pointers
}
