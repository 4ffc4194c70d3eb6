// Package evidence is what a probe saw of a domain, before any verdict.
//
// The numbers behind Route, Reason and Kind, and the CBOR keys of every type, are part of the store's
// format: add to them, and never renumber.
package evidence

import (
	"iter"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"time"
)

// Observation is everything that a worker saw of one domain.
type Observation struct {
	Domain string `cbor:"1,keyasint" json:"domain"`
	Worker string `cbor:"2,keyasint,omitempty" json:"worker"`
	// Tries come in rounds: one try at the listed name, then one at each other origin where the site may
	// be. There is a second round if the first met a transient failure. Each second look adds one more.
	Tries       []Try       `cbor:"3,keyasint" json:"tries"`
	KnownRoutes KnownRoutes `cbor:"4,keyasint,omitempty" json:"known_routes,omitempty"`
	// Page is set if one inner page of the host was probed, for PageRoutes alone. It is the page's path.
	Page string `cbor:"5,keyasint,omitempty" json:"page,omitempty"`
	// Place is never stored, since no run has one.
	Place Place `cbor:"-" json:"-"`
}

// Try is one visit to one origin. One in a later round leaves out the routes that needed none.
type Try struct {
	At     Time   `cbor:"1,keyasint" json:"at"`
	Origin Origin `cbor:"16,keyasint,omitempty" json:"origin,omitempty"`
	// OptedOut says that the domain's name or address is excluded, so nothing was sent to it.
	OptedOut bool `cbor:"2,keyasint,omitempty" json:"opted_out,omitempty"`
	// Throttled says that the try was turned away by a provider that was throttling us.
	Throttled bool `cbor:"17,keyasint,omitempty" json:"throttled,omitempty"`
	// SecondLook is 0 in the domain's first probe, 1 if it was asked again as part of a sample, and counts on
	// through the rounds that may follow.
	SecondLook int `cbor:"18,keyasint,omitempty" json:"second_look,omitempty"`
	// Panic is the message of a fault in the crawler that ended the try.
	Panic     string `cbor:"3,keyasint,omitempty" json:"panic,omitempty"`
	Robots    *Fetch `cbor:"4,keyasint,omitempty" json:"robots,omitempty"`
	ARDJSON   *Fetch `cbor:"5,keyasint,omitempty" json:"ard_json,omitempty"`
	AICatalog *Fetch `cbor:"6,keyasint,omitempty" json:"ai_catalog_json,omitempty"`
	Home      *Fetch `cbor:"7,keyasint,omitempty" json:"home,omitempty"`
	// Links are the pointers of the home page, and Blocks its JSON-LD scripts with an ARD identifier.
	Links     []Pointer `cbor:"8,keyasint,omitempty" json:"links,omitempty"`
	Blocks    []Body    `cbor:"9,keyasint,omitempty" json:"json_ld,omitempty"`
	Agentmaps []Pointer `cbor:"10,keyasint,omitempty" json:"agentmaps,omitempty"`
	DNS       []DNSName `cbor:"11,keyasint,omitempty" json:"dns,omitempty"`
	// Nested holds the catalogs that manifests point to. Nothing from here on bears on a route.
	Nested []Fetch `cbor:"12,keyasint,omitempty" json:"nested,omitempty"`
	// Deep says that Lookups covers artifacts and DID documents, and Siblings that it covers the usual
	// paths of sibling documents.
	Deep        bool         `cbor:"13,keyasint,omitempty" json:"deep,omitempty"`
	Siblings    bool         `cbor:"14,keyasint,omitempty" json:"siblings,omitempty"`
	Lookups     []Lookup     `cbor:"15,keyasint,omitempty" json:"lookups,omitempty"`
	Exploration *Exploration `cbor:"19,keyasint,omitempty" json:"exploration,omitempty"`
}

// Time is a moment, in seconds since 1970.
type Time int64

// Now returns the present moment.
func Now() Time { return Time(time.Now().Unix()) }

// UTC returns the moment as a time.Time.
func (t Time) UTC() time.Time { return time.Unix(int64(t), 0).UTC() }

// MarshalText returns the moment in RFC 3339 form.
func (t Time) MarshalText() ([]byte, error) { return t.UTC().MarshalText() }

// UnmarshalText reads a moment in RFC 3339 form.
func (t *Time) UnmarshalText(text []byte) error {
	parsed, err := time.Parse(time.RFC3339, string(text))
	*t = Time(parsed.Unix())
	return err
}

// Fetch is one request with its redirects.
type Fetch struct {
	// Hops is never empty. The last one has no status if it was not answered.
	Hops []Hop `cbor:"1,keyasint" json:"hops"`
	// Failure is what stopped the last hop, or its body.
	Failure Reason `cbor:"2,keyasint,omitempty" json:"failure,omitempty"`
	// Body is what came with status 200.
	Body Body `cbor:"3,keyasint,omitzero" json:"body,omitzero"`
	// Control asks for a made-up path beside an answer that the site might give for any path.
	Control *Fetch `cbor:"4,keyasint,omitempty" json:"control,omitempty"`
	// Headers came with a body that is stored.
	Headers DocumentHeaders `cbor:"5,keyasint,omitzero" json:"headers,omitzero"`
	// OptOut says that the robots.txt which stopped the last hop names this crawler, and forbids it everything.
	OptOut bool `cbor:"10,keyasint,omitempty" json:"opt_out,omitempty"`
}

// Hop is one URL of a fetch.
type Hop struct {
	URL         string     `cbor:"1,keyasint" json:"url"`
	Address     netip.Addr `cbor:"2,keyasint,omitzero" json:"address,omitzero"`
	Status      int        `cbor:"3,keyasint,omitempty" json:"status,omitempty"`
	ContentType string     `cbor:"4,keyasint,omitempty" json:"content_type,omitempty"`
	// Challenge is the header or markup that showed the answer to be a bot challenge.
	Challenge string `cbor:"5,keyasint,omitempty" json:"challenge,omitempty"`
	// RetryAfter is the wait that the site asked for, in seconds.
	RetryAfter int      `cbor:"6,keyasint,omitempty" json:"retry_after,omitempty"`
	Platform   Platform `cbor:"7,keyasint,omitzero" json:"platform,omitzero"`
	// CNAME is the target of the host's own CNAME record, and FinalCNAME the end of a longer chain.
	CNAME      string `cbor:"8,keyasint,omitempty" json:"cname,omitempty"`
	FinalCNAME string `cbor:"9,keyasint,omitempty" json:"final_cname,omitempty"`
	TLS        TLS    `cbor:"10,keyasint,omitzero" json:"tls,omitzero"`
	// Encoding is the body's compression, if that was not asked for.
	Encoding string `cbor:"11,keyasint,omitempty" json:"encoding,omitempty"`
}

// SetCNAMEs records the two ends of a chain of targets.
func (h *Hop) SetCNAMEs(targets []string) {
	if len(targets) > 0 {
		h.CNAME = targets[0]
	}
	if len(targets) > 1 {
		h.FinalCNAME = targets[len(targets)-1]
	}
}

// Unsent returns the record of a request that was never made.
func Unsent(url string, why Reason) Fetch { return Fetch{Hops: []Hop{{URL: url}}, Failure: why} }

// URL returns the URL that was asked for.
func (f *Fetch) URL() string {
	if len(f.Hops) == 0 {
		return ""
	}
	return f.Hops[0].URL
}

// Last returns the hop on which the fetch ended.
func (f *Fetch) Last() Hop {
	if len(f.Hops) == 0 {
		return Hop{}
	}
	return f.Hops[len(f.Hops)-1]
}

// Answered reports whether the first URL gave any HTTP answer.
func (f *Fetch) Answered() bool { return len(f.Hops) > 0 && f.Hops[0].Status != 0 }

// Trouble returns why the fetch gave no whole body with status 200, or NoReason if it did.
func (f *Fetch) Trouble() Reason {
	switch last := f.Last(); {
	case last.Challenge != "":
		return Challenge
	case f.Failure != NoReason:
		return f.Failure
	case last.Status == 0:
		return BadResponse
	case last.Status != http.StatusOK:
		return HTTPStatus(last.Status)
	default:
		return NoReason
	}
}

// Garbled reports whether the body holds an ARD identifier, under a Content-Encoding that is false or damaged.
func (f *Fetch) Garbled() bool { return f.Trouble() == BadEncoding && f.Body.Kind == KindMalformed }

// Transient reports whether the fetch met a failure that is worth one more try.
func (f *Fetch) Transient() bool {
	return f.Failure.Transient() || HTTPStatus(f.Last().Status).Transient()
}

// Pointer is a tag, header, directive or record that names a manifest, and what came of following it.
type Pointer struct {
	// Via is the carrier: ViaTag, ViaHeader, ViaAgentmap, or a DNS record type.
	Via string `cbor:"1,keyasint" json:"via"`
	// Relation is a link's relation: RelARD, RelAICatalog or RelBoth.
	Relation string `cbor:"2,keyasint,omitempty" json:"relation,omitempty"`
	// Text is the reference or record as the site wrote it.
	Text  string `cbor:"3,keyasint" json:"text"`
	Fetch Fetch  `cbor:"4,keyasint" json:"fetch"`
	// Hop is 0 if the pointer is in the carrier's last answer, and otherwise counts its answers from 1.
	Hop int `cbor:"5,keyasint,omitempty" json:"hop,omitempty"`
}

// Within returns the carrier as far as the answer that held the pointer.
func (p *Pointer) Within(carrier *Fetch) *Fetch {
	if p.Hop <= 0 || p.Hop > len(carrier.Hops) {
		return carrier
	}
	return &Fetch{Hops: carrier.Hops[:p.Hop]}
}

// Carriers and relations of a Pointer.
const (
	ViaTag       = "tag"
	ViaHeader    = "header"
	ViaAgentmap  = "agentmap"
	RelARD       = "ard"
	RelAICatalog = "ai-catalog"
	RelBoth      = RelARD + " " + RelAICatalog
)

// DNSName is what one of a route's DNS names gave.
type DNSName struct {
	Label   string  `cbor:"1,keyasint" json:"label"`
	Queries []Query `cbor:"2,keyasint" json:"queries"`
	// Wildcard says that records were dropped because a made-up sibling name gave them too.
	Wildcard bool      `cbor:"3,keyasint,omitempty" json:"wildcard,omitempty"`
	Pointers []Pointer `cbor:"4,keyasint,omitempty" json:"pointers,omitempty"`
}

// The labels under _agents.
const (
	LabelEntries = "_entries"
	LabelCatalog = "_catalog"
	LabelIndex   = "_index"
	LabelSearch  = "_search"
)

// Query is one DNS question and its answer.
type Query struct {
	// Name is empty for the DNSName's own name.
	Name    string   `cbor:"1,keyasint,omitempty" json:"name,omitempty"`
	Type    string   `cbor:"2,keyasint" json:"type"`
	Failure Reason   `cbor:"3,keyasint,omitempty" json:"failure,omitempty"`
	Records []string `cbor:"4,keyasint,omitempty" json:"records,omitempty"`
}

// Fetches yields every fetch of the try, controls included, with the route that it served.
// The home page goes by Link, robots.txt by Agentmap, and whatever lies beyond the routes by NoRoute.
func (t *Try) Fetches() iter.Seq2[Route, *Fetch] {
	return func(yield func(Route, *Fetch) bool) {
		more := true
		one := func(route Route, f *Fetch) {
			for ; f != nil && more; f = f.Control {
				more = yield(route, f)
			}
		}
		all := func(route Route, pointers []Pointer) {
			for i := range pointers {
				one(route, &pointers[i].Fetch)
			}
		}
		one(Agentmap, t.Robots)
		one(ARDJSON, t.ARDJSON)
		one(AICatalogJSON, t.AICatalog)
		one(Link, t.Home)
		all(Link, t.Links)
		all(Agentmap, t.Agentmaps)
		for i := range t.DNS {
			if name := &t.DNS[i]; len(name.Pointers) > 0 {
				all(name.Route(), name.Pointers)
			}
		}
		for i := range t.Nested {
			one(NoRoute, &t.Nested[i])
		}
		for i := range t.Lookups {
			one(NoRoute, &t.Lookups[i].Fetch)
			one(NoRoute, t.Lookups[i].Head)
			one(NoRoute, t.Lookups[i].CrossOrigin)
		}
		if e := t.Exploration; e != nil {
			for _, fetches := range [][]Fetch{e.Pages, e.Cards} {
				for i := range fetches {
					one(NoRoute, &fetches[i])
				}
			}
		}
	}
}

// Fetches yields the fetches of every try, in order.
func (o *Observation) Fetches() iter.Seq[*Fetch] {
	return func(yield func(*Fetch) bool) {
		for i := range o.Tries {
			for _, f := range o.Tries[i].Fetches() {
				if !yield(f) {
					return
				}
			}
		}
	}
}

// Digests yields the digest of each stored body that the observation refers to, perhaps repeatedly.
func (o *Observation) Digests() iter.Seq[Digest] {
	return func(yield func(Digest) bool) {
		stored := func(b Body) bool { return b.SHA256.IsZero() || yield(b.SHA256) }
		for i := range o.Tries {
			for _, f := range o.Tries[i].Fetches() {
				if !stored(f.Body) {
					return
				}
			}
			for _, block := range o.Tries[i].Blocks {
				if !stored(block) {
					return
				}
			}
		}
	}
}

// PlainHTTP reports whether some hop had no TLS.
func (f *Fetch) PlainHTTP() bool {
	return slices.ContainsFunc(f.Hops, func(hop Hop) bool { return strings.HasPrefix(hop.URL, "http:") })
}

// Failed reports whether the question got no answer that tells what the name holds.
func (q Query) Failed() bool { return q.Failure != NoReason && q.Failure != NXDomain }

// UnansweredQuery reports whether one of a route's DNS queries failed in the last try that made any.
func (o *Observation) UnansweredQuery(route Route) bool {
	for i := range slices.Backward(o.Tries) {
		if names := o.Tries[i].Look(route).Names; len(names) > 0 {
			return slices.ContainsFunc(names, func(name DNSName) bool { return slices.ContainsFunc(name.Queries, Query.Failed) })
		}
	}
	return false
}

// Unread reports whether the body was too large or too deep to tell what it is.
func (b Body) Unread() bool { return b.Kind == KindUnread || b.Kind == KindTooDeep }
