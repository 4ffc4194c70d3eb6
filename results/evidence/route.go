package evidence

import "github.com/ardprobe/ardprobe/internal/enum"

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

func (r Route) String() string { return enum.Name(routeNames, r) }

// MarshalText returns the route's key in a row.
func (r Route) MarshalText() ([]byte, error) { return []byte(r.String()), nil }

// UnmarshalText reads a route's key.
func (r *Route) UnmarshalText(text []byte) error { return enum.Parse("route", routeNames, text, r) }
