package evidence

import (
	"iter"
	"slices"

	"github.com/ardprobe/ardprobe/internal/enum"
)

// Route is one way to publish a manifest. It is an index into the table of routes.
type Route uint8

// routeTable says what the routes are. A route's place is its number in stored rows, so a new one goes last.
var routeTable = [...]routeInfo{
	{"ard_json", "ard.json", ARDPath, atPath(func(t *Try) *Fetch { return t.ARDJSON })},
	{"ai_catalog_json", "ai-catalog.json", AICatalogPath, atPath(func(t *Try) *Fetch { return t.AICatalog })},
	{"link", "link", "Link tag or header", carried(func(t *Try) Look { return Look{Carrier: t.Home, Nothing: NoTag, Pointers: t.Links} })},
	{"json_ld", "JSON-LD", "JSON-LD in the home page", carried(func(t *Try) Look { return Look{Carrier: t.Home, Nothing: NoBlock, Blocks: t.Blocks} })},
	{"agentmap", "Agentmap", "Agentmap in robots.txt", carried(func(t *Try) Look { return Look{Carrier: t.Robots, Nothing: NoDirective, Pointers: t.Agentmaps} })},
	{"dns", "DNS", "DNS record", inDNS("_agents", LabelEntries, LabelCatalog, LabelIndex, LabelSearch)},
	{"dns_sd", "DNS-SD", "DNS service discovery", inDNS("_tcp", "_ard")},
}

// The routes that code outside their own file has to name.
const (
	ARDJSON Route = iota
	AICatalogJSON
	Link
	JSONLD
	Agentmap
	DNS
)

const (
	// RouteCount is the number of routes.
	RouteCount = Route(len(routeTable))
	// NoRoute stands for the requests that bear on no route. It is no index into a row.
	NoRoute = RouteCount
	// firstRoutes is the number of routes that there were before evidence and runs recorded it.
	firstRoutes = 6
)

// The two well-known paths.
const (
	ARDPath       = "/.well-known/ard.json"
	AICatalogPath = "/.well-known/ai-catalog.json"
)

type routeInfo struct {
	// key names the route in rows, label in a sentence, and title in a report's table.
	key, label, title string
	place             place
}

// place says where a try keeps a route's evidence: what look returns, or the DNS names with these labels.
type place struct {
	look   func(*Try) Look
	parent string
	labels []string
}

func atPath(document func(*Try) *Fetch) place {
	return place{look: func(t *Try) Look { return Look{Document: document(t)} }}
}

func carried(look func(*Try) Look) place { return place{look: look} }

// inDNS is for a route that starts at LABEL.parent.DOMAIN. No two routes may share a label.
func inDNS(parent string, labels ...string) place { return place{parent: parent, labels: labels} }

// Look is what one try saw of one route. Verdicts are made from looks alone, whatever the route.
type Look struct {
	// Document is the request for a manifest at a fixed path.
	Document *Fetch
	// Carrier is the page or file that may hold Pointers or Blocks, and Nothing the reason if it has none.
	Carrier  *Fetch
	Nothing  Reason
	Pointers []Pointer
	Blocks   []Body
	Names    []DNSName
}

// Made reports whether the try looked at all.
func (l Look) Made() bool { return l.Document != nil || l.Carrier != nil || len(l.Names) > 0 }

// Look returns the part of the try that bears on a route.
func (t *Try) Look(route Route) Look {
	where := &routeTable[route].place
	if where.look != nil {
		return where.look(t)
	}
	// A route's names stand together.
	first := 0
	for first < len(t.DNS) && !slices.Contains(where.labels, t.DNS[first].Label) {
		first++
	}
	end := first
	for end < len(t.DNS) && slices.Contains(where.labels, t.DNS[end].Label) {
		end++
	}
	return Look{Names: t.DNS[first:end]}
}

// Route returns the route that asks for the name, or NoRoute.
func (n *DNSName) Route() Route {
	for route := range RouteCount {
		if slices.Contains(route.Labels(), n.Label) {
			return route
		}
	}
	return NoRoute
}

// Label returns the route's name for use in a sentence.
func (r Route) Label() string { return routeTable[r].label }

// Title returns the route's name for a table.
func (r Route) Title() string { return routeTable[r].title }

// InDNS reports whether the route starts in DNS, and so needs no website at the domain.
func (r Route) InDNS() bool { return len(r.Labels()) > 0 }

// Labels returns the first labels of the DNS names at which the route starts.
func (r Route) Labels() []string { return routeTable[r].place.labels }

// Owner returns the DNS name that one of the route's labels stands for.
func (r Route) Owner(label, domain string) string {
	return label + "." + routeTable[r].place.parent + "." + domain
}

var routeKeys = func() (keys []string) {
	for _, route := range routeTable {
		keys = append(keys, route.key)
	}
	return keys
}()

func (r Route) String() string { return enum.Name(routeKeys, r) }

// MarshalText returns the route's key in a row.
func (r Route) MarshalText() ([]byte, error) { return []byte(r.String()), nil }

// UnmarshalText reads a route's key.
func (r *Route) UnmarshalText(text []byte) error { return enum.Parse("route", routeKeys, text, r) }

// RouteSet is a set of routes.
type RouteSet uint16

// AllRoutes holds every route of the table.
const AllRoutes = RouteSet(1<<RouteCount - 1)

// WebRoutes start at the domain's website.
var WebRoutes = func() (routes RouteSet) {
	for route := range RouteCount {
		if !route.InDNS() {
			routes = routes.With(route)
		}
	}
	return routes
}()

// With returns the set with the route added.
func (s RouteSet) With(route Route) RouteSet { return s | 1<<route }

// Has reports whether the route is in the set.
func (s RouteSet) Has(route Route) bool { return s&(1<<route) != 0 }

// All yields the routes in the order of a row.
func (s RouteSet) All() iter.Seq[Route] {
	return func(yield func(Route) bool) {
		for route := range RouteCount {
			if s.Has(route) && !yield(route) {
				return
			}
		}
	}
}

// KnownRoutes is how many routes the table had when a domain was probed. The later ones were not tried.
type KnownRoutes uint8

// RoutesToday is what this version records.
const RoutesToday = KnownRoutes(RouteCount)

// Set returns those routes.
func (n KnownRoutes) Set() RouteSet {
	if n == 0 {
		n = firstRoutes
	}
	return (1<<n - 1) & AllRoutes
}
