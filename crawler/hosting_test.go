package crawler_test

import (
	"testing"

	"github.com/ardprobe/ardprobe/internal/fleettest"
	"github.com/ardprobe/ardprobe/internal/simweb"
	"github.com/ardprobe/ardprobe/internal/simweb/simtest"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
)

func TestEvidenceSaysWhoHosts(t *testing.T) {
	t.Parallel()
	web := simtest.StartTest(t, simweb.Options{Cases: parseCases(t, `
- domain: a.test
  dns: ["{d}. CNAME shops.platform.test.", "shops.platform.test. CNAME edge.cdn.test.", "edge.cdn.test. A 127.16.0.9"]
  http:
    /.well-known/ard.json:
      body: "{manifest 1}"
      headers: {Server: Vercel, CF-Ray: 8a1-LHR, X-Powered-By: Next.js, Access-Control-Allow-Origin: "*", Cache-Control: max-age=60}
    /.well-known/ai-catalog.json: {body: ' {"services":["café"]}', headers: {Server: nginx, ETag: x}}
`)})
	result, err := newCrawler(t, web, unhurried).Probe(t.Context(), "a.test")
	fleettest.Check(t, err)
	stored, err := results.Encode(&result.Observation)
	fleettest.Check(t, err)
	var o evidence.Observation
	fleettest.Check(t, results.Decode(stored, &o))
	found, other := o.Tries[0].ARDJSON, o.Tries[0].AICatalog
	if hop := found.Last(); hop.Platform != (evidence.Platform{Server: "Vercel", PoweredBy: "Next.js", Signs: "cf-ray"}) || hop.FrontEnd() != "cloudflare" ||
		hop.CNAME != "shops.platform.test" || hop.FinalCNAME != "edge.cdn.test" || hop.TLS.Issuer != "simweb W" ||
		found.Headers != (evidence.DocumentHeaders{AllowOrigin: "*", CacheControl: "max-age=60"}) || found.Body.Start != "" {
		t.Errorf("the manifest has %+v", found)
	}
	if other.Body.Start != `{"services":["café"]}` || other.Headers != (evidence.DocumentHeaders{}) || other.Last().FrontEnd() != "" {
		t.Errorf("the other JSON has %+v", other)
	}
}

func TestThePublishedMethodKnowsNoAttempts(t *testing.T) {
	t.Parallel()
	score(t, parseCases(t, `
- {domain: label.test, http: {/.well-known/ard.json: {body: "{manifest 1}", headers: {Content-Encoding: gzip}}}, want: {status: unknown}}
- domain: shape.test
  http: {/.well-known/ard.json: {body: '{"$schema":"https://agenticresourcediscovery.org/s.json","entries":[{"id":1}]}'}}
  want: {status: serving, found: [ard_json], entries: 1}
`), results.Settings{Method: results.Published, Timeout: unhurried.Timeout})
}
