package fleettest

import (
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/ardprobe/ardprobe/crawler/fetch"
	"github.com/ardprobe/ardprobe/crawler/health"
	"github.com/ardprobe/ardprobe/internal/simweb"
	"github.com/ardprobe/ardprobe/internal/simweb/simtest"
	"github.com/ardprobe/ardprobe/results/evidence"
)

// Sites describes a list in which every tenth site publishes.
type Sites struct {
	Size int
	// Held picks the sites that answer only after Release, and Crowded those behind one address.
	Held, Crowded func(i int) bool
	// More are listed last.
	More []simweb.Case
}

// Name returns the domain of a site.
func (Sites) Name(i int) string { return fmt.Sprintf("site%d.test", i) }

// From picks the sites from the first on.
func From(first int) func(int) bool { return func(i int) bool { return i >= first } }

// Every picks the last of every n sites.
func Every(n int) func(int) bool { return func(i int) bool { return i%n == n-1 } }

// Web is a simulated web of Sites.
type Web struct {
	*simweb.Web
	Sites
	// Release lets the held sites answer, now and from now on.
	Release func()

	waiting atomic.Int32
}

// StartWeb starts a web that closes when the test ends.
func StartWeb(tb testing.TB, sites Sites) *Web {
	released := make(chan struct{})
	w := &Web{Sites: sites, Release: sync.OnceFunc(func() { close(released) })}
	hold := http.HandlerFunc(func(rw http.ResponseWriter, req *http.Request) {
		w.waiting.Add(1)
		defer w.waiting.Add(-1)
		select {
		case <-released:
			http.NotFound(rw, req)
		case <-req.Context().Done():
		}
	})
	cases := make([]simweb.Case, sites.Size)
	for i := range cases {
		c := simweb.Case{Domain: sites.Name(i), Want: simweb.Want{Status: "not_serving"}}
		if i%10 == 0 {
			c.Site.HTTP = map[string]*simweb.Reply{evidence.ARDPath: {Body: "{manifest 2}"}}
			c.Want = simweb.Want{Status: "serving", Found: []string{"ard_json"}, Entries: new(2)}
		}
		if sites.Held != nil && sites.Held(i) {
			c.Site.Handler = hold
		}
		if sites.Crowded != nil && sites.Crowded(i) {
			c.Site.Addr = simweb.AddrCrowd
		}
		cases[i] = c
	}
	w.Web = simtest.StartTest(tb, simweb.Options{Cases: append(cases, sites.More...)})
	return w
}

// AwaitHeld waits until that many requests are being held.
func (w *Web) AwaitHeld(tb testing.TB, requests int) {
	tb.Helper()
	Await(tb, "requests to the held sites", func() bool { return int(w.waiting.Load()) >= requests })
}

// List returns the domains, one a line.
func (w *Web) List() string { return strings.Join(w.Domains(), "\n") + "\n" }

// CheckRows fails the test unless each domain has exactly one row, and the right one.
func (w *Web) CheckRows(tb testing.TB, rows io.Reader) {
	tb.Helper()
	wrong, err := w.Score(rows)
	Check(tb, err)
	if len(wrong) > 0 {
		tb.Errorf("%d rows are wrong:\n%s", len(wrong), strings.Join(wrong[:min(len(wrong), 10)], "\n"))
	}
	if forbidden := w.Traffic().Forbidden; forbidden > 0 {
		tb.Errorf("%d connections left the simulated network", forbidden)
	}
}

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
