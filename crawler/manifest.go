package crawler

import (
	"iter"
	"net/http"

	"github.com/ardprobe/ardprobe/ard"
	"github.com/ardprobe/ardprobe/crawler/fetch"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
)

// maxPointers bounds the pointers that are followed on one route.
const maxPointers = 16

// manifest fetches a URL that should give a manifest.
func (r *round) manifest(url string, invited bool) evidence.Fetch {
	if earlier, ok := r.manifests[url]; ok && (!invited || earlier.Answered()) {
		return earlier
	}
	f := r.document(fetch.Request{URL: url, Invited: invited}, evidence.Classify)
	if f.Body.Kind == evidence.KindUnmarked && r.Settings.Method != results.Published {
		fetch.AddControl(&f, func(url string) evidence.Fetch { return r.document(fetch.Request{URL: url}, evidence.Classify) })
	}
	if r.manifests == nil {
		r.manifests = map[string]evidence.Fetch{}
	}
	r.manifests[url] = f
	return f
}

// document fetches something that should be JSON, and keeps it if it is evidence.
func (r *round) document(request fetch.Request, classify evidence.Classifier) evidence.Fetch {
	var body evidence.Body
	var headers evidence.DocumentHeaders
	request.Limit, request.SkipMarkup = ard.MaxBytes, true
	request.Read = func(response *fetch.Response) {
		body.Size = len(response.Body)
		switch {
		case response.Status != http.StatusOK:
			return
		case response.Failure == evidence.NoReason:
			body = r.keep(response.Body, classify)
		case response.Failure == evidence.BadEncoding:
			body = r.keep(response.Body, evidence.ClassifyGarbled)
		}
		if body.Kind.Stored() {
			headers = evidence.DocumentHeadersOf(response.Header)
		} else {
			body.Start = evidence.StartOfJSON(response.Body)
		}
	}
	f := r.session.Do(request)
	f.Body, f.Headers = body, headers
	return f
}

func (r *round) keep(body []byte, classify evidence.Classifier) evidence.Body {
	record, err := r.visit.Keep(body, classify)
	if err != nil {
		r.session.Abandon(err)
	}
	return record
}

// unfollowedPointer is a pointer that is yet to be followed.
type unfollowedPointer struct {
	evidence.Pointer
	url     string
	invited bool
}

// follow fetches each distinct URL. One pointer past the limit is recorded, to show that there were more.
func (r *round) follow(pending iter.Seq[unfollowedPointer]) []evidence.Pointer {
	type target struct{ url, via, relation string }
	var pointers []evidence.Pointer
	seen, urls := map[target]bool{}, map[string]bool{}
	for l := range pending {
		if seen[target{l.url, l.Via, l.Relation}] {
			continue
		}
		seen[target{l.url, l.Via, l.Relation}], urls[l.url] = true, true
		l.Text = fetch.Clip(l.Text)
		if len(urls) > maxPointers {
			l.Fetch = evidence.Unsent(fetch.Clip(l.url), evidence.TooManyPointers)
			return append(pointers, l.Pointer)
		}
		l.Fetch = r.manifest(l.url, l.invited)
		pointers = append(pointers, l.Pointer)
	}
	return pointers
}
