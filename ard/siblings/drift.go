package siblings

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ardprobe/ardprobe/ard/internal/jsonview"
)

// MaxRoutes is the most routes that CompareRoutes takes from one document. An OpenAPI
// operation counts once for each of its servers.
const MaxRoutes = 10_000

// ErrTooManyRoutes says that a document is past the limits of CompareRoutes.
var ErrTooManyRoutes = fmt.Errorf("more than %d paid routes, or a URL longer than %d bytes", MaxRoutes, maxURL)

// Route is a paid route. Method is empty where the document gives none.
type Route struct {
	Method string `json:"method,omitempty"`
	Path   string `json:"path"`
}

// String returns the route as in "POST /v1/items/{}".
func (r Route) String() string { return strings.TrimSpace(r.Method + " " + r.Path) }

// Drift holds the paid routes that only one of an origin's two documents has, in order of path.
type Drift struct {
	OnlyX402    []Route `json:"only_x402,omitempty"`
	OnlyOpenAPI []Route `json:"only_openapi,omitempty"`
}

// CompareRoutes compares an x402 list with the paid operations of an OpenAPI file. It compares
// paths with the server's prefix, without a query and with each parameter written {}, and
// methods only where both give one.
func CompareRoutes(x402, openAPI *Document) (Drift, error) {
	listed, err := x402Routes(x402.source.Root)
	if err != nil {
		return Drift{}, fmt.Errorf("x402 list: %w", err)
	}
	paid, err := paidRoutes(openAPI.source.Root)
	if err != nil {
		return Drift{}, fmt.Errorf("OpenAPI file: %w", err)
	}

	var drift Drift
	declared := map[Route]bool{}
	for _, atEachServer := range paid {
		matched := false
		for _, route := range atEachServer {
			anyMethod := Route{Path: route.Path}
			declared[route], declared[anyMethod] = true, true
			matched = matched || listed[route] || listed[anyMethod]
		}
		if !matched {
			drift.OnlyOpenAPI = append(drift.OnlyOpenAPI, atEachServer[0])
		}
	}
	for route := range listed {
		if !declared[route] {
			drift.OnlyX402 = append(drift.OnlyX402, route)
		}
	}
	return Drift{sorted(drift.OnlyX402), sorted(drift.OnlyOpenAPI)}, nil
}

func sorted(routes []Route) []Route {
	slices.SortFunc(routes, func(a, b Route) int { return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Method, b.Method)) })
	return slices.Compact(routes)
}

func x402Routes(root jsonview.Index) (map[Route]bool, error) {
	base := normalPath(root.Get("base_url").Or(root.Get("baseUrl")).Text())
	routes, total := map[Route]bool{}, 0
	for _, route := range listedRoutes(root) {
		if route.Path == "" {
			continue
		}
		if total++; total > MaxRoutes || len(base)+len(route.Path) > maxURL {
			return nil, ErrTooManyRoutes
		}
		if route.Path[0] == '/' {
			route.Path = strings.TrimSuffix(base, "/") + route.Path
		}
		routes[Route{route.Method, normalPath(route.Path)}] = true
	}
	return routes, nil
}

// paidRoutes returns each paid operation's route at each of its servers.
func paidRoutes(root jsonview.Index) ([][]Route, error) {
	rootServers := root.Get("servers")
	prefixesAt := map[int][]string{} // by offset, as many operations share one list
	var paid [][]Route
	total := 0
	for op := range operations(root.Get("paths")) {
		if !op.Get(paymentInfo).Exists() {
			continue
		}
		list := op.Get("servers").Or(op.pathServers).Or(rootServers)
		if prefixesAt[list.Offset] == nil {
			prefixesAt[list.Offset] = serverPrefixes(list)
		}
		var routes []Route
		for _, prefix := range prefixesAt[list.Offset] {
			if total++; total > MaxRoutes || len(prefix)+len(op.path) > maxURL {
				return nil, ErrTooManyRoutes
			}
			routes = append(routes, Route{op.method, normalPath(prefix + op.path)})
		}
		paid = append(paid, routes)
	}
	return paid, nil
}

func serverPrefixes(list jsonview.Value) []string {
	var prefixes []string
	for server := range list.Indexes() {
		path := normalPath(expand(server.Get("url").Text(), defaults(server)))
		if prefixes = append(prefixes, strings.TrimSuffix(path, "/")); len(prefixes) > MaxRoutes {
			break
		}
	}
	if prefixes == nil {
		return []string{""}
	}
	return prefixes
}

var escapedBraces = strings.NewReplacer("%7B", "{", "%7b", "{", "%7D", "}", "%7d", "}")

// normalPath reduces a URL or a path to the form in which routes are compared.
func normalPath(target string) string {
	if end := strings.IndexAny(target, "?#"); end >= 0 {
		target = target[:end]
	}
	if _, rest, ok := strings.Cut(target, "://"); ok && target[0] != '/' {
		_, target, _ = strings.Cut(rest, "/")
	}
	segments := strings.Split(strings.Trim(escapedBraces.Replace(target), "/"), "/")
	for i, segment := range segments {
		if strings.HasPrefix(segment, ":") {
			segments[i] = "{}"
		}
	}
	return "/" + variable.ReplaceAllString(strings.Join(segments, "/"), "{}")
}
