package entries

import (
	"bytes"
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
