package entries

import (
	"bytes"
	"iter"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ardprobe/ardprobe/ard"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
	"github.com/ardprobe/ardprobe/results/store"
)

// Source says where, when and how a document was fetched.
type Source struct {
	// Domain is the listed domain whose route led to the document.
	Domain string         `json:"domain"`
	Route  evidence.Route `json:"route"`
	// URL is where the document was served, after redirects.
	URL      string          `json:"url"`
	SHA256   evidence.Digest `json:"sha256"`
	LastSeen evidence.Time   `json:"last_seen"`
}

// document is a stored body, and what the way to it shows.
type document struct {
	Source
	results.Provenance
	run uint64
	// depth is 0 unless the document is a nested catalog.
	depth    int
	registry bool
	// root is the digest of the outermost manifest.
	root evidence.Digest
}

func (d *document) digest() iter.Seq[evidence.Digest] {
	return slices.Values([]evidence.Digest{d.SHA256})
}

func (d *document) samePlace(other *document) bool {
	return d.Route == other.Route && slices.Equal(d.FetchChain, other.FetchChain)
}

// look is what one conclusive observation showed.
type look struct {
	*evidence.Observation
	row       *results.Row
	documents []*document
	// unseenCatalogs are the URLs of nested catalogs that could not be looked into.
	unseenCatalogs []string
}

func lookAt(s *store.Store, run *store.Run, record *store.Record) (*look, error) {
	o, err := record.Observation()
	if err != nil {
		return nil, err
	}
	l := &look{Observation: o, row: &record.Row}
	add := func(source results.Source, provenance results.Provenance, depth int, root evidence.Digest) {
		l.documents = append(l.documents, &document{
			Source{o.Domain, source.Route, source.URL, source.SHA256, record.ProbedAt}, provenance, run.ID, depth, source.Registry, root,
		})
	}
	for _, source := range record.Sources {
		add(source, results.ProvenanceOf(o, source), 0, source.SHA256)
	}
	// Most domains nest nothing by URL, and their bodies need not be read for every run.
	fetchedCatalogs := slices.ContainsFunc(o.Tries, func(try evidence.Try) bool { return len(try.Nested) > 0 })
	if record.Quality == nil || record.Quality.NestedUnseen == 0 && !fetchedCatalogs {
		return l, nil
	}
	bodies, err := s.Bodies(o.Digests())
	if err != nil {
		return nil, err
	}
	manifests, err := results.Manifests(o, run.Settings.Method, bodies)
	for _, m := range manifests {
		if m.Depth > 0 && !m.Inline {
			root := m
			for root.Parent != nil {
				root = root.Parent
			}
			add(m.Source, m.Provenance, m.Depth, root.SHA256)
		}
		for _, end := range m.DeadEnds {
			if end.Outcome == results.Unknown {
				l.unseenCatalogs = append(l.unseenCatalogs, end.URL)
			}
		}
	}
	return l, err
}

// entryCopy is one occurrence of an entry.
type entryCopy struct {
	copyRef
	ard.Entry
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
	case d.Route == evidence.JSONLD && d.depth == 0:
		return d.appendCopies(nil, ard.ParseJSONLD(body), d.depth)
	default:
		return d.appendCopies(nil, ard.Parse(body), d.depth)
	}
}

func (d *document) appendCopies(copies []entryCopy, catalog *ard.Document, depth int) []entryCopy {
	for _, entry := range catalog.Entries {
		fields := entry.Fields()
		c := entryCopy{copyRef: copyRef{from: d}, Entry: entry, key: entry.Key(), identifier: fields.Identifier, depth: depth}
		c.authority, c.refused = d.speaksFor(entry, fields.Identifier)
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
			copies[at].authority, copies[at].refused = results.AuthorityForeign, HoldsRefused
		}
	}
	return copies
}

func inlineCatalog(fields *ard.Fields) bool {
	return fields.Data != nil && ard.BaseType(fields.Type) == ard.CatalogType
}

// Reason says why an entry is left out. docs/exports.md explains each.
type Reason string

// The reasons that hold for every export.
const (
	NotAnEntry   Reason = "not_an_entry"
	NoPublisher  Reason = "no_publisher"
	Ambiguous    Reason = "ambiguous_identifier"
	PlainHTTP    Reason = "plain_http"
	Foreign      Reason = "foreign_publisher"
	Unclaimed    Reason = "unclaimed_location"
	HoldsRefused Reason = "holds_refused_entry"
)

// Omission is an entry that was left out.
type Omission struct {
	Identifier string `json:"identifier"`
	Reason     Reason `json:"reason"`
	Source
}

var refusals = map[results.Authority]Reason{
	results.AuthorityInsecure: PlainHTTP, results.AuthorityForeign: Foreign, results.AuthorityUnclaimed: Unclaimed,
}

func (d *document) speaksFor(entry ard.Entry, identifier string) (results.Authority, Reason) {
	switch publisher := ard.Publisher(identifier); {
	case jsontext.Value(entry.Raw).Kind() != '{':
		return results.AuthorityForeign, NotAnEntry
	case publisher == "":
		return results.AuthorityForeign, NoPublisher
	case identifiers(entry) > 1:
		return results.AuthorityForeign, Ambiguous
	default:
		authority := d.Authority(publisher)
		return authority, refusals[authority]
	}
}

// identifiers counts the members that some parser would take for the identifier: they differ on
// which of two wins, and on letter case.
func identifiers(entry ard.Entry) (n int) {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(entry.Raw), lenient)
	_, err := decoder.ReadToken()
	for err == nil && decoder.PeekKind() == '"' {
		var name jsontext.Token
		if name, err = decoder.ReadToken(); err == nil {
			if strings.EqualFold(name.String(), "identifier") {
				n++
			}
			err = decoder.SkipValue()
		}
	}
	return n
}
