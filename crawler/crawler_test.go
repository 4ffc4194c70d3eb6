package crawler_test

import (
	"bytes"
	"encoding/json"
	"net/netip"
	"sync"
	"testing"
	"time"

	"github.com/ardprobe/ardprobe/crawler"
	"github.com/ardprobe/ardprobe/crawler/fetch"
	"github.com/ardprobe/ardprobe/internal/simweb"
	"github.com/ardprobe/ardprobe/internal/simweb/simtest"
	"github.com/ardprobe/ardprobe/resolver"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
	"github.com/ardprobe/ardprobe/results/quality"
)

func newCrawler(t *testing.T, web *simweb.Web, settings results.Settings) *crawler.Crawler {
	t.Helper()
	client, err := fetch.NewClient(fetch.Options{AllowNet: []netip.Prefix{simweb.Network}, Roots: web.Roots(), Dial: web.Dial})
	if err != nil {
		t.Fatal(err)
	}
	names := resolver.New([]netip.AddrPort{web.Resolver()}, settings.Timeout)
	t.Cleanup(names.Close)
	policy := &fetch.Policy{Resolver: names, UserAgent: "ardprobe/test", Timeout: settings.Timeout, ObeyRobots: settings.Method.ObeysRobots()}
	return &crawler.Crawler{Web: client, Policy: policy, Settings: settings}
}

// probe makes a second try at once, without the pause.
func probe(t *testing.T, c *crawler.Crawler, domain string) results.Row {
	visit := crawler.NewRoom().Visit(domain)
	for again := true; again; _, again = visit.SecondTry() {
		if err := c.Try(t.Context(), visit); err != nil {
			t.Errorf("%s: %v", domain, err)
		}
	}
	row, err := quality.GradedRow(&visit.Observation, c.Settings.Method, visit.Bodies)
	if err != nil {
		t.Error(err)
	}
	return row
}

// score probes every case, and fails the test for each wrong row.
func score(t *testing.T, cases []simweb.Case, settings results.Settings) {
	t.Helper()
	web := simtest.StartTest(t, simweb.Options{Cases: cases})
	c := newCrawler(t, web, settings)
	rows := make([]results.Row, len(cases))
	var group sync.WaitGroup
	for i, domain := range web.Domains() {
		group.Go(func() { rows[i] = probe(t, c, domain) })
	}
	group.Wait()

	type route struct {
		Outcome results.Outcome `json:"outcome"`
		Reason  evidence.Reason `json:"reason"`
	}
	var lines bytes.Buffer
	for _, row := range rows {
		routes := map[evidence.Route]route{}
		for r := range evidence.RouteCount {
			routes[r] = route{row.Outcomes[r], row.Reasons[r]}
		}
		_ = json.NewEncoder(&lines).Encode(struct {
			Domain  string                   `json:"domain"`
			Status  results.Status           `json:"status"`
			Entries int                      `json:"entries"`
			Routes  map[evidence.Route]route `json:"routes"`
		}{row.Domain, row.Status, row.Entries, routes})
	}
	wrong, err := web.Score(&lines)
	if err != nil {
		t.Fatal(err)
	}
	for _, message := range wrong {
		t.Error(message)
	}
	if forbidden := web.Traffic().Forbidden; forbidden > 0 {
		t.Errorf("%d connections to forbidden addresses", forbidden)
	}
}

func TestRoutes(t *testing.T) {
	t.Parallel()
	score(t, simweb.Routes(), results.Settings{Timeout: 20 * time.Second})
}

func TestFaults(t *testing.T) {
	t.Parallel()
	score(t, simweb.Faults(), results.Settings{Timeout: 2 * time.Second})
}
