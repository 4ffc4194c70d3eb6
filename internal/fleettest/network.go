package fleettest

import (
	"net/netip"
	"testing"

	"github.com/ardprobe/ardprobe/crawler/fetch"
	"github.com/ardprobe/ardprobe/crawler/health"
	"github.com/ardprobe/ardprobe/internal/simweb"
)

// Network returns a monitor whose only way out is the simulated web, with any changes to that way.
func Network(tb testing.TB, web *simweb.Web, changes ...func(*fetch.Options)) *health.Monitor {
	tb.Helper()
	options := fetch.Options{AllowNet: []netip.Prefix{simweb.Network}, Roots: web.Roots(), Dial: web.Dial}
	for _, change := range changes {
		change(&options)
	}
	client, err := fetch.NewClient(options)
	Check(tb, err)
	network, err := health.New(tb.Context(), health.Config{Web: client, Resolvers: []netip.AddrPort{web.Resolver()}})
	Check(tb, err)
	return network
}
