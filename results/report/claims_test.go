package report

import (
	"encoding/json"
	"iter"
	"maps"
	"reflect"
	"strings"
	"testing"

	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
	"github.com/ardprobe/ardprobe/results/quality"
	"github.com/ardprobe/ardprobe/results/store/storetest"
)

func reportOnClaims(t *testing.T, claims results.Claims, sites ...*storetest.Site) *Report {
	digest, bodies := evidence.Digest{1}, evidence.Bodies{}
	bodies[digest], _ = json.Marshal([]results.Claims{claims})
	run := results.Run{List: results.List{Size: len(sites), Sources: []results.ListSource{{Claims: digest}}}}
	aggregator := NewAggregator(run, results.Full, func(iter.Seq[evidence.Digest]) (evidence.Bodies, error) { return bodies, nil })
	for _, site := range sites {
		maps.Copy(bodies, site.Bodies)
		row, err := quality.GradedRow(&site.Observation, results.Full, bodies)
		if err == nil {
			err = aggregator.Add(&row, func() (*evidence.Observation, error) { return &site.Observation, nil })
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	r, err := aggregator.Report()
	storetest.Check(t, err)
	return r
}

func TestClaimsAreConfirmedOnlyAtTheirSource(t *testing.T) {
	nested := storetest.Publisher("nested.test", `{"entries":[{"identifier":"urn:air:nested.test:all","type":"application/ai-catalog+json","url":"https://nested.test/more.json"}]}`)
	nested.Tries[0].Nested = []evidence.Fetch{*nested.Answer("https://nested.test/more.json", 200, storetest.Manifest("nested.test", "x"))}
	partly := storetest.Publisher("partly.test", storetest.Manifest("partly.test", "other"))
	partly.Tries[0].Home = partly.Answer("https://partly.test/", 503, "")
	insecure := storetest.Publisher("insecure.test", storetest.Manifest("insecure.test", "x"))
	insecure.Tries[0].ARDJSON.Hops[0].URL = "http://insecure.test" + evidence.ARDPath
	sites := []*storetest.Site{
		storetest.Publisher("a.test", strings.ReplaceAll(storetest.Manifest("a.test", "x"), "urn:air:", "urn:ai:")), nested, partly, insecure,
		storetest.Publisher("evil.test", storetest.Manifest("plain.test", "x")), storetest.Plain("plain.test"), storetest.Failing("down.test", evidence.Timeout),
	}
	claims := results.Claims{Registry: "https://registry.test", Identifiers: []string{"urn:air:a.test:server:gone", "no-urn", "urn:air:partly.test:server:other"}}
	for _, publisher := range []string{"a", "nested", "partly", "insecure", "plain", "down", "unlisted"} {
		claims.Identifiers = append(claims.Identifiers, "urn:air:"+publisher+".test:server:x")
	}
	r := reportOnClaims(t, claims, sites...)
	want := []RegistryClaims{{Registry: claims.Registry, Claims: 10, Confirmed: 3, Share: newShare(2, 4), NotInManifest: 1, NoManifest: 1, Unchecked: 4, NoPublisher: 1}}
	if !reflect.DeepEqual(r.Registries, want) {
		t.Fatalf("got %+v", r.Registries)
	}
	var text, page, summary strings.Builder
	_, _, _ = WriteText(&text, r), WriteHTML(&page, r), WriteSummary(&summary, r)
	for _, shown := range []string{text.String(), page.String(), summary.String()} {
		if !strings.Contains(shown, "Confirmed at the source: 3 of the 10 entries") {
			t.Errorf("the claims are missing from:\n%.600s", shown)
		}
	}
}

func TestAClaimIsCheckedAtTheHostsUnderItsPublisher(t *testing.T) {
	claims := results.Claims{Canonical: true, Hosts: []string{"api.a.test", "api.b.test", "api.c.test"}, Identifiers: []string{
		"urn:air:a.test:server:x", "urn:air:a.test:server:gone", "urn:air:b.test:server:x", "urn:air:c.test:server:x",
	}}
	r := reportOnClaims(t, claims, storetest.Plain("a.test"), storetest.Publisher("api.a.test", storetest.Manifest("A.test", "x")),
		storetest.Plain("b.test"), storetest.Failing("api.b.test", evidence.Timeout), storetest.Plain("c.test"), storetest.Plain("api.c.test"))
	want := []RegistryClaims{{Claims: 4, Confirmed: 1, NotInManifest: 1, Unchecked: 1, NoManifest: 1, Share: newShare(1, 3)}}
	if !reflect.DeepEqual(r.Registries, want) {
		t.Errorf("got %+v", r.Registries)
	}
}
