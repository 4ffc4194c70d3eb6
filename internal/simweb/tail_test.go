package simweb

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/miekg/dns"
)

// onFakeClock gives test a web without sockets, whose delays take no real time.
func onFakeClock(t *testing.T, opts Options, test func(*testing.T, *Web)) {
	synctest.Test(t, func(t *testing.T) {
		w, err := build(opts)
		if err != nil {
			t.Fatal(err)
		}
		w.ctx = t.Context()
		test(t, w)
	})
}

func TestLameDomainsFailLate(t *testing.T) {
	onFakeClock(t, Options{Bulk: Bulk{Size: 1000, HangPct: 5, LamePct: 3}}, func(t *testing.T, w *Web) {
		lame, reachable := 0, w.Reachable()
		for _, domain := range w.Domains() {
			traits, _ := w.bulk.traits(domain)
			var delay time.Duration
			if traits.addr == addrLame {
				lame, delay = lame+1, 4*time.Second
				if w.bulk.want(domain).Status != statusUnknown || slices.Contains(reachable, domain) {
					t.Errorf("%s is lame, but a prober is expected to reach it", domain)
				}
			}
			for _, prefix := range []string{"", "www.", svcbPrefix} {
				started := time.Now()
				m := w.answer(new(dns.Msg).SetQuestion(prefix+domain+".", dns.TypeA), true)
				if took := time.Since(started); took != delay || (m.Rcode == dns.RcodeServerFailure) != (delay > 0) {
					t.Errorf("%s%s (%q): code %d after %s", prefix, domain, traits.addr, m.Rcode, took)
				}
			}
		}
		if lame < 15 || lame > 45 || len(reachable) < 770 || len(reachable) > 850 {
			t.Errorf("%d lame and %d reachable, want about 30 and 810", lame, len(reachable))
		}
	})
}

func TestSlowSitesDelayOnlyLargerPages(t *testing.T) {
	const rtt = 100 * time.Millisecond
	onFakeClock(t, Options{Bulk: Bulk{Size: 200, SlowPct: 15}, RTT: rtt}, func(t *testing.T, w *Web) {
		delayed := 0
		for _, domain := range w.Reachable() {
			traits, _ := w.bulk.traits(domain)
			for _, path := range []string{"/", "/robots.txt"} {
				body, delay := w.host("www." + domain).HTTP[path].Body, rtt
				if traits.slow && len(body) > 8<<10 {
					delayed, delay = delayed+1, rtt+3*time.Second
				}
				got, started := httptest.NewRecorder(), time.Now()
				w.serveSite(got, httptest.NewRequestWithContext(t.Context(), http.MethodGet, "https://www."+domain+path, http.NoBody))
				if took := time.Since(started); took != delay || got.Body.String() != body {
					t.Errorf("%s%s: %d bytes after %s, want %d after %s", domain, path, got.Body.Len(), took, len(body), delay)
				}
			}
		}
		if delayed < 12 || delayed > 40 {
			t.Errorf("%d pages were slow, want about 24", delayed)
		}
	})
}
