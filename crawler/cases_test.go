package crawler_test

import (
	"context"
	"fmt"
	"maps"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ardprobe/ardprobe/crawler/fetch"
	"github.com/ardprobe/ardprobe/domains"
	"github.com/ardprobe/ardprobe/internal/simweb"
	"github.com/ardprobe/ardprobe/internal/simweb/simtest"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
)

// unhurried is for sites that all answer, and hurried for those whose timeout a test must wait out.
// A busy processor can outlast the latter, so as few sites as possible get it.
var unhurried, hurried = results.Settings{Timeout: time.Minute}, results.Settings{Timeout: 3 * time.Second}

func parseCases(t *testing.T, text string) []simweb.Case {
	t.Helper()
	cases, err := simweb.ParseCases(text)
	if err != nil {
		t.Fatal(err)
	}
	return cases
}

// caseFiles returns the cases in testdata and the simulated web's faults: those that hang, or the others.
func caseFiles(t *testing.T, hanging bool) (sets map[string][]simweb.Case) {
	var cases []simweb.Case
	for _, name := range []string{"documents.yaml", "pointers.yaml", "dns.yaml", "dnssd.yaml", "sites.yaml", "detours.yaml", "tries.yaml", "clients.yaml"} {
		text, err := os.ReadFile(filepath.Join("testdata", name))
		if err != nil {
			t.Fatal(err)
		}
		cases = append(cases, parseCases(t, string(text))...)
	}
	sets = map[string][]simweb.Case{"testdata": cases, "faults": simweb.Faults()}
	for name, cases := range sets {
		sets[name] = slices.DeleteFunc(cases, func(c simweb.Case) bool { return hangs(c) != hanging })
	}
	return sets
}

// hangs reports whether some host or path of a case never finishes its answer.
func hangs(c simweb.Case) bool {
	for _, host := range append(slices.Collect(maps.Values(c.Hosts)), &c.Site) {
		if host == nil {
			continue
		}
		if host.Addr == simweb.AddrHang {
			return true
		}
		for _, reply := range slices.AppendSeq(slices.Collect(maps.Values(host.HTTP)), maps.Values(host.Port80)) {
			if reply != nil && (reply.Fault == simweb.FaultStall || reply.Fault == simweb.FaultDrip) {
				return true
			}
		}
	}
	return false
}

// This and the other tests that keep the processor busy run alone, or sites with short timeouts would fail.
func TestCaseFiles(t *testing.T) {
	sets := caseFiles(t, false)
	sets["routes"] = simweb.Routes()
	for name, cases := range sets {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			score(t, cases, unhurried)
		})
	}
	t.Run("routes under both flags", func(t *testing.T) {
		t.Parallel()
		score(t, simweb.Routes(), results.Settings{Timeout: unhurried.Timeout, Deep: true, Siblings: true})
	})
}

func TestCasesThatHang(t *testing.T) {
	t.Parallel()
	for name, cases := range caseFiles(t, true) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			score(t, cases, hurried)
		})
	}
}

func TestLimitsOnBothSides(t *testing.T) {
	const entry = `{"identifier":"urn:air:a.test:a"}`
	type site = map[string]*simweb.Reply
	padded := func(text string, size int) *simweb.Reply {
		return &simweb.Reply{Body: text[:1] + strings.Repeat(" ", size-len(text)) + text[1:]}
	}
	pointers := func(format string, count int) (text string) {
		for i := range count {
			text += fmt.Sprintf(format, count-i)
		}
		return text
	}
	var cases []simweb.Case
	for i, limit := range []struct {
		route, reason string
		at            int
		build         func(n int) site
	}{
		{"ard_json", "too_large", 16 << 20, func(n int) site { return site{evidence.ARDPath: padded(entry, n)} }},
		{"link", "too_large", 8 << 20, func(n int) site { return site{"/": padded("\n<link rel=ard href=/1>", n)} }},
		{"agentmap", "no_directive", 512 << 10, func(n int) site { return site{"/robots.txt": padded("\nAgentmap: /1\n", n)} }},
		{"link", "too_many_pointers", 16, func(n int) site { return site{"/": {Body: pointers("<link rel=ard href=/%d>", n)}} }},
		{"agentmap", "too_many_pointers", 16, func(n int) site { return site{"/robots.txt": {Body: pointers("Agentmap: /%d\n", n)}} }},
		{"ard_json", "too_deep", 200, func(n int) site {
			return site{evidence.ARDPath: {Body: entry[:len(entry)-1] + `,"data":` + strings.Repeat("[", n-1) + strings.Repeat("]", n-1) + "}"}}
		}},
		{"ard_json", "too_many_redirects", 10, func(n int) site {
			hops := site{evidence.ARDPath: {Redirect: fmt.Sprint("/", n)}}
			for ; n > 1; n-- {
				hops[fmt.Sprint("/", n)] = &simweb.Reply{Redirect: fmt.Sprint("/", n-1)}
			}
			return hops
		}},
	} {
		for over, want := range []simweb.Want{
			{Status: "serving", Found: []string{limit.route}},
			{Status: "unknown|not_serving", Reasons: map[string]string{limit.route: limit.reason}},
		} {
			replies := limit.build(limit.at + over)
			replies["/1"] = &simweb.Reply{Body: entry}
			cases = append(cases, simweb.Case{Domain: fmt.Sprintf("limit%d-%d.test", i, over), About: limit.reason, Site: simweb.Host{HTTP: replies}, Want: want})
		}
	}
	score(t, cases, unhurried)
}

func TestNarrowerMethods(t *testing.T) {
	t.Parallel()
	const sites = `
- {domain: link.test, http: {/: {body: "<link rel=ard href=/m>", never: true}}, want: {status: not_serving, routes: {link: skipped, agentmap: skipped}, reasons: {dns: not_in_method}}}
- {domain: agentmap.test, http: {/robots.txt: {body: "Agentmap: /m"}, /m: {never: true}}, quirk: svcb-servfail, want: {status: not_serving}}
- {domain: gone.test, addr: nxdomain, want: {status: no_site}}
- {domain: keep-out.test, http: {/robots.txt: {body: "User-agent: *\nDisallow: /", never: %v}, "*": {body: "{manifest 2}"}}, want: %s}
- {domain: blog.test, http: {"*": {body: '{"entries":[{"id":1},{"id":2}]}'}}, want: %s}
- {domain: empty.test, http: {"*": {body: '{"entries":[]}'}}, want: %s}
`
	serving := func(entries int) string {
		return fmt.Sprintf("{status: serving, found: [ard_json, ai_catalog_json], entries: %d}", entries)
	}
	for method, text := range map[results.Method]string{
		results.WellKnown: fmt.Sprintf(sites, false, "{status: unknown}", "{status: not_serving}", "{status: not_serving}"),
		results.Published: fmt.Sprintf(sites, true, serving(2), serving(2), serving(0)),
	} {
		t.Run(method.String(), func(t *testing.T) {
			t.Parallel()
			score(t, parseCases(t, text), results.Settings{Method: method, Timeout: unhurried.Timeout})
		})
	}
}

func TestExclusionsHoldEverywhere(t *testing.T) {
	t.Parallel()
	web := simtest.StartTest(t, simweb.Options{Cases: parseCases(t, `
- {domain: out.test, hosts: {www.out.test: {}}}
- {domain: by-address.test, dns: ["{d}. A 127.16.0.1", "{d}. A 127.21.0.1"]}
- domain: a.test
  dns: ["_entries._agents.{d}. SVCB 0 out.test.", "_ard._tcp.{d}. PTR a._ard._tcp.out.test."]
  http:
    /robots.txt: {body: "Agentmap: http://127.21.0.1/m"}
    /.well-known/ard.json: {redirect: "https://WWW.out.test./m"}
    /.well-known/ai-catalog.json: {redirect: "https://by-address.test/m"}
    /: {body: "<link rel=ard href=//ｏｕｔ.test/m>"}
`)})
	excluded, err := domains.ParseExclusions(strings.NewReader("out.test\n127.21.0.0/16\n"))
	if err != nil {
		t.Fatal(err)
	}
	c := newCrawler(t, web, unhurried)
	c.SetPoliteness(fetch.Politeness{Excluded: excluded})
	atStart := web.Traffic().DNSQueries
	if row := probe(t, c, "www.out.test"); row.Status != results.StatusOptedOut || web.Traffic().DNSQueries > atStart {
		t.Errorf("an excluded name is %s after %d queries", row.Status, web.Traffic().DNSQueries)
	}
	if row := probe(t, c, "by-address.test"); row.Status != results.StatusOptedOut {
		t.Errorf("an excluded address is %s", row.Status)
	}
	row := probe(t, c, "a.test")
	for route := range evidence.RouteCount {
		if route != evidence.JSONLD && (row.Outcomes[route] != results.Unknown || row.Reasons[route] != evidence.Excluded) {
			t.Errorf("%s is %s for %s", route, row.Outcomes[route], row.Reasons[route])
		}
	}
	// The second connection is the check that the network was up.
	if seen := web.Traffic(); seen.Connections > 2 || len(seen.RequestsByHost) != 1 {
		t.Errorf("%d connections, for %v", seen.Connections, seen.RequestsByHost)
	}
}

func TestPanicCostsOneRow(t *testing.T) {
	t.Parallel()
	web := simtest.StartTest(t, simweb.Options{Cases: parseCases(t, `
- {domain: one.test, dns: ["{d}. A 127.21.0.1"]}
- {domain: two.test, dns: ["{d}. A 127.21.0.1", "{d}. A 127.21.0.2"]}
- {domain: next.test}
`)})
	c := newCrawler(t, web, unhurried, func(options *fetch.Options) {
		options.Dial = func(ctx context.Context, to netip.AddrPort) (net.Conn, error) {
			if netip.MustParsePrefix("127.21.0.0/16").Contains(to.Addr()) {
				panic("a bug")
			}
			return web.Dial(ctx, to)
		}
	})
	for _, domain := range []string{"one.test", "two.test"} {
		if row := probe(t, c, domain); row.Status != results.StatusUnknown || row.Reason() != evidence.Panic {
			t.Errorf("%s is %s for %s", domain, row.Status, row.Reason())
		}
	}
	if row := probe(t, c, "next.test"); row.Status != results.StatusNotServing {
		t.Errorf("the next domain is %s", row.Status)
	}
}

func TestPauseBeforeSecondTry(t *testing.T) {
	t.Parallel()
	for header, want := range map[string]time.Duration{
		"": 3 * time.Second, "soon": 3 * time.Second, "-5": 3 * time.Second, "60": time.Minute, "61": 0, "99999999999999999999": 0,
		"Sat, 01 Jan 2000 00:00:30 GMT": 30 * time.Second, "Fri, 31 Dec 1999 00:00:00 GMT": 3 * time.Second, "Sat, 01 Jan 2000 00:02:00 GMT": 0,
	} {
		busy := &simweb.Reply{Status: 429, Headers: map[string]string{"Retry-After": header, "Date": "Sat, 01 Jan 2000 00:00:00 GMT"}}
		web := simtest.StartTest(t, simweb.Options{Cases: []simweb.Case{{Domain: "a.test", Site: simweb.Host{HTTP: map[string]*simweb.Reply{"/": busy}}}}})
		ctx, stop := context.WithCancel(t.Context())
		c, pause := newCrawler(t, web, unhurried), time.Duration(0)
		c.Pausing = func(d time.Duration) { pause = d; stop() }
		if _, err := c.Probe(ctx, "a.test"); pause != want || (err == nil) != (want == 0) {
			t.Errorf("Retry-After %q gave %v, %v", header, pause, err)
		}
		stop()
	}
}

func TestTheZeroSettingsObeyRobotsAndTryEveryRoute(t *testing.T) {
	t.Parallel()
	score(t, parseCases(t, `
- {domain: keep-out.test, http: {/robots.txt: {body: "User-agent: ardprobe\nDisallow: /"}, "*": {never: true}}, want: {status: unknown, reasons: {ard_json: robots_disallow}}}
- {domain: mapped.test, http: {/robots.txt: {body: "Agentmap: /m"}, /m: {body: "{manifest 1}"}}, want: {status: serving, found: [agentmap], routes: {dns_sd: absent}}}
`), results.Settings{})
}

func TestACatchAllBehindARedirectIsNoSibling(t *testing.T) {
	t.Parallel()
	web := simtest.StartTest(t, simweb.Options{Cases: parseCases(t, `
- domain: a.test
  http: {/.well-known/x402: {redirect: "https://api.a.test/x402"}}
  hosts: {api.a.test: {http: {/robots.txt: {status: 404}, "*": {body: '{"version":1,"resources":["https://api.a.test/pay"]}'}}}}
`)})
	row := probe(t, newCrawler(t, web, results.Settings{Siblings: true}), "a.test")
	if !slices.Contains(row.Siblings, results.SiblingResult{Kind: "x402", Outcome: results.Absent, Reason: evidence.CatchAll}) {
		t.Errorf("got %+v", row.Siblings)
	}
}
