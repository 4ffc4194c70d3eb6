package crawler_test

import (
	"bytes"
	"encoding/json"
	"os"
	"sync"
	"testing"

	"github.com/ardprobe/ardprobe/crawler"
	"github.com/ardprobe/ardprobe/crawler/fetch"
	"github.com/ardprobe/ardprobe/internal/fleettest"
	"github.com/ardprobe/ardprobe/internal/simweb"
	"github.com/ardprobe/ardprobe/internal/simweb/simtest"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
)

func newCrawler(tb testing.TB, web *simweb.Web, settings results.Settings, changes ...func(*fetch.Options)) *crawler.Crawler {
	tb.Helper()
	c, err := crawler.New(crawler.Config{Settings: settings, Network: fleettest.Network(tb, web, changes...), Politeness: fetch.Politeness{PerAddress: 1e6}})
	fleettest.Check(tb, err)
	tb.Cleanup(c.Close)
	return c
}

func probe(t *testing.T, c *crawler.Crawler, domain string) results.Row {
	result, err := c.Probe(t.Context(), domain)
	if err != nil {
		t.Errorf("%s: %v", domain, err)
		return results.Row{}
	}
	return result.Row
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
			Host    string                   `json:"host"`
			Entries int                      `json:"entries"`
			Routes  map[evidence.Route]route `json:"routes"`
		}{row.Domain, row.Status, row.Host, row.Entries, routes})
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

func TestMain(m *testing.M) {
	fleettest.RunTogether()
	os.Exit(m.Run())
}
