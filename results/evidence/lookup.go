package evidence

import (
	"bytes"

	json "github.com/go-json-experiment/json/v1"

	"github.com/ardprobe/ardprobe/ard"
	"github.com/ardprobe/ardprobe/ard/siblings"
	"github.com/ardprobe/ardprobe/ard/trust"
)

// Lookup is a request for a sibling document, an artifact or a DID document.
type Lookup struct {
	Fetch Fetch `cbor:"1,keyasint" json:"fetch"`
	// Search says that the request was a registry's POST /search.
	Search bool `cbor:"2,keyasint,omitempty" json:"search,omitempty"`
	// Sum is that of the whole body, stored or not.
	Sum Digest `cbor:"3,keyasint,omitzero" json:"sum,omitzero"`
	// AllowOrigin is the answer's Access-Control-Allow-Origin header or, if there is a CrossOrigin, that one's.
	AllowOrigin string `cbor:"4,keyasint,omitempty" json:"allow_origin,omitempty"`
	// Head and CrossOrigin repeat the request as HEAD, and with an Origin header. No run makes them.
	Head        *Fetch `cbor:"5,keyasint,omitempty" json:"head,omitempty"`
	CrossOrigin *Fetch `cbor:"6,keyasint,omitempty" json:"cross_origin,omitempty"`
}

// Request tells lookups apart.
type Request struct {
	URL    string
	Search bool
}

// Request returns what was asked for.
func (l *Lookup) Request() Request { return Request{l.Fetch.URL(), l.Search} }

// LookupsByRequest indexes the evidence. A later try asks only for what the first left open.
func (o *Observation) LookupsByRequest() map[Request]*Lookup {
	index := map[Request]*Lookup{}
	for i := range o.Tries {
		for k := range o.Tries[i].Lookups {
			l := &o.Tries[i].Lookups[k]
			index[l.Request()] = l
		}
	}
	return index
}

// CatalogLookups indexes the manifests and nested catalogs, which need not be fetched again as artifacts.
func (o *Observation) CatalogLookups() map[Request]*Lookup {
	index := map[Request]*Lookup{}
	for i := range o.Tries {
		try := &o.Tries[i]
		for _, f := range try.Fetches() {
			if f.Body.Kind == KindManifest || f.Body.Kind == KindUnmarked {
				index[Request{URL: f.URL()}] = &Lookup{Fetch: *f, Sum: f.Body.SHA256}
			}
		}
		for _, f := range try.Nested {
			index[Request{URL: f.URL()}] = &Lookup{Fetch: f, Sum: f.Body.SHA256}
		}
	}
	return index
}

// ClassifySibling returns the classifier for a body that should be a sibling document of a kind.
// With siblings.Unknown, any kind will do.
func ClassifySibling(expected siblings.Kind) Classifier {
	return func(body []byte) (Kind, *ard.Document) {
		text := TrimLead(body)
		switch {
		case len(text) == 0:
			return KindEmpty, nil
		case IsMarkup(text):
			return KindMarkup, nil
		}
		switch d := siblings.Parse(body); {
		case d.TooDeep:
			return KindTooDeep, nil
		// Many an API's index has the shape of an x402 list.
		case d.Recognised && d.Kind != siblings.X402:
			return KindSibling, nil
		case d.Recognised, expected != siblings.Unknown && d.Expect(expected):
			return KindUnmarkedSibling, nil
		case expected != siblings.Unknown && bytes.HasPrefix(text, []byte("{")) && !json.Valid(text):
			return KindMalformed, nil
		default:
			return KindOther, nil
		}
	}
}

// ClassifyIdentity tells whether a body is a DID document.
func ClassifyIdentity(body []byte) (Kind, *ard.Document) {
	if trust.ParseDocument(body) != nil {
		return KindIdentity, nil
	}
	return KindOther, nil
}
