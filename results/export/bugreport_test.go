package export

import (
	"encoding/json"
	"fmt"
	"net/netip"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
	"github.com/ardprobe/ardprobe/results/store"
	"github.com/ardprobe/ardprobe/results/store/storetest"
)

func TestRedaction(t *testing.T) {
	r := newRedactor(store.History{
		{Run: results.Run{Resolvers: []string{"203.0.113.53:53"}, Settings: results.Settings{UserAgent: "ardprobe/1 (+https://me.example/bot)"}}},
		{Run: results.Run{Settings: results.Settings{UserAgent: "Acme scanner; https://acme.example/why"}}},
	}, []netip.Addr{netip.MustParseAddr("203.0.113.9")})
	for _, c := range [][3]string{
		{"url", "https://a.test:8443/x/ard.json", "https://a.test:8443/x/ard.json"},
		{"url", "https://a.test/@name", "https://a.test/@name"},
		{"url", "https://token@a.test/", "https://a.test/"},
		{"url", "https://u:p/a s@s@a.test/x", "https://a.test/x"},
		{"url", "https://a.test/x;jsessionid=1", "https://a.test/x;(removed)"},
		{"url", "https://a.test/x#token", "https://a.test/x#(removed)"},
		{"text", "/x?a=1 2", "/x?(removed)"},
		{"url", "https://a.test/by/https%3A%2F%2Fme.example%2Fbot/me%40mail.example", "https://a.test/by/(removed)/(removed)"},
		{"server", "for Acme scanner; https://acme.example/why", "for (removed)"},
		{"server", "see https://acme.example/why", "see (removed)"},
		{"server", "ip:2001:db8::7, 2001:db8:1:2:3:4:5:6, ::ffff:10.0.0.1, 10.0.0.1", "ip:(removed), (removed), (removed), (removed)"},
		{"content_type", "text/html; charset=utf-8", "text/html; charset=utf-8"},
		{"at", "2027-01-02T12:00:00Z", "2027-01-02T12:00:00Z"},
		{"panic", `open C:\Users\Jo Doe\x: denied`, "open (removed)"},
		{"address", "203.0.113.1", "203.0.113.1"},
		{"address", "203.0.113.53", "public IPv4"},
		{"address", "203.0.113.9", "public IPv4"},
		{"address", "100.64.0.1", "private IPv4"},
		{"address", "fd00::1", "private IPv6"},
		{"worker", "laptop", "worker 1"},
		{"worker", "server", "worker 2"},
		{"worker", "laptop", "worker 1"},
	} {
		if got := r.value(c[0], c[1]); got != c[2] {
			t.Errorf("%s %q gives %q, want %q", c[0], c[1], got, c[2])
		}
	}
}

func TestALongBugReportKeepsTheRareReasons(t *testing.T) {
	path := filepath.Join(t.TempDir(), "s.db")
	run := storetest.Write(t, path, results.Run{}, bugReportDomains+bugReportRare+3, func(i int) *storetest.Site {
		s := storetest.Failing(fmt.Sprintf("s%d.test", i), evidence.Timeout)
		// The last site has no row, and the one before it is one too many for a rare reason.
		switch past := i - bugReportDomains; {
		case past == bugReportRare+2:
			s.Tries = nil
		case past > 0:
			s = storetest.Failing(fmt.Sprintf("rare%d.test", past), evidence.Reset)
			s.Tries[0].Home.Hops[0].URL += "\xff"
		}
		return s
	})
	s, err := store.Open(path)
	storetest.Check(t, err)
	var out strings.Builder
	written, leftOut, err := BugReport(t.Context(), &out, s, run, nil)
	lines := strings.Split(strings.TrimSpace(out.String()), "\n")
	var last struct{ Evidence evidence.Observation }
	storetest.Check(t, json.Unmarshal([]byte(lines[len(lines)-1]), &last))
	if err != nil || written != bugReportDomains+bugReportRare || leftOut != 2 || len(lines) != 1+written || last.Evidence.Domain != "rare100.test" {
		t.Errorf("%d written in %d lines, the last for %q, and %d left out: %v", written, len(lines), last.Evidence.Domain, leftOut, err)
	}
}

func TestOnlyAShortUserAgentStays(t *testing.T) {
	for userAgent, want := range map[string]string{"1234567": "by 1234567", "12345678": "by (removed)"} {
		r := newRedactor(store.History{{Run: results.Run{Settings: results.Settings{UserAgent: userAgent}}}}, nil)
		if got := r.value("server", "by "+userAgent); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
