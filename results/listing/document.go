package listing

import (
	"slices"
	"strings"

	"github.com/ardprobe/ardprobe/ard"
	"github.com/ardprobe/ardprobe/results"
)

// Source says where, when and how a document was fetched.
type Source struct {
	// Domain is the listed domain whose route led to the document.
	Domain string        `json:"domain"`
	Route  results.Route `json:"route"`
	// URL is where the document was served, after redirects.
	URL      string         `json:"url"`
	SHA256   results.Digest `json:"sha256"`
	LastSeen results.Time   `json:"last_seen"`
}

// document is a stored body, and what the way to it shows.
type document struct {
	Source
	run uint64
	// depth is 0 unless the document is a nested catalog.
	depth               int
	plainHTTP, registry bool
	// way holds the first URL of each fetch that led to the document, its own last.
	way []string
	// sponsors are the hosts whose owners put the document where it is, or pointed to it.
	sponsors []string
}

func (d *document) samePlace(other *document) bool {
	return d.Route == other.Route && slices.Equal(d.way, other.way)
}

func documentsOf(row *results.Row, o *results.Observation) []*document {
	documents := make([]*document, len(row.Sources))
	for i, source := range row.Sources {
		d := &document{
			Source:    Source{Route: source.Route, URL: source.URL, SHA256: source.SHA256, LastSeen: row.ProbedAt},
			plainHTTP: source.PlainHTTP, registry: source.Registry, sponsors: []string{o.Domain},
		}
		for _, f := range fetchesTo(source, o) {
			d.follow(f)
		}
		documents[i] = d
	}
	return documents
}

func (d *document) follow(f *results.Fetch) {
	d.way = append(d.way, f.Hops[0].URL)
	for _, hop := range f.Hops {
		d.plainHTTP = d.plainHTTP || !strings.HasPrefix(hop.URL, "https://")
		if host := ownerOf(hop.URL); host != "" && !slices.Contains(d.sponsors, host) {
			d.sponsors = append(d.sponsors, host)
		}
	}
}

// fetchesTo returns the fetch that gave a source, after that of the page or file that pointed to it.
func fetchesTo(source results.Source, o *results.Observation) []*results.Fetch {
	for i := range o.Tries {
		try := &o.Tries[i]
		if source.Route == results.JSONLD && slices.ContainsFunc(try.Blocks, func(b results.Body) bool { return b.SHA256 == source.SHA256 }) {
			return []*results.Fetch{try.Home}
		}
		for route, f := range try.Fetches() {
			if route != source.Route || f.Body.SHA256 != source.SHA256 || f.Last().URL != source.URL {
				continue
			}
			switch {
			case route == results.Link && try.Home != nil:
				return []*results.Fetch{try.Home, f}
			case route == results.Agentmap && try.Robots != nil:
				return []*results.Fetch{try.Robots, f}
			default:
				return []*results.Fetch{f}
			}
		}
	}
	return nil
}

// entryCopy is one occurrence of an entry.
type entryCopy struct {
	copyRef
	ard.Entry
	from       *document
	key        ard.Key
	identifier string
	depth      int
	refused    Reason
}

// copies returns the document's entries, and those of the catalogs inline in it.
func (d *document) copies(body []byte) []entryCopy {
	switch {
	case d.registry:
		return nil
	case d.Route == results.JSONLD && d.depth == 0:
		return d.appendCopies(nil, ard.ParseJSONLD(body), d.depth)
	default:
		return d.appendCopies(nil, ard.Parse(body), d.depth)
	}
}

func (d *document) appendCopies(copies []entryCopy, catalog *ard.Document, depth int) []entryCopy {
	for _, entry := range catalog.Entries {
		fields := entry.Fields()
		c := entryCopy{Entry: entry, from: d, key: entry.Key(), identifier: fields.Identifier, depth: depth}
		c.standing, c.refused = d.speaksFor(entry, fields.Identifier)
		at := len(copies)
		copies = append(copies, c)
		if !inlineCatalog(&fields) {
			continue
		}
		if depth < ard.MaxNesting {
			copies = d.appendCopies(copies, ard.Parse(fields.Data), depth+1)
		}
		// An importer would take whatever is inside on this entry's word.
		smuggles := depth >= ard.MaxNesting || slices.ContainsFunc(copies[at+1:], func(inner entryCopy) bool { return inner.refused != "" })
		if smuggles && c.refused == "" {
			copies[at].standing, copies[at].refused = none, HoldsRefused
		}
	}
	return copies
}

func inlineCatalog(fields *ard.Fields) bool {
	return fields.Data != nil && ard.BaseType(fields.Type) == ard.CatalogType
}
