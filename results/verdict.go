package results

import (
	"fmt"
	"slices"
	"strings"
)

// Route is one way to publish a manifest.
type Route uint8

// The routes, in the order of a row.
const (
	ARDJSON Route = iota
	AICatalogJSON
	Link
	JSONLD
	Agentmap
	DNS
	RouteCount
)

// NoRoute stands for the requests beyond the six routes. It is no index into a row.
const NoRoute = RouteCount

// The two well-known paths.
const (
	ARDPath       = "/.well-known/ard.json"
	AICatalogPath = "/.well-known/ai-catalog.json"
)

var routeNames = []string{"ard_json", "ai_catalog_json", "link", "json_ld", "agentmap", "dns"}

func (r Route) String() string { return nameOf(routeNames, r) }

// MarshalText returns the route's key in a row.
func (r Route) MarshalText() ([]byte, error) { return []byte(r.String()), nil }

// UnmarshalText reads a route's key.
func (r *Route) UnmarshalText(text []byte) error { return parseName("route", routeNames, text, r) }

// Outcome is what one route gave. Among several pointers of a route, the greatest counts.
type Outcome uint8

// The outcomes.
const (
	Skipped Outcome = iota
	Absent
	Broken
	Unknown
	Found
	OutcomeCount
)

var outcomeNames = []string{"skipped", "absent", "broken", "unknown", "found"}

func (o Outcome) String() string { return nameOf(outcomeNames, o) }

// Conclusive reports whether we could look.
func (o Outcome) Conclusive() bool { return o != Skipped && o != Unknown }

// MarshalText returns the outcome's name.
func (o Outcome) MarshalText() ([]byte, error) { return []byte(o.String()), nil }

// UnmarshalText reads an outcome's name.
func (o *Outcome) UnmarshalText(text []byte) error {
	return parseName("outcome", outcomeNames, text, o)
}

// Status is the verdict on a domain.
type Status uint8

// The statuses.
const (
	StatusUnknown Status = iota
	StatusServing
	StatusNotServing
	StatusNoSite
	StatusOptedOut
	StatusCount
)

var statusNames = []string{"unknown", "serving", "not_serving", "no_site", "opted_out"}

// StatusNames returns the name of every status.
func StatusNames() []string { return slices.Clone(statusNames) }

func (s Status) String() string { return nameOf(statusNames, s) }

// MarshalText returns the status's name.
func (s Status) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText reads a status's name.
func (s *Status) UnmarshalText(text []byte) error { return parseName("status", statusNames, text, s) }

// JoinNames joins the names of routes, statuses or the like.
func JoinNames[T fmt.Stringer](values []T, separator string) string {
	names := make([]string, len(values))
	for i, value := range values {
		names[i] = value.String()
	}
	return strings.Join(names, separator)
}

func nameOf[T ~uint8 | ~uint16](names []string, value T) string {
	if int(value) < len(names) {
		return names[value]
	}
	return fmt.Sprintf("code_%d", uint16(value))
}

func parseName[T ~uint8 | ~uint16](what string, names []string, text []byte, value *T) error {
	i := slices.Index(names, string(text))
	if i < 0 {
		return fmt.Errorf("no %s is called %q: use one of %s", what, text, strings.Join(names, ", "))
	}
	*value = T(i)
	return nil
}
