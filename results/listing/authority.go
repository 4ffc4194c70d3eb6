package listing

import (
	"bytes"
	"net/url"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ardprobe/ardprobe/ard"
	"github.com/ardprobe/ardprobe/results"
)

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

// standing is how close a source is to an entry's publisher.
type standing uint8

const (
	none standing = iota
	hostUnder
	publisherItself
)

func (d *document) speaksFor(entry ard.Entry, identifier string) (standing, Reason) {
	publisher := ard.Publisher(identifier)
	under := func(host string) bool {
		// Sites differ where a public suffix lies between the two.
		return host == publisher || strings.HasSuffix(host, "."+publisher) && results.Site(host) == results.Site(publisher)
	}
	switch {
	case jsontext.Value(entry.Raw).Kind() != '{':
		return none, NotAnEntry
	case publisher == "":
		return none, NoPublisher
	case identifiers(entry) > 1:
		return none, Ambiguous
	case d.plainHTTP:
		return none, PlainHTTP
	case slices.Contains(d.sponsors, publisher):
		return publisherItself, ""
	case slices.Contains(d.sponsors, "www."+publisher) && under("www."+publisher):
		return hostUnder, ""
	case !under(results.Host(d.URL)):
		return none, Foreign
	case !slices.ContainsFunc(d.sponsors, under):
		// Many publishers host their users' files, and a stranger may point to one of those.
		return none, Unclaimed
	default:
		return hostUnder, ""
	}
}

// ownerOf returns the host of a URL at which only that host's owner can publish, and otherwise "".
// A query could make it an open redirect.
func ownerOf(rawURL string) string {
	u, err := url.Parse(rawURL)
	if err != nil || u.RawQuery != "" || u.Port() != "" && u.Port() != "443" {
		return ""
	}
	switch u.EscapedPath() {
	case "", "/", "/robots.txt", results.ARDPath, results.AICatalogPath:
		return results.Host(rawURL)
	default:
		return ""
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
