package crawler_test

import (
	"testing"

	"github.com/ardprobe/ardprobe/internal/simweb"
	"github.com/ardprobe/ardprobe/internal/simweb/simtest"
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
	c := newCrawler(b, web, unhurried)
	for _, domain := range web.Domains() {
		visit, err := c.Probe(b.Context(), domain)
		if err != nil {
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
