package siblings

import (
	"iter"
	"net/http"
	"slices"
	"strings"

	"github.com/ardprobe/ardprobe/ard/internal/audit"
	"github.com/ardprobe/ardprobe/ard/internal/format"
	"github.com/ardprobe/ardprobe/ard/internal/jsonview"
)

const usualX402 = `{"version": 1, "resources": ["https://…"]}`

var (
	ruleX402Route    = audit.Error("x402-route", 0)
	ruleX402Shape    = audit.Warning("x402-shape")
	ruleX402NoRoutes = audit.Warning("x402-no-routes")

	listNames = []string{"resources", "endpoints", "routes"}
	methods   = []string{
		http.MethodGet, http.MethodPost, http.MethodPut, http.MethodPatch,
		http.MethodDelete, http.MethodHead, http.MethodOptions, http.MethodTrace,
	}
)

// routeLists returns the arrays and objects in which an x402 file may list its routes.
func routeLists(root jsonview.Index) []jsonview.Value {
	if root.Kind() == jsonview.Array {
		return []jsonview.Value{root.Value}
	}
	var lists []jsonview.Value
	for _, name := range listNames {
		if list := root.Get(name); list.Kind() == jsonview.Array || list.Kind() == jsonview.Object {
			lists = append(lists, list)
		}
	}
	return lists
}

// listedRoutes yields each item of the route lists and its route, whose Path is as written:
// a URL or a path, or empty if the item gives neither.
func listedRoutes(root jsonview.Index) iter.Seq2[jsonview.Value, Route] {
	return func(yield func(jsonview.Value, Route) bool) {
		for _, list := range routeLists(root) {
			for item := range list.Indexes() {
				if !yield(item.Value, itemRoute(item)) {
					return
				}
			}
			for name, value := range list.Members() {
				item := value.Index()
				route := itemRoute(item)
				if route.Path == "" {
					route = parseRoute(string(name), item.Get("method").Text())
				}
				if !yield(value, route) {
					return
				}
			}
		}
	}
}

// firstRoute returns the first item, if it gives a route.
func firstRoute(root jsonview.Index) jsonview.Value {
	for item, route := range listedRoutes(root) {
		if route.Path != "" {
			return item
		}
		break
	}
	return jsonview.Value{}
}

func itemRoute(item jsonview.Index) Route {
	if item.Kind() != jsonview.Object {
		return parseRoute(item.Text(), "")
	}
	target := item.Get("url").Or(item.Get("resource")).Or(item.Get("path"))
	return parseRoute(target.Get("url").Or(target).Text(), item.Get("method").Text())
}

// parseRoute reads a URL or a path, which may follow a method.
func parseRoute(text, method string) Route {
	if word, rest, ok := strings.Cut(text, " "); ok && isMethod(word) {
		method, text = word, strings.TrimSpace(rest)
	}
	if !strings.HasPrefix(text, "/") && !isWebTemplate(text) {
		return Route{}
	}
	if !isMethod(method) {
		method = ""
	}
	return Route{Method: strings.ToUpper(method), Path: text}
}

func isMethod(word string) bool { return slices.Contains(methods, strings.ToUpper(word)) }

func isWebTemplate(text string) bool { return text != "" && format.WebURL(expand(text, nil)) != nil }

func (c checker) x402(root jsonview.Index) {
	resources := root.Get("resources")
	usual, listed := resources.Kind() == jsonview.Array && root.Get("version").Exists(), false
	for item, route := range listedRoutes(root) {
		listed = true
		if route.Path == "" {
			c.Add(ruleX402Route, item, "this gives no URL or path; write the paid route's absolute URL")
		} else {
			usual = usual && item.Text() == route.Path && route.Path[0] != '/'
		}
	}
	switch {
	case !listed:
		c.Add(ruleX402NoRoutes, resources.Or(root.Value), "the file lists no paid route, so indexes have nothing to try; write "+usualX402)
	case !usual:
		c.Add(ruleX402Shape, root.Value, "not every index reads this shape; the usual one is "+usualX402)
	}
}
