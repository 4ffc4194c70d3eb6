package entries

import (
	"bytes"
	"crypto/sha256"
	"iter"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ardprobe/ardprobe/ard"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
)

// Source says where, when and how a document was fetched.
type Source struct {
	// Domain is the listed domain, or the host that exploring found, whose route led to the document.
	Domain string         `cbor:"1,keyasint" json:"domain"`
	Route  evidence.Route `cbor:"2,keyasint" json:"route"`
	// URL is where the document was served, after redirects.
	URL      string          `cbor:"3,keyasint" json:"url"`
	SHA256   evidence.Digest `cbor:"4,keyasint" json:"sha256"`
	LastSeen evidence.Time   `cbor:"5,keyasint" json:"last_seen"`
	// Missing is nil unless the document has vanished since it was last seen.
	Missing *Missing `cbor:"6,keyasint,omitempty" json:"missing,omitempty"`
}

// Missing marks a document that has vanished, and may yet come back.
type Missing struct {
	// Since is the time of the first look that missed it, and Reason is what the latest one met.
	Since  evidence.Time   `cbor:"1,keyasint" json:"since"`
	Reason evidence.Reason `cbor:"2,keyasint" json:"reason"`
	Looks  int             `cbor:"3,keyasint" json:"looks"`
}

// document is a stored body, and what the way to it shows.
type document struct {
	Source             `cbor:"1,keyasint"`
	results.Provenance `cbor:"2,keyasint"`
	// Depth is 0 unless the document is a nested catalog.
	Depth    int  `cbor:"3,keyasint,omitempty"`
	Registry bool `cbor:"4,keyasint,omitempty"`
	// Root is the digest of a nested catalog's outermost manifest.
	Root evidence.Digest `cbor:"5,keyasint,omitzero"`
	// Appeared is when the document, in whatever revision, was first seen.
	Appeared evidence.Time `cbor:"6,keyasint"`
	// Checks are those of the last deep look, by the hash of each entry as served.
	Checks map[ard.Key]Checks `cbor:"7,keyasint,omitempty"`
}

func (d *document) digest() iter.Seq[evidence.Digest] {
	return slices.Values([]evidence.Digest{d.SHA256})
}

// isBlock reports whether the document is a JSON-LD block, of which one URL may have several.
func (d *document) isBlock() bool { return d.Route == evidence.JSONLD && d.Depth == 0 }

// entryCopy is one occurrence of an entry.
type entryCopy struct {
	copyRef
	ard.Entry
	// key is equal for all copies and versions of one identifier.
	key        ard.Key
	precedence precedence
	identifier string
	depth      int
	refused    Reason
}

// copies returns the document's entries, and those of the catalogs inline in it.
func (d *document) copies(body []byte) []entryCopy {
	switch {
	case d.Registry:
		return nil
	case d.isBlock():
		return d.appendCopies(nil, ard.ParseJSONLD(body), d.Depth)
	default:
		return d.appendCopies(nil, ard.Parse(body), d.Depth)
	}
}

func (d *document) appendCopies(copies []entryCopy, catalog *ard.Document, depth int) []entryCopy {
	for _, entry := range catalog.Entries {
		fields := entry.Fields()
		c := entryCopy{copyRef: copyRef{from: d}, Entry: entry, identifier: fields.Identifier, depth: depth}
		c.key = hashOf([]byte(ard.NormalIdentifier(c.identifier)))
		if c.identifier == "" {
			c.key = entry.Key()
		}
		shape := shapeOf(entry)
		c.authority, c.refused = d.speaksFor(entry, fields.Identifier, shape)
		c.precedence = precedenceOf(&fields, shape, depth)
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

func hashOf(text []byte) ard.Key {
	sum := sha256.Sum256(text)
	return ard.Key(sum[:])
}

func inlineCatalog(fields *ard.Fields) bool {
	return fields.Data != nil && ard.BaseType(fields.Type) == ard.CatalogType
}

// Reason says why an entry is left out or removed. docs/exports.md explains each.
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
	OlderVersion Reason = "older_version"
)

// The reasons for a removal, beside those above and what a look met in place of a document.
const (
	Dropped      Reason = "dropped"
	OptedOut     Reason = "opted_out"
	RobotsOptOut Reason = "robots_opt_out"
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

func (d *document) speaksFor(entry ard.Entry, identifier string, shape shape) (results.Authority, Reason) {
	switch publisher := ard.Publisher(identifier); {
	case jsontext.Value(entry.Raw).Kind() != '{':
		return results.AuthorityForeign, NotAnEntry
	case publisher == "":
		return results.AuthorityForeign, NoPublisher
	case shape.identifiers > 1:
		return results.AuthorityForeign, Ambiguous
	default:
		authority := d.Authority(publisher)
		return authority, refusals[authority]
	}
}

// shape is what ard.Fields does not tell of an entry's members.
type shape struct {
	// identifiers counts the members that some parser would take for the identifier: they differ on
	// which of two wins, and on letter case.
	identifiers int
	members     int
	// numericVersion is a version that is written as a number.
	numericVersion string
}

func shapeOf(entry ard.Entry) (s shape) {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(entry.Raw), lenient)
	_, err := decoder.ReadToken()
	for err == nil && decoder.PeekKind() == '"' {
		var token jsontext.Token
		if token, err = decoder.ReadToken(); err != nil {
			break
		}
		name := token.String()
		var value jsontext.Value
		value, err = decoder.ReadValue()
		s.members++
		if strings.EqualFold(name, "identifier") {
			s.identifiers++
		} else if name == "version" && value.Kind() == '0' {
			s.numericVersion = string(value)
		}
	}
	return s
}
