package evidence

import (
	"slices"
	"strings"

	"github.com/ardprobe/ardprobe/internal/enum"
)

// LeadKind says how a host or page that is on no list came to our notice.
type LeadKind uint8

// The kinds of lead.
const (
	LeadLink LeadKind = iota
	LeadCertificate
	LeadSibling
	LeadGuess
	LeadPage
	LeadManifest
	LeadKindCount
)

var leadKindNames = []string{"link", "certificate", "sibling", "guess", "page", "manifest"}

func (k LeadKind) String() string { return enum.Name(leadKindNames, k) }

// MarshalText returns the kind's name.
func (k LeadKind) MarshalText() ([]byte, error) { return []byte(k.String()), nil }

// UnmarshalText reads a kind's name.
func (k *LeadKind) UnmarshalText(text []byte) error {
	return enum.Parse("kind of lead", leadKindNames, text, k)
}

// Lead is a host or an inner page that may publish.
type Lead struct {
	// Target is a host, or a host and a path, such as "example.com/developers/".
	Target string   `cbor:"1,keyasint" json:"target"`
	Kind   LeadKind `cbor:"2,keyasint" json:"kind"`
	// From is the URL of the page or document that named the target, or the host whose certificate did.
	// It is empty for a guess.
	From string `cbor:"3,keyasint,omitempty" json:"from,omitempty"`
	// Listed is the listed domain at which the chain of leads began. That domain's own evidence leaves it out.
	Listed string `cbor:"4,keyasint,omitempty" json:"listed,omitempty"`
}

// SplitTarget returns the host of a target, and its path if it is an inner page.
func SplitTarget(target string) (host, page string) {
	if slash := strings.IndexByte(target, '/'); slash >= 0 {
		return target[:slash], target[slash:]
	}
	return target, ""
}

// PageRoutes are the routes that a page carries.
const PageRoutes = RouteSet(1<<Link | 1<<JSONLD)

// Exploration is the search of a listed site for leads. Nothing in it bears on the site's own verdict.
type Exploration struct {
	// Pages are the inner pages that were read, and Cards the sibling documents asked for only to find leads.
	Pages []Fetch `cbor:"1,keyasint,omitempty" json:"pages,omitempty"`
	Cards []Fetch `cbor:"2,keyasint,omitempty" json:"cards,omitempty"`
	// Questions counts the DNS questions about each kind of lead.
	Questions [LeadKindCount]int `cbor:"3,keyasint" json:"questions"`
	Leads     []Lead             `cbor:"4,keyasint,omitempty" json:"leads,omitempty"`
	// OverLimit counts the hosts that were passed over for likelier ones.
	OverLimit int `cbor:"5,keyasint,omitempty" json:"over_limit,omitempty"`
}

// Explorations returns the site's explorations in order. A later one repeats an earlier one that may have missed something.
func (o *Observation) Explorations() (all []*Exploration) {
	for i := range o.Tries {
		if e := o.Tries[i].Exploration; e != nil {
			all = append(all, e)
		}
	}
	return all
}

// RobotsForbidAll reports whether the origin's robots.txt kept us from everything that we asked for. One that
// cannot be read does so too (RFC 9309).
func (o *Observation) RobotsForbidAll(origin Origin) (barred bool) {
	for try := range o.TriesAt(origin) {
		for _, f := range []*Fetch{try.ARDJSON, try.AICatalog, try.Home} {
			if f != nil && f.Failure != RobotsDisallow && f.Failure != RobotsUnreachable {
				return false
			}
			barred = barred || f != nil
		}
	}
	return barred
}

// Reached reports whether the request for some site's own path came to the URL.
func (o *Observation) Reached(url string) bool {
	for i := range o.Tries {
		for _, f := range o.Tries[i].OwnPaths() {
			if f != nil && slices.ContainsFunc(f.Hops, func(hop Hop) bool { return hop.URL == url }) {
				return true
			}
		}
	}
	return false
}
