package results

import (
	"github.com/ardprobe/ardprobe/ard"
	"github.com/ardprobe/ardprobe/results/evidence"
)

// Row is the verdict on one listed domain.
type Row struct {
	// Ordinal, Domain and Rank come from the list. Rank is 0 if the list gives none.
	Ordinal uint32 `cbor:"-"`
	Domain  string `cbor:"-"`
	Rank    uint32 `cbor:"-"`
	// Lead is nil unless exploring found the domain, which may then be a host and the path of a page.
	Lead *evidence.Lead `cbor:"-"`

	Status Status `cbor:"1,keyasint"`
	// Entries counts top-level entries over all routes; one that another document repeats counts once.
	Entries  int                                  `cbor:"2,keyasint,omitempty"`
	ProbedAt evidence.Time                        `cbor:"3,keyasint"`
	Worker   string                               `cbor:"4,keyasint"`
	Outcomes [evidence.RouteCount]Outcome         `cbor:"5,keyasint"`
	Reasons  [evidence.RouteCount]evidence.Reason `cbor:"6,keyasint"`
	// Sources are the documents found, in the order of the routes.
	Sources []Source `cbor:"7,keyasint,omitempty"`
	// Any200 is Found if either well-known path answered 200, whatever with.
	Any200 Outcome `cbor:"8,keyasint"`
	// Loose is what the two well-known paths together give under the method Published.
	Loose Outcome `cbor:"9,keyasint"`
	// Quality is nil unless the domain is serving.
	Quality *Quality `cbor:"10,keyasint,omitempty"`
	// Siblings is empty unless the run asked for sibling documents.
	Siblings []SiblingResult `cbor:"11,keyasint,omitempty"`
	// PartlySeen are the found routes that may hold more than we could see.
	PartlySeen []evidence.Route `cbor:"12,keyasint,omitempty"`
	// Host is set if the site was found at another host than the listed name.
	Host string `cbor:"13,keyasint,omitempty"`
	// ListedAlone is set if the well-known paths of the listed name alone give other outcomes than Outcomes.
	ListedAlone *ListedPaths `cbor:"14,keyasint,omitempty"`
}

// ListedPaths are the outcomes of the two well-known paths at the listed name.
type ListedPaths struct {
	ARDJSON       Outcome `cbor:"1,keyasint" json:"ard_json"`
	AICatalogJSON Outcome `cbor:"2,keyasint" json:"ai_catalog_json"`
}

// ListedPaths returns what the method WellKnown would give. Published counts ask the listed name alone.
func (r *Row) ListedPaths() ListedPaths {
	if r.ListedAlone != nil {
		return *r.ListedAlone
	}
	return ListedPaths{r.Outcomes[evidence.ARDJSON], r.Outcomes[evidence.AICatalogJSON]}
}

// Source is a document that a route led to.
type Source struct {
	Route evidence.Route `cbor:"1,keyasint" json:"route"`
	// URL is where the document was served, after redirects. For JSON-LD it is the page.
	URL    string          `cbor:"2,keyasint" json:"url"`
	SHA256 evidence.Digest `cbor:"3,keyasint" json:"sha256"`
	// Entries is the count as served.
	Entries int `cbor:"4,keyasint,omitempty" json:"entries"`
	// Via is that of the first pointer to the document, if any, and Relation covers every link to it.
	Via      string `cbor:"5,keyasint,omitempty" json:"via,omitempty"`
	Relation string `cbor:"6,keyasint,omitempty" json:"relation,omitempty"`
	// OffSite says that the document is under another registrable domain than the listed one.
	OffSite bool `cbor:"7,keyasint,omitempty" json:"off_site,omitempty"`
	// Forwarded says that a redirect, rather than a pointer of the domain's own, left the site.
	Forwarded bool `cbor:"8,keyasint,omitempty" json:"forwarded,omitempty"`
	// PlainHTTP says that some step on the way to the document had no TLS.
	PlainHTTP bool `cbor:"9,keyasint,omitempty" json:"plain_http,omitempty"`
	// Registry says that this is a registry's answer to a search, and no manifest.
	Registry bool `cbor:"10,keyasint,omitempty" json:"registry,omitempty"`
	// OtherHost says that the route was asked at another host of the site than the listed name.
	OtherHost bool `cbor:"11,keyasint,omitempty" json:"other_host,omitempty"`
}

// CountsUnder reports whether a method would have found the source.
func (s Source) CountsUnder(method Method) bool {
	return method == Full || method.Tries(s.Route) && !s.OtherHost
}

// Parse reads the source's body as its route does.
func (s Source) Parse(body []byte) *ard.Document {
	if s.Route == evidence.JSONLD {
		return ard.ParseJSONLD(body)
	}
	return ard.Parse(body)
}

// RouteSource returns the first document of a route that is found, and the number of entries in
// all of the route's documents.
func (r *Row) RouteSource(route evidence.Route) (first Source, entries int) {
	for _, source := range r.Sources {
		if source.Route != route {
			continue
		}
		if first.URL == "" {
			first = source
		}
		entries += source.Entries
	}
	return first, entries
}

// Reason returns why a domain is unknown, no site or opted out: the first deciding route's reason.
func (r *Row) Reason() evidence.Reason {
	if r.Status == StatusNoSite || r.Status == StatusOptedOut {
		return r.Reasons[evidence.ARDJSON]
	}
	for route, outcome := range r.Outcomes {
		if r.Status == StatusUnknown && outcome == Unknown {
			return r.Reasons[route]
		}
	}
	return evidence.NoReason
}

// PathsStatus is the status that the row would have if only the listed name's well-known paths had been tried.
func (r *Row) PathsStatus() Status {
	paths := r.ListedPaths()
	switch best := max(paths.ARDJSON, paths.AICatalogJSON); {
	case best == Found:
		return StatusServing
	case r.Status == StatusOptedOut:
		return StatusOptedOut
	case best == Unknown:
		return StatusUnknown
	case best == Skipped:
		return StatusNoSite
	default:
		return StatusNotServing
	}
}

// markLaterRoutes fills in the routes that were added after the row was stored.
func (r *Row) markLaterRoutes() {
	for route, outcome := range r.Outcomes {
		if outcome == Skipped && r.Reasons[route] == evidence.NoReason {
			r.Reasons[route] = evidence.NotTried
		}
	}
}
