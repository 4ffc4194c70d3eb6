package check_test

import (
	"strings"
	"testing"

	"github.com/ardprobe/ardprobe/crawler/check"
	"github.com/ardprobe/ardprobe/internal/fleettest"
	"github.com/ardprobe/ardprobe/internal/simweb"
)

func TestDetoursAreExplained(t *testing.T) {
	t.Parallel()
	cases, err := simweb.ParseCases(`
- {domain: at-www.test, addr: none, hosts: {"www.{d}": {http: {/.well-known/ard.json: {body: "{manifest 1}"}}}}}
- {domain: root-only.test, http: {/: {body: '<meta http-equiv=refresh content="0;https://www.{d}/">'}}, hosts: {"www.{d}": {http: {/.well-known/ard.json: {body: "{manifest 1}"}}}}}
- {domain: plain.test, addr: plain, http: {/.well-known/ard.json: {body: "{manifest 1}"}}}
- {domain: bucket.test, http: {/: {body: "<p>"}, "*": {status: 403}}}
- {domain: sold.test, http: {"*": {redirect: "https://buyer.test/"}}, hosts: {buyer.test: {http: {/: {body: "<link rel=ard href=/gone>"}}}}}
- {domain: gated.test, http: {/in: {body: "<form>"}, "*": {redirect: "/in?next={path}"}}}
`)
	fleettest.Check(t, err)
	_, config := start(t, cases...)
	for domain, wants := range map[string][]string{
		"at-www.test":    {"the site is at www.at-www.test", "the name has no address", "misses the manifest, since it does not try www.at-www.test"},
		"root-only.test": {"a refresh to www.root-only.test", "found only by asking www.root-only.test", "it does not try www.root-only.test"},
		"plain.test":     {"served over plain HTTP only", "clients require HTTPS"},
		"bucket.test":    {"to see how missing files are answered", "is denied, as any made-up path"},
		"sold.test":      {"the home page leads to another site"},
		"gated.test":     {"stands before the whole site", "no client can fill in a form"},
	} {
		t.Run(domain, func(t *testing.T) {
			t.Parallel()
			report, err := check.Site(t.Context(), config, check.Target{Domain: domain})
			fleettest.Check(t, err)
			shown := strings.Join(strings.Fields(text(t, report)), " ")
			if fleettest.Mentions(t, shown, wants...); strings.Contains(shown, "pointer-broken") {
				t.Error(shown)
			}
		})
	}
}

func TestTheDraftReadsOneKindOfDNSRecord(t *testing.T) {
	t.Parallel()
	const host = `hosts: {"m.{d}": {http: {/.well-known/ard.json: {body: "{manifest 1}"}}}}`
	cases, err := simweb.ParseCases(`
- {domain: index.test, dns: ["_index._agents.{d}. SVCB 1 m.{d}."], ` + host + `}
- {domain: entries.test, dns: ["_entries._agents.{d}. SVCB 1 m.{d}."], ` + host + `}
`)
	fleettest.Check(t, err)
	_, config := start(t, cases...)
	for domain, want := range map[string]int{"index.test": 0, "entries.test": 1} {
		if report := checkURL(t, config, domain); report.Entries != 1 || report.Counts["ietf-client"] != want {
			t.Error(text(t, report))
		}
	}
}
