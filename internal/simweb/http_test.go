package simweb_test

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/ardprobe/ardprobe/internal/simweb"
)

func TestEmbeddedCasesAreServed(t *testing.T) {
	v := visit(t, simweb.Options{Cases: slices.Concat(simweb.Routes(), simweb.Faults())})
	equal(t, "first domain", v.Domains()[0], "both.test")
	for url, entries := range map[string]int{
		"https://both.test/.well-known/ard.json":                    8,
		"http://both.test/.well-known/ard.json":                     8,
		"https://alias-one.test/.well-known/ard.json":               8,
		"https://large.test/.well-known/ard.json":                   18000,
		"https://gzip-bom.test/.well-known/ard.json":                3,
		"https://link-minified.test/m?a=1&b=2":                      2,
		"https://agents.svcb-path.test:8443/.well-known/tools.json": 2,
		"https://wall-home.test/.well-known/ai-catalog.json":        2,
		"https://nothing.test/.well-known/ard.json":                 0,
	} {
		equal(t, url, strings.Count(v.get(url).body, `"identifier"`), entries)
	}
	equal(t, "default home", v.get("https://nothing.test/").StatusCode, 200)
	equal(t, "default path", v.get("https://nothing.test/x").StatusCode, 404)
	equal(t, "protocol", v.get("https://both.test/").Proto, "HTTP/2.0")
	equal(t, "old TLS", v.get("https://old-tls.test/").TLS.Version, tls.VersionTLS12)

	for _, host := range []string{"closes.test", "drops-idle.test"} {
		before := v.Traffic().Connections
		for range 2 {
			a := v.get("https://" + host + "/")
			equal(t, host+" announces the close", a.Close, host == "closes.test")
		}
		equal(t, host+" connections", v.Traffic().Connections-before, 2)
	}
}

func TestRepliesByTurnAndMethod(t *testing.T) {
	cases := parse(t, `
- domain: a.test
  http:
    /m: {status: 429, headers: {X-Site: "{d}"}, methods: {head: {status: 405}}, then: {status: 503, then: {body: "{d}"}}}`)
	for range 2 { // The second web must start from the first reply again.
		v := visit(t, simweb.Options{Cases: cases})
		head, err := v.fetch(http.MethodHead, "https://a.test/m", patience)
		if err != nil {
			t.Fatal(err)
		}
		equal(t, "HEAD", head.StatusCode, 405)
		equal(t, "header", v.get("https://a.test/m").Header.Get("X-Site"), "a.test")
		equal(t, "second GET", v.get("https://a.test/m").StatusCode, 503)
		equal(t, "third GET", v.get("https://a.test/m").body, "a.test")
		equal(t, "fourth GET", v.get("https://a.test/m").body, "a.test")
	}
	equal(t, "the caller's case", cases[0].Site.HTTP["/m"].Headers["X-Site"], "{d}")
}

func TestHandlerAnswersWhatRepliesDoNot(t *testing.T) {
	v := visit(t, simweb.Options{Cases: []simweb.Case{{Domain: "go.test", Site: simweb.Host{
		HTTP:    map[string]*simweb.Reply{"/fixed": {Body: "fixed"}},
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { _, _ = fmt.Fprint(w, "saw ", r.URL.Path) }),
	}}}})
	equal(t, "reply", v.get("https://go.test/fixed").body, "fixed")
	equal(t, "handler", v.get("https://go.test/").body, "saw /")

	seen := v.Traffic()
	equal(t, "traffic", [...]int{seen.Connections, seen.Requests, seen.RequestsByHost["go.test"], seen.DNSQueries}, [...]int{1, 2, 2, 1})
}

func TestFaults(t *testing.T) {
	for _, quirk := range []string{`""`, "http1"} {
		t.Run(quirk, func(t *testing.T) {
			v := visitCases(t, `
- domain: a.test
  quirk: `+quirk+`
  http:
    /endless: {body: start, fault: endless}
    /bomb: {body: start, fault: bomb}
    /cut: {body: "12345678", fault: cut}
    /reset: {fault: reset}
    /stall: {fault: stall}
    /drip: {body: start, fault: drip}`)
			for _, path := range []string{"/endless", "/bomb"} {
				body := v.get("https://a.test" + path).body
				equal(t, path, fmt.Sprint(strings.TrimSpace(body), len(body)), fmt.Sprint("start", readLimit))
			}
			for path, arrives := range map[string]string{"/cut": "1234", "/reset": ""} {
				a, err := v.fetch(http.MethodGet, "https://a.test"+path, patience)
				if err == nil || errors.Is(err, context.DeadlineExceeded) || a.body != arrives {
					t.Errorf("%s gave %q, %v; want %q and a broken stream", path, a.body, err, arrives)
				}
			}
			for _, path := range []string{"/stall", "/drip"} {
				if _, err := v.fetch(http.MethodGet, "https://a.test"+path, moment); !errors.Is(err, context.DeadlineExceeded) {
					t.Errorf("%s gave %v, want a timeout", path, err)
				}
			}
			equal(t, "afterwards", v.get("https://a.test/").StatusCode, 200)
		})
	}
}

func TestBadCertificates(t *testing.T) {
	v := visit(t, simweb.Options{Cases: simweb.Faults()})
	failure := func(host string) error {
		_, err := v.fetch(http.MethodGet, "https://"+host, patience)
		return err
	}
	invalid, ok := errors.AsType[x509.CertificateInvalidError](failure("expired.test"))
	equal(t, "expired", ok && invalid.Reason == x509.Expired, true)
	equal(t, "wrong name", errors.As(failure("wrong-name.test"), new(x509.HostnameError)), true)
	equal(t, "untrusted", errors.As(failure("untrusted.test"), new(x509.UnknownAuthorityError)), true)
}

func TestCloseEndsRequests(t *testing.T) {
	arrived, ended := make(chan struct{}), make(chan struct{})
	v := visit(t, simweb.Options{Cases: []simweb.Case{{Domain: "go.test", Site: simweb.Host{
		Handler: http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			close(arrived)
			<-r.Context().Done()
			close(ended)
		}),
	}}}})
	go func() { _, _ = v.fetch(http.MethodGet, "https://go.test/", patience) }()
	<-arrived
	hanging, err := v.Dial(t.Context(), addrHang)
	if err != nil {
		t.Fatal(err)
	}
	v.Close()
	<-ended
	if _, err := io.ReadAll(hanging); err == nil {
		t.Error("a connection outlived Close")
	}
	if _, err := v.Dial(t.Context(), addrNormal); err == nil {
		t.Error("Dial worked after Close")
	}
}
