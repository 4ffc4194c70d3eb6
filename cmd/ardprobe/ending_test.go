package main

import (
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ardprobe/ardprobe/crawler/health"
	"github.com/ardprobe/ardprobe/internal/simweb"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
	"github.com/ardprobe/ardprobe/results/report"
	"github.com/ardprobe/ardprobe/results/store"
	"github.com/ardprobe/ardprobe/results/store/storetest"
)

func TestAdviceFollowsTheEvidence(t *testing.T) {
	type maker func(i int, domain string) *storetest.Site
	atEachHop := func(s *storetest.Site, change func(*evidence.Hop)) *storetest.Site {
		for f := range s.Fetches() {
			change(&f.Hops[0])
		}
		return s
	}
	failingAt := func(address string, sites int, reason evidence.Reason) maker {
		return func(i int, domain string) *storetest.Site {
			if i >= sites {
				return storetest.Plain(domain)
			}
			return atEachHop(storetest.Failing(domain, reason), func(h *evidence.Hop) {
				if h.Address, h.TLS.Issuer = netip.MustParseAddr(address), "Evil\x1b CA"; reason.IsHTTPStatus() {
					h.Status = int(reason)
				}
			})
		}
	}
	failing := func(sites int, reason evidence.Reason) maker { return failingAt("192.0.2.1", sites, reason) }
	signed := func(issuers int, servers ...string) maker {
		return func(i int, domain string) *storetest.Site {
			return atEachHop(storetest.Plain(domain), func(h *evidence.Hop) {
				h.TLS.Issuer, h.Platform.Server = fmt.Sprint("CA ", i%issuers), servers[i%len(servers)]
			})
		}
	}
	curedDNS := []results.SecondLook{{Doubt: results.Doubt{Reason: evidence.DNSTimeout}, Rounds: []results.Round{{Asked: 4, Recovered: 4}}}}
	for name, c := range map[string]struct {
		sites maker
		ending
		looks []results.SecondLook
		// advice is a part of the only change advised, or "" for none.
		advice string
	}{
		"all seen":          {sites: failing(0, 0)},
		"a few dead":        {sites: failing(9, evidence.Timeout)},
		"many dead":         {sites: failing(10, evidence.Timeout), advice: "connection failed for 10 of 50 sites"},
		"filtered":          {sites: failing(1, evidence.DNSFiltered), advice: "resolver blocks 1 of 50"},
		"two private":       {sites: failing(2, evidence.ForbiddenAddress)},
		"sinkhole":          {sites: failing(3, evidence.ForbiddenAddress), advice: "blocklist"},
		"lame":              {sites: failing(9, evidence.DNSServfail)},
		"DNS fails":         {sites: failing(10, evidence.DNSServfail), advice: "DNS failed for 10 of 50"},
		"DNS recovers":      {sites: failing(0, 0), looks: curedDNS, advice: "4 sites that answered when asked again"},
		"no IPv6":           {sites: failingAt("2001:db8::1", 12, evidence.Unreachable), ending: ending{lacksIPv6: true}, advice: "could not reach 12 of 50"},
		"their IPv6":        {sites: failingAt("2001:db8::1", 2, evidence.Unreachable)},
		"their IPv4":        {sites: failing(2, evidence.Unreachable), ending: ending{lacksIPv6: true}},
		"self-signed":       {sites: failing(4, evidence.CertUntrusted)},
		"untrusted":         {sites: failing(5, evidence.CertUntrusted), advice: `5 of those came from "Evil\x1b CA"`},
		"intercepted":       {sites: signed(1, "cloudflare", "Vercel", "Netlify"), advice: `came from "CA 0"`},
		"one provider":      {sites: signed(1, "cloudflare", "nginx", "Apache")},
		"several issuers":   {sites: signed(2, "cloudflare", "Vercel", "Netlify")},
		"clock":             {sites: failing(5, evidence.CertExpired), advice: "Check the clock"},
		"pace":              {sites: failing(3, 429), ending: ending{hasContact: true}, advice: "--rate 10"},
		"anonymous":         {sites: failing(3, 403), advice: "Add --contact"},
		"a few refuse":      {sites: failing(14, 403), ending: ending{hasContact: true}},
		"many refuse":       {sites: failing(15, 403), ending: ending{hasContact: true}, advice: "data centres"},
		"open files":        {sites: failing(0, 0), ending: ending{limits: health.Limits{OpenFiles: 256}}, advice: "256 open files"},
		"resolver's limit":  {sites: failing(0, 0), ending: ending{limits: health.Limits{DNSRate: 20}}, looks: curedDNS, advice: "about 20 a second"},
		"the link's limits": {sites: failing(0, 0), ending: ending{limits: health.Limits{Link: true, DNSRate: 20}}, advice: "a better connection"},
	} {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "s.db")
			run := storetest.Write(t, path, results.Run{SecondLooks: c.looks}, 50, func(i int) *storetest.Site { return c.sites(i, fmt.Sprintf("s%d.test", i)) })
			s, err := store.Open(path)
			storetest.Check(t, err)
			c.run = &run.Run
			c.Obstacles, err = report.ObstaclesOf(t.Context(), s, run)
			storetest.Check(t, err)
			var out strings.Builder
			c.write(&out)
			got := strings.Join(strings.Fields(out.String()), " ")
			if strings.Count(out.String(), "\n  - ") != min(len(c.advice), 1) || !strings.Contains(got, c.advice) || name == "all seen" && got != "" {
				t.Errorf("want %q alone in\n%s", c.advice, &out)
			}
		})
	}
}

func TestOnlyAPublicAddressCountsAsIPv6(t *testing.T) {
	own := []netip.Addr{netip.MustParseAddr("192.0.2.1"), netip.IPv6Loopback(), netip.MustParseAddr("fe80::1"), netip.MustParseAddr("fd00::1")}
	if !lacksIPv6(own) || lacksIPv6(append(own, netip.MustParseAddr("2001:db8::1"))) || lacksIPv6(nil) {
		t.Error("lacksIPv6 is wrong")
	}
}

func TestTheEndingNamesABugReportThatHoldsNoSecret(t *testing.T) {
	const contact = "https://example.org/secret-contact"
	site := func(domain string, http replies) simweb.Case {
		return simweb.Case{Domain: domain, Site: simweb.Host{HTTP: http}}
	}
	web := inSimulatedWeb(t, publishing("fine.test", "a"),
		site("lists.test", replies{"/secret-list.csv": {Body: "rank,domain,secret-column\n90001,fine.test,x\n90002,walled.test,secret-cell\n90003,broken.test,x\n"}}),
		site("walled.test", replies{
			"*":        {Redirect: "/blocked?client=secret-client", Headers: map[string]string{"Set-Cookie": "id=secret-cookie"}},
			"/blocked": {Status: 403, Headers: map[string]string{"Server": "wall for " + contact + " at 198.51.100.7"}},
		}),
		site("broken.test", replies{
			"/robots.txt":    {Body: "Agentmap: https://secret-user:secret-password@{d}/gone?key=secret-key\n"},
			evidence.ARDPath: {Body: `{"headers":{"Cookie":"secret-echo"}}`},
		}))
	folder, err := os.Getwd()
	storetest.Check(t, err)
	db := filepath.Join(folder, "secret.db")
	printed := mustPrint(t.Context(), t, "", "run https://me:secret-login@lists.test/secret-list.csv?token=secret-token --contact "+contact+" --db "+db+web,
		exitDone, "1  it refused us (HTTP 403 Forbidden): walled.test\n")
	_, command, _ := strings.Cut(printed, " export ")
	command, _, _ = strings.Cut(command, "\n")
	mustPrint(t.Context(), t, "", "export "+command, exitDone, "Packed 2 domains of run 1")
	packed, err := os.ReadFile("bug-report.jsonl")
	storetest.Check(t, err)
	for _, secret := range slices.Concat([]string{"secret", folder, "lists.test", "fine.test", `"rank"`, "198.51.100.7", "127."}, strings.Fields(web)) {
		if strings.Contains(string(packed), secret) {
			t.Errorf("the bug report holds %q:\n%s", secret, packed)
		}
	}
	for _, want := range []string{`"reason":"http_403"`, `"https://walled.test/blocked?(removed)"`, `"text":"https://broken.test/gone?(removed)"`, `"resolvers":["loopback IPv4"]`} {
		if !strings.Contains(string(packed), want) {
			t.Errorf("the bug report lacks %s:\n%s", want, packed)
		}
	}
}

func TestABugReportSaysWhenItHoldsNoRow(t *testing.T) {
	web := inSimulatedWeb(t, publishing("fine.test", "a"))
	mustPrint(t.Context(), t, "fine.test\n", "run -"+web, exitDone, "Report:")
	mustPrint(t.Context(), t, "", "export --format bug-report", exitDone, "No row of run 1 has a route")
}
