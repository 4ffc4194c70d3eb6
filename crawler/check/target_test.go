package check_test

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"sync/atomic"
	"testing"

	"pgregory.net/rapid"

	"github.com/ardprobe/ardprobe/crawler"
	"github.com/ardprobe/ardprobe/crawler/check"
	"github.com/ardprobe/ardprobe/crawler/fetch"
	"github.com/ardprobe/ardprobe/crawler/health"
	"github.com/ardprobe/ardprobe/internal/fleettest"
	"github.com/ardprobe/ardprobe/internal/simweb"
	"github.com/ardprobe/ardprobe/results/evidence"
)

func TestParseTarget(t *testing.T) {
	for text, want := range map[string]string{
		"A.test.":                               "domain a.test",
		"HTTPS://A.test:443/docs?x=a.json":      "domain a.test",
		"a.test/go?to=https://b.test":           "domain a.test",
		"münchen.test:8443":                     "site https://xn--mnchen-3ya.test:8443",
		"https://a.test.:8443/docs/":            "site https://a.test:8443",
		"http://a.test:80":                      "site http://a.test",
		"http://web:5173":                       "site http://web:5173",
		"https://10.0.0.5":                      "site https://10.0.0.5",
		"LocalHost:5173":                        "local site http://localhost:5173",
		"https://app.localhost":                 "local site https://app.localhost",
		"http://[0:0::1]:5173/":                 "local site http://[::1]:5173",
		"http://localhost.a.test":               "site http://localhost.a.test",
		"localhost/ard.json":                    "local manifest http://localhost/ard.json",
		"127.0.0.1:80/a b.json":                 "local manifest http://127.0.0.1/a%20b.json",
		"a.test/.well-known/ard.json":           "manifest https://a.test/.well-known/ard.json",
		"https://A.test:8443/Up/ARD.JSON?K=v#f": "manifest https://a.test:8443/Up/ARD.JSON?K=v",
		"ard.json":                              "that looks like a file",
		"public/ard.json":                       "that looks like a file",
		"./.well-known/ard.json":                "that looks like a file",
		"/srv/ard.json":                         "that looks like a file",
		"file:///srv/ard":                       "that looks like a file",
		"example":                               "not a domain name: it has no dot",
		"https://me:secret@a.test":              "give a domain or URL with no user name",
		"https://a.test:0":                      "not a domain, or a URL",
		"https://a.test:65536":                  "not a domain, or a URL",
		"ftp://a.test":                          "not a domain, or a URL",
		"":                                      "not a domain, or a URL",
	} {
		target, err := check.ParseTarget(text)
		got := "domain " + target.String()
		switch {
		case err != nil:
			got = err.Error()[:min(len(want), len(err.Error()))]
		case target.Manifest != "":
			got = "manifest " + target.String()
		case target.Named():
			got = "site " + target.String()
		}
		if target.Loopback() {
			got = "local " + got
		}
		if got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestATargetHasOneHost(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"http://", "https://", "a.test", "localhost", "127.0.0.1", "[::1]", "B", ".", ":81", "/", `\`, "@", "?", "#", "%", "x.json", "*.", "é"})
	rapid.Check(t, func(t *rapid.T) { expectOneHost(t, strings.Join(rapid.SliceOfN(pieces, 1, 6).Draw(t, "pieces"), "")) })
}

func FuzzParseTarget(f *testing.F) {
	for _, text := range []string{"münchen.test:8443", "http://[0:0::1]:5173/", "https://A.test/a b.json?k=v#f", "http://web"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) { expectOneHost(t, text) })
}

func expectOneHost(t rapid.TB, text string) {
	target, err := check.ParseTarget(text)
	if err != nil {
		return
	}
	if target.Named() && evidence.Host(target.Base) != target.Domain || target.Manifest != "" && !strings.HasPrefix(target.Manifest, target.Base+"/") {
		t.Fatalf("%#v", target)
	}
	if again, err := check.ParseTarget(target.String()); again != target && !strings.HasSuffix(target.String(), ".json") {
		t.Fatalf("%#v becomes %#v, %v", target, again, err)
	}
}

func TestATargetHasABoundedLength(t *testing.T) {
	const start, end = "https://a.test/", ".json"
	for over, want := range []bool{true, false} {
		if _, err := check.ParseTarget(start + strings.Repeat("a", evidence.MaxURL+over-len(start+end)) + end); (err == nil) != want {
			t.Errorf("%d over the limit gave %v", over, err)
		}
	}
}

func checkURL(t *testing.T, config crawler.Config, url string) *check.Report {
	t.Helper()
	target, err := check.ParseTarget(url)
	fleettest.Check(t, err)
	report, err := check.Site(t.Context(), config, target)
	fleettest.Check(t, err)
	return report
}

func TestStagingIsNotProduction(t *testing.T) {
	t.Parallel()
	const staged = `{"specVersion":"1.0","entries":[{"identifier":"urn:air:production.test:x","displayName":"X","type":"application/json","data":{},"representativeQueries":["a","b"]}]}`
	cases, err := simweb.ParseCases(`[{domain: a.test, dns: ['_catalog._agents.{d}. TXT "url=https://{d}/.well-known/ard.json"']}]`)
	fleettest.Check(t, err)
	cases[0].Site.HTTP = replies{evidence.ARDPath: open("{manifest 3}"), "/Staging/ard.json": open(staged), "/moved.json": {Redirect: "https://{d}:8444/Staging/ard.json"}}
	web, config := start(t, cases...)
	staging := httptest.NewServer(http.NotFoundHandler())
	defer staging.Close()
	config.Network = fleettest.Network(t, web, func(options *fetch.Options) {
		dial := options.Dial
		options.Dial = func(ctx context.Context, to netip.AddrPort) (net.Conn, error) {
			switch to.Port() {
			case 8080:
				return new(net.Dialer).DialContext(ctx, "tcp", staging.Listener.Addr().String())
			case 8443, 8444:
				return dial(ctx, netip.AddrPortFrom(to.Addr(), 443))
			}
			t.Errorf("%s was dialled", to)
			return dial(ctx, to)
		}
	})
	for url, wants := range map[string][]string{
		"https://A.test:8443/Staging/ard.json?v=2": {"https://a.test:8443/Staging/ard.json?v=2 is serving 1 entry: no errors or warnings."},
		"https://a.test:8443/moved.json":           {"what was checked is https://a.test:8444/Staging/ard.json"},
		"https://a.test:8443/missing.json":         {"1 error, 0 warnings", "no-manifest: there is no manifest (404 Not Found)"},
		"http://a.test:8080/docs":                  {"1 error, 0 warnings", "serve a manifest at http://a.test:8080/.well-known/ard.json"},
		"https://a.test:8080":                      {"not-seen", "start the URL with http://"},
	} {
		fleettest.Mentions(t, strings.Join(strings.Fields(text(t, checkURL(t, config, url))), " "), wants...)
	}
}

func TestOnlyTheNamedHostAndPortPassTheGuard(t *testing.T) {
	t.Parallel()
	var reached atomic.Int32
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { reached.Add(1) }))
	defer other.Close()
	dev := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasPrefix(r.Host, "localhost:") {
			reached.Add(1)
		}
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("Access-Control-Allow-Origin", r.Header.Get("Origin"))
		const entry = `{"specVersion":"1.0","entries":[{"identifier":"urn:air:a.test:x","displayName":"X","representativeQueries":["a","b"],"type":%q,"url":%q}]}`
		switch to := r.FormValue("to"); r.URL.Path {
		case evidence.ARDPath:
			fmt.Fprintf(w, entry, "application/json", "https://a.test/x")
		case "/artifact.json":
			fmt.Fprintf(w, entry, "application/json", to)
		case "/catalog.json":
			fmt.Fprintf(w, entry, "application/ai-catalog+json", to)
		case "/redirect.json":
			http.Redirect(w, r, to, http.StatusFound)
		default:
			http.NotFound(w, r)
		}
	}))
	defer dev.Close()
	byName := strings.NewReplacer("127.0.0.1", "localhost").Replace
	named := byName(dev.URL)
	web, config := start(t, simweb.Case{Domain: "a.test", Site: simweb.Host{HTTP: replies{"/x": {Body: "{}"}, evidence.ARDPath: {Redirect: dev.URL + evidence.ARDPath}}}})
	client, err := fetch.NewClient(fetch.Options{Dial: web.Dial, Roots: web.Roots(), AllowNet: []netip.Prefix{simweb.Network}})
	fleettest.Check(t, err)
	config.Network, err = health.New(t.Context(), health.Config{Web: client, Resolvers: config.Network.Resolvers, Unwatched: true})
	fleettest.Check(t, err)

	wants := map[string]string{
		named: "",
		named + "/redirect.json?to=" + evidence.ARDPath:         "",
		named + "/artifact.json?to=" + named + evidence.ARDPath: "warning:url-private",
	}
	for _, elsewhere := range []string{other.URL, byName(other.URL), dev.URL} {
		wants[named+"/redirect.json?to="+elsewhere] = "error:not-seen"
		wants[named+"/artifact.json?to="+elsewhere] = "error:artifact-missing warning:url-private"
		wants[named+"/catalog.json?to="+elsewhere] = "error:artifact-missing warning:url-private"
	}
	for url, want := range wants {
		if report := checkURL(t, config, url); codes(report.Problems) != want {
			t.Errorf("%s: got %q, want %q in\n%s", url, codes(report.Problems), want, text(t, report))
		}
	}
	// The opening ends with its check, though the network is shared.
	if report := checkURL(t, config, "https://a.test"+evidence.ARDPath); report.Reason != evidence.ForbiddenAddress || reached.Load() > 0 {
		t.Errorf("%d requests passed the guard, and a redirect from the web gave %s", reached.Load(), report.Reason)
	}
}
