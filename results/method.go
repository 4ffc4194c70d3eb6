package results

import (
	"slices"

	"github.com/ardprobe/ardprobe/internal/enum"
	"github.com/ardprobe/ardprobe/results/evidence"
)

// Method says which routes are tried, and what counts as a manifest.
type Method uint8

// The methods.
const (
	// Full tries every route.
	Full Method = iota
	// WellKnown tries the two well-known paths.
	WellKnown
	// Published repeats the probe that agenticresources.dev published on 2026-09-04.
	Published
)

var methodNames = []string{"full", "well-known", "published-2026-09-04"}

// MethodNames returns the name of every method.
func MethodNames() []string { return slices.Clone(methodNames) }

func (m Method) String() string { return enum.Name(methodNames, m) }

// MarshalText returns the method's name.
func (m Method) MarshalText() ([]byte, error) { return []byte(m.String()), nil }

// UnmarshalText reads a method's name.
func (m *Method) UnmarshalText(text []byte) error { return enum.Parse("method", methodNames, text, m) }

// Routes returns the routes that the method tries.
func (m Method) Routes() evidence.RouteSet {
	if m == Full {
		return evidence.AllRoutes
	}
	return evidence.RouteSet(0).With(evidence.ARDJSON).With(evidence.AICatalogJSON)
}

// Tries reports whether the route is part of the method.
func (m Method) Tries(route evidence.Route) bool { return m.Routes().Has(route) }

// ObeysRobots reports whether the method reads robots.txt.
func (m Method) ObeysRobots() bool { return m != Published }

// Supports reports whether evidence collected under m is enough for a recount under other.
func (m Method) Supports(other Method) bool { return m <= other }
