package check_test

import (
	"compress/gzip"
	"strings"
	"testing"

	"github.com/ardprobe/ardprobe/crawler/check"
	"github.com/ardprobe/ardprobe/internal/simweb"
	"github.com/ardprobe/ardprobe/results/evidence"
)

func TestWhatStopsOtherClientsIsExplained(t *testing.T) {
	t.Parallel()
	at := func(r simweb.Reply) simweb.Host { return simweb.Host{HTTP: replies{evidence.ARDPath: &r}} }
	for want, host := range map[string]simweb.Host{
		"incomplete-chain: ":     {Cert: simweb.CertLeafOnly, IssuerURL: "http://{d}/i", Port80: replies{"/i": {Fault: simweb.FaultIssuer}}},
		"old-tls: ":              {Quirk: simweb.QuirkRSAExchange},
		"http2-only: ":           {Quirk: simweb.QuirkH2Alert},
		"needs-cookies: ":        {Quirk: simweb.QuirkCookieGate},
		"unasked-encoding: ":     at(simweb.Reply{Body: "{manifest 1}", Fault: simweb.FaultBrotli}),
		"is not compressed as":   at(simweb.Reply{Body: "{manifest 1}", Headers: map[string]string{"Content-Encoding": "gzip"}}),
		"is gzipped and no":      at(simweb.Reply{Body: gzipped(`{"identifier":"urn:air:a.test:a"}`)}),
		"escaped-quotes: ":       at(simweb.Reply{Body: `"{\"identifier\":\"urn:air:a.test:a\"}"`}),
		"own-shape: ":            at(simweb.Reply{Body: `{"$schema":"https://agenticresourcediscovery.org/s.json"}`}),
		"challenge (LiteSpeed: ": at(simweb.Reply{Body: `<form action="/.lsrecap/recaptcha?">`}),
	} {
		_, config := start(t, simweb.Case{Domain: "a.test", Site: host})
		report, err := check.Site(t.Context(), config, check.Target{Domain: "a.test"})
		if err != nil {
			t.Fatal(err)
		}
		if got := text(t, report); !strings.Contains(strings.Join(strings.Fields(got), " "), want) {
			t.Errorf("no %q in\n%s", want, got)
		}
	}
}

func gzipped(text string) string {
	var out strings.Builder
	z := gzip.NewWriter(&out)
	_, _ = z.Write([]byte(text))
	_ = z.Close()
	return out.String()
}
