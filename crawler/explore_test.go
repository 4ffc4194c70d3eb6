package crawler_test

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/ardprobe/ardprobe/crawler"
	"github.com/ardprobe/ardprobe/crawler/fetch"
	"github.com/ardprobe/ardprobe/domains"
	"github.com/ardprobe/ardprobe/internal/fleettest"
	"github.com/ardprobe/ardprobe/internal/simweb"
	"github.com/ardprobe/ardprobe/internal/simweb/simtest"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/export"
)

func probeAll(t *testing.T, c *crawler.Crawler, names []string) []*crawler.Result {
	all := make([]*crawler.Result, len(names))
	var group errgroup.Group
	for i, name := range names {
		group.Go(func() (err error) {
			all[i], err = c.Probe(t.Context(), name)
			return err
		})
	}
	fleettest.Check(t, group.Wait())
	return all
}

func TestEachKindOfLead(t *testing.T) {
	t.Parallel()
	text, err := os.ReadFile("testdata/explore/leads.yaml")
	fleettest.Check(t, err)
	cases := parseCases(t, string(text))
	web := simtest.StartTest(t, simweb.Options{Cases: cases})
	excluded, err := domains.ParseExclusions(strings.NewReader("mcp.excluded-host.test"))
	fleettest.Check(t, err)
	c := newCrawler(t, web, results.Settings{Explore: true})
	c.SetPoliteness(fetch.Politeness{Excluded: excluded})

	plain := probeAll(t, newCrawler(t, web, results.Settings{}), web.Domains())
	var rows []byte
	for i, result := range probeAll(t, c, web.Domains()) {
		var got []string
		for _, exploration := range result.Observation.Explorations() {
			for _, lead := range exploration.Leads {
				got = append(got, lead.Kind.String()+":"+lead.Target)
			}
		}
		want := strings.Fields(strings.ReplaceAll(cases[i].About, "{d}", cases[i].Domain))
		slices.Sort(got)
		if slices.Sort(want); !slices.Equal(slices.Compact(got), want) {
			t.Errorf("%s gave the leads %q, want %q", cases[i].Domain, got, want)
		}
		if a, b := plain[i].Row, result.Row; a.Status != b.Status || a.Outcomes != b.Outcomes || a.Reasons != b.Reasons || plain[i].Observation.Explorations() != nil {
			t.Errorf("%s is %v without exploring, and %v with it", a.Domain, a, b)
		}
		rows, err = export.AppendJSON(rows, &result.Row, new(results.Run))
		fleettest.Check(t, err)
		rows = append(rows, '\n')
	}
	// This finds the requests that no case allows.
	if wrong, err := web.Score(bytes.NewReader(rows)); err != nil || len(wrong) > 0 {
		t.Error(wrong, err)
	}
}

func TestALongMenuCrowdsOutNoLikelierLink(t *testing.T) {
	t.Parallel()
	var menu strings.Builder
	for i := range 300 {
		fmt.Fprintf(&menu, `<a href="/tools/%d">Tools</a><a href="https://stranger.test/%[1]d/mcp">MCP</a><a href="//shop%[1]d.{d}">Shop</a>`, i)
	}
	web := simtest.StartTest(t, simweb.Options{Cases: []simweb.Case{{
		Domain: "ai-shop.test", Hosts: map[string]*simweb.Host{"forge.{d}": {}},
		Site: simweb.Host{HTTP: map[string]*simweb.Reply{
			"/":    {Body: menu.String() + `<a href="//forge.{d}">Forge</a><a href="//forge.{d}">Developers</a><a href="/api">More</a>`},
			"/api": {Body: `<link rel="ard" href="/tools.json">`},
		}},
	}}})
	if e := probeAll(t, newCrawler(t, web, results.Settings{Explore: true}), web.Domains())[0].Observation.Explorations()[0]; len(e.Leads) != 2 {
		t.Errorf("got the leads %v", e.Leads)
	}
}

func TestNoMoreThanAFewOfASitesHostsAreLeads(t *testing.T) {
	t.Parallel()
	var links strings.Builder
	for _, label := range strings.Fields("a b c d e f g h i j k l m n o p q r s t u v w x y z") {
		links.WriteString(`<a href="//` + label + `.{d}">API</a>`)
	}
	web := simtest.StartTest(t, simweb.Options{Cases: []simweb.Case{{
		Domain: "farm.test", DNS: []string{"*.{d}. A 127.16.0.77"}, Hosts: map[string]*simweb.Host{"mcp.{d}": {}},
		Site: simweb.Host{HTTP: map[string]*simweb.Reply{"/": {Body: links.String()}}},
	}}})
	e := probeAll(t, newCrawler(t, web, results.Settings{Explore: true}), web.Domains())[0].Observation.Explorations()[0]
	if len(e.Leads) != crawler.MaxOwnHosts || e.Leads[0].Target != "mcp.farm.test" || e.OverLimit != 27-crawler.MaxOwnHosts {
		t.Errorf("%d over the limit, and the leads %v", e.OverLimit, e.Leads)
	}
}
