package crawler_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ardprobe/ardprobe/crawler"
	"github.com/ardprobe/ardprobe/crawler/health"
	"github.com/ardprobe/ardprobe/internal/fleettest"
	"github.com/ardprobe/ardprobe/internal/simweb"
	"github.com/ardprobe/ardprobe/internal/simweb/simtest"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
)

// edge is a CDN that judges a client by all its requests together.
type edge struct {
	banned atomic.Bool
}

func (e *edge) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Server", "edge")
	if e.banned.Load() || r.Host == "site9.test" {
		w.WriteHeader(http.StatusForbidden)
		return
	}
	http.NotFound(w, r)
}

// behindEdge returns a web of ten sites behind the CDN, of which the last denies everyone, and one elsewhere.
func behindEdge(t *testing.T) (*simweb.Web, *edge) {
	cdn, cases := new(edge), []simweb.Case{{Domain: "elsewhere.test"}}
	for i := range 10 {
		cases = append(cases, simweb.Case{Domain: fmt.Sprintf("site%d.test", i), Site: simweb.Host{Addr: simweb.AddrCrowd, Handler: cdn}})
	}
	return simtest.StartTest(t, simweb.Options{Cases: cases}), cdn
}

func probeInBackground(t *testing.T, c *crawler.Crawler, domain string) <-chan results.Row {
	row := make(chan results.Row, 1)
	go func() { row <- probe(t, c, domain) }()
	return row
}

func TestAProviderThatBansUsIsWaitedForByTheWholeFleet(t *testing.T) {
	t.Parallel()
	web, cdn := behindEdge(t)
	c, other := newCrawler(t, web, unhurried), newCrawler(t, web, unhurried)
	for i := range 4 {
		probe(t, c, fmt.Sprintf("site%d.test", i))
	}
	if row := probe(t, c, "site9.test"); row.Reason() != http.StatusForbidden || len(c.Network.Providers.Throttles()) > 0 {
		t.Fatalf("one site's own 403 gave %s, and the throttles %v", row.Reason(), c.Network.Providers.Throttles())
	}

	cdn.banned.Store(true)
	first := probeInBackground(t, c, "site5.test")
	var throttles []health.Throttle
	fleettest.Await(t, "a throttle", func() bool { throttles = c.Network.Providers.Throttles(); return len(throttles) > 0 })
	// The other worker has never seen the provider answer, and would take its 403 for the site's.
	other.Network.Providers.Follow(throttles)
	second := probeInBackground(t, other, "site6.test")
	fleettest.Await(t, "the other worker's throttle", func() bool { return len(other.Network.Providers.Throttles()) > 0 })
	if row := probe(t, c, "elsewhere.test"); row.Status != results.StatusNotServing || len(first)+len(second) > 0 {
		t.Errorf("a site elsewhere is %s, and %d were judged during the ban", row.Status, len(first)+len(second))
	}
	cdn.banned.Store(false)
	for _, row := range []results.Row{<-first, <-second} {
		if row.Status != results.StatusNotServing {
			t.Errorf("%s is %s for %s", row.Domain, row.Status, row.Reason())
		}
	}
}

func TestASmallProviderThatNeverLetsUsBackLeavesItsSitesUnknown(t *testing.T) {
	t.Parallel()
	web, cdn := behindEdge(t)
	c := newCrawler(t, web, unhurried)
	c.Network.Patience = time.Second
	for i := range 4 {
		probe(t, c, fmt.Sprintf("site%d.test", i))
	}
	cdn.banned.Store(true)
	result, err := c.Probe(t.Context(), "site5.test")
	fleettest.Check(t, err)
	if result.Row.Status != results.StatusUnknown || !result.Observation.Tries[0].Throttled {
		t.Errorf("%s, with the tries %+v", result.Row.Status, result.Observation.Tries)
	}
}

func TestNoSiteRestsOnTwoLooks(t *testing.T) {
	t.Parallel()
	web := simtest.StartTest(t, simweb.Options{Cases: parseCases(t, `[{domain: a.test, addr: nxdomain}, {domain: b.test, addr: none}]`)})
	c := newCrawler(t, web, unhurried)
	for _, domain := range web.Domains() {
		t.Run(domain, func(t *testing.T) {
			t.Parallel()
			result, err := c.Probe(t.Context(), domain)
			fleettest.Check(t, err)
			tries := result.Observation.Tries
			if result.Row.Status != results.StatusNoSite || len(tries) != 4 || tries[2].At-tries[0].At < 2 || len(tries[2].DNS) != len(tries[0].DNS) {
				t.Errorf("%s, with the tries %+v", result.Row.Status, tries)
			}
		})
	}
}

func TestHeavyPublishersAreFetchedOnce(t *testing.T) {
	const publishers, catalogs = 5, 3
	var cases []simweb.Case
	for i := range publishers {
		replies, nested := map[string]*simweb.Reply{}, []string{}
		for k := range catalogs {
			path := fmt.Sprintf("/%d.json", k)
			replies[path] = &simweb.Reply{Body: fmt.Sprintf(`{"entries":[{entry e%d}]}`, k) + strings.Repeat(" ", 5<<20)}
			nested = append(nested, fmt.Sprintf(`{"identifier":"urn:air:{d}:c%d","displayName":"C","type":"application/ai-catalog+json","url":"%s"}`, k, path))
		}
		replies[evidence.ARDPath] = &simweb.Reply{Body: `{"entries":[` + strings.Join(nested, ",") + `]}`}
		cases = append(cases, simweb.Case{Domain: fmt.Sprintf("heavy%d.test", i), Site: simweb.Host{HTTP: replies}})
	}
	web := simtest.StartTest(t, simweb.Options{Cases: cases})
	c := newCrawler(t, web, results.Settings{Timeout: time.Minute})
	var rows []<-chan results.Row
	for _, domain := range web.Domains() {
		rows = append(rows, probeInBackground(t, c, domain))
	}
	for _, pending := range rows {
		if row := <-pending; row.Quality == nil || row.Quality.NestedEntries != catalogs || web.Traffic().RequestsByHost[row.Domain] != 4+catalogs {
			t.Errorf("%s has the quality %+v after %d requests", row.Domain, row.Quality, web.Traffic().RequestsByHost[row.Domain])
		}
	}
}
