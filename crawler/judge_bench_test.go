package crawler_test

import (
	"net/netip"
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

// BenchmarkJudge judges evidence that the crawler really collected.
func BenchmarkJudge(b *testing.B) {
	web := simtest.StartTest(b, simweb.Options{Cases: []simweb.Case{
		{Domain: "none.test"},
		{Domain: "8.test", Site: simweb.Host{HTTP: map[string]*simweb.Reply{evidence.ARDPath: {Body: "{manifest 8}"}}}},
		{Domain: "18000.test", Site: simweb.Host{HTTP: map[string]*simweb.Reply{evidence.ARDPath: {Body: "{manifest 18000}"}}}},
	}})
	client, err := fetch.NewClient(fetch.Options{AllowNet: []netip.Prefix{simweb.Network}, Roots: web.Roots(), Dial: web.Dial})
	if err != nil {
		b.Fatal(err)
	}
	policy := &fetch.Policy{Resolver: resolver.New([]netip.AddrPort{web.Resolver()}, time.Minute), UserAgent: "ardprobe/test", Timeout: time.Minute}
	defer policy.Resolver.Close()
	for _, domain := range web.Domains() {
		visit := crawler.NewRoom().Visit(domain)
		if err := (&crawler.Crawler{Web: client, Policy: policy}).Try(b.Context(), visit); err != nil {
			b.Fatal(err)
		}
		b.Run(domain, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if _, err := quality.GradedRow(&visit.Observation, results.Full, visit.Bodies); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
