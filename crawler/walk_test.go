package crawler_test

import (
	"fmt"
	"testing"

	"github.com/ardprobe/ardprobe/crawler"
	"github.com/ardprobe/ardprobe/internal/simweb"
	"github.com/ardprobe/ardprobe/internal/simweb/simtest"
	"github.com/ardprobe/ardprobe/results"
)

func TestAWalkStopsAtItsLimits(t *testing.T) {
	t.Parallel()
	page := func(links ...string) *simweb.Reply {
		reply := &simweb.Reply{Body: "<html>", Headers: map[string]string{"Content-Type": "text/html"}}
		for _, link := range links {
			reply.Body += fmt.Sprintf(`<a href="%s">MCP</a>`, link)
		}
		return reply
	}
	var menu []string
	for i := range crawler.MaxInnerPages + 1 {
		menu = append(menu, fmt.Sprint("/mcp/", i))
	}
	web := simtest.StartTest(t, simweb.Options{Cases: []simweb.Case{
		{Domain: "wide.test", Site: simweb.Host{HTTP: map[string]*simweb.Reply{"/": page(menu...)}}},
		{Domain: "deep.test", Site: simweb.Host{HTTP: map[string]*simweb.Reply{"/": page("/a"), "/a": page("/b"), "/b": page("/c")}}},
	}})
	all := probeAll(t, newCrawler(t, web, results.Settings{Explore: true}), []string{"wide.test", "deep.test"})
	for i, want := range []int{crawler.MaxInnerPages, 2} {
		if got := len(all[i].Observation.Explorations()[0].Pages); got != want {
			t.Errorf("%s: read %d pages, want %d", all[i].Row.Domain, got, want)
		}
	}
}
