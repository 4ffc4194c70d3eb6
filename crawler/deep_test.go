package crawler_test

import (
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/ardprobe/ardprobe/crawler"
	"github.com/ardprobe/ardprobe/crawler/inspect"
	"github.com/ardprobe/ardprobe/internal/simweb"
	"github.com/ardprobe/ardprobe/internal/simweb/simtest"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
	"github.com/ardprobe/ardprobe/results/quality"
)

const (
	serverCard = `{"$schema":"https://static.modelcontextprotocol.io/schemas/v1/server-card.schema.json","name":"a/b","version":"1.0.0","description":"d"}`
	cardType   = "application/mcp-server-card+json"
	didPath    = "/.well-known/did.json"
)

func item(name, mediaType, rest string) string {
	return `{"identifier":"urn:air:{d}:` + name + `","displayName":"X","representativeQueries":["a","b"],"type":"` + mediaType + `",` + rest + `}`
}

// startSites serves each set of replies as NAME.test.
func startSites(t *testing.T, sites map[string]replies) *simweb.Web {
	var cases []simweb.Case
	for name, http := range sites {
		cases = append(cases, simweb.Case{Domain: name + ".test", Site: simweb.Host{HTTP: http}})
	}
	return simtest.StartTest(t, simweb.Options{Cases: cases})
}

// inspected judges the evidence as it comes back from its binary form, with only the bodies that it names.
func inspected(t *testing.T, c *crawler.Crawler, domain string) results.Row {
	t.Helper()
	visit, err := c.Probe(t.Context(), domain)
	if err != nil {
		t.Fatalf("%s: %v", domain, err)
	}
	var stored evidence.Observation
	data, err := results.Encode(&visit.Observation)
	if err != nil || results.Decode(data, &stored) != nil {
		t.Fatalf("%s: the evidence does not survive: %v", domain, err)
	}
	bodies := evidence.Bodies{}
	for digest := range stored.Digests() {
		bodies[digest] = visit.Bodies[digest]
	}
	row, err := quality.GradedRow(&stored, c.Settings.Method, bodies)
	if err != nil {
		t.Fatal(err)
	}
	return row
}

func TestDeep(t *testing.T) {
	t.Parallel()
	key, encode := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)), base64.RawURLEncoding.EncodeToString
	did := &simweb.Reply{Body: `{"id":"did:web:{d}","verificationMethod":[{"id":"#k","publicKeyJwk":{"kty":"OKP","crv":"Ed25519","x":"` +
		encode(key.Public().(ed25519.PublicKey)) + `"}}]}`}
	signedBy := func(domain string) string {
		header := encode([]byte(`{"alg":"EdDSA","kid":"#k"}`))
		signature := ed25519.Sign(key, []byte(header+"."+encode([]byte(`{"identity":"did:web:`+domain+`"}`))))
		return `"trustManifest":{"identity":"did:web:{d}","signature":"` + header + ".." + encode(signature) + `"}`
	}
	const at = `"url":"https://{d}/card"`
	digest := fmt.Sprintf(`,"digest":"sha256:%x"`, sha256.Sum256([]byte(serverCard)))
	site := func(entry string, card, identity *simweb.Reply) replies {
		all := replies{evidence.ARDPath: catalog(entry), "/card": card, didPath: identity}
		maps.DeleteFunc(all, func(_ string, r *simweb.Reply) bool { return r == nil })
		return all
	}
	card := &simweb.Reply{Body: serverCard}
	var many []string
	for i := range 2 * inspect.MaxRequests {
		many = append(many, item(fmt.Sprint("e", i), cardType, fmt.Sprintf(`"url":"https://{d}/card?%d"`, i)))
	}
	registry := site(item("r", "application/ai-registry+json", `"url":"https://{d}/api/"`), nil, nil)
	registry["/api/search"] = &simweb.Reply{Status: 405, Methods: replies{"POST": {Body: `{"results":[]}`}}}
	nested := site(boxAt("in"), card, nil)
	nested["/in"] = catalog(item("a", cardType, at), item("b", cardType, `"url":"https://{d}/gone"`))

	sites, wants := map[string]replies{}, map[string]string{}
	add := func(name string, http replies, want string) { sites[name], wants[name] = http, want }
	add("sound", site(item("a", cardType, at+digest+","+signedBy("sound.test")), card, did), "[passed passed] []")
	add("inline", site(item("a", cardType, `"data":`+serverCard), nil, nil), "[passed failed] []")
	add("registry", registry, "[passed failed] []")
	add("flaky", site(item("a", cardType, at), &simweb.Reply{Status: 503, Then: card}, nil), "[passed failed] []")
	add("stale", site(item("a", cardType, at+`,"version":"2"`), card, nil), "[passed failed] [{artifact-version 1}]")
	add("gone", site(item("a", cardType, at), nil, nil), "[failed failed] [{artifact-missing 1}]")
	add("nested", nested, "[failed failed] [{artifact-missing 1}]")
	add("local", site(item("a", cardType, `"url":"http://127.0.0.1:3000/card"`), nil, nil), "[failed failed] [{artifact-missing 1} {url-private 1}]")
	add("changed", site(item("a", cardType, at+digest), &simweb.Reply{Body: serverCard + "\n"}, nil), "[failed failed] [{artifact-digest 1}]")
	add("page", site(item("a", "application/zip", at), &simweb.Reply{Body: "<html>"}, nil), "[failed failed] [{artifact-type 1}]")
	add("paid", site(item("a", cardType, at), &simweb.Reply{Status: 402}, nil), "[unverifiable failed] []")
	add("package", site(item("a", cardType, `"url":"oci://{d}/a"`), nil, nil), "[unverifiable failed] []")
	add("many", replies{evidence.ARDPath: catalog(many...), "/card": card}, "[unverifiable failed] []")
	add("busy", replies{evidence.ARDPath: catalog(many...), "/card": {Status: 429}}, "[unverifiable failed] []")
	add("forged", site(item("a", cardType, at+","+signedBy("other.test")), card, did), "[passed failed] [{trust-signature 1}]")
	add("nodid", site(item("a", cardType, at+","+signedBy("nodid.test")), card, nil), "[passed failed] [{trust-unresolved 1}]")
	add("nokey", site(item("a", cardType, at+","+signedBy("nokey.test")), card, &simweb.Reply{Body: `{"id":"did:web:{d}"}`}), "[passed failed] [{trust-key 1}]")
	add("walled", site(item("a", cardType, at+","+signedBy("walled.test")), card, &simweb.Reply{Status: 403}), "[passed unverifiable] []")
	add("copied", site(strings.ReplaceAll(item("a", cardType, at+","+signedBy("sound.test")), "{d}", "sound.test"), nil, nil), "[passed failed] [{foreign-publisher 1}]")

	// The requests for artifacts, at least and at most. For a host that answers 429, they are one on each
	// try, and robots.txt again.
	requests := map[string][2]int{"many": {inspect.MaxRequests - 1, inspect.MaxRequests}, "busy": {3, 3}}
	web := startSites(t, sites)
	for name, want := range wants {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			// With a crawler for each site, no control asks for a robots.txt that is being counted.
			q := inspected(t, newCrawler(t, web, results.Settings{Timeout: unhurried.Timeout, Deep: true}), name+".test").Quality
			if got := fmt.Sprintf("%v %v", q.Ladder[results.RungArtifacts:], q.Findings); got != want {
				t.Errorf("got %s, want %s", got, want)
			}
			const routeRequests = 4
			traffic := web.Traffic()
			bounds, counted := requests[name]
			if n := traffic.RequestsByHost[name+".test"] - routeRequests; counted && (n < bounds[0] || n > bounds[1]) {
				t.Errorf("%d requests for artifacts, want %v", n, bounds)
			}
			if traffic.Forbidden > 0 {
				t.Errorf("%d connections to forbidden addresses", traffic.Forbidden)
			}
		})
	}
}

func TestSiblings(t *testing.T) {
	t.Parallel()
	const list = `{"version":1,"resources":["https://{d}/a"]}`
	web := startSites(t, map[string]replies{
		"none": nil,
		"all": {
			"/.well-known/agent.json": {Body: `{"name":"a","skills":[]}`}, "/.well-known/mcp.json": {Body: serverCard},
			"/.well-known/x402": {Body: list}, "/openapi.json": {Body: `{"openapi":"3.1.0","paths":{}}`},
			"/.well-known/agent-registration.json": {Body: `{"registrations":[{"agentId":1,"agentRegistry":"eip155:1:0x1"}]}`},
		},
		"spa": {"*": {Body: "<html>"}},
		"api": {"*": {Body: `{"name":"api","version":"1","endpoints":["/a"]}`}},
		"cut": {"*": {Body: `{"error": oops}`}},
		"odd": {
			"/.well-known/agent-card.json": {Body: `{"name":"a","skills":[],}`}, "/.well-known/mcp.json": {Status: 403},
			"/.well-known/x402": {Status: 503, Then: &simweb.Reply{Body: list}}, "/openapi.json": {Body: serverCard},
			"/.well-known/agent-registration.json": {Fault: simweb.FaultStall},
		},
	})
	five := func(s string) string { return strings.Join(slices.Repeat([]string{s}, 5), " ") }
	for name, want := range map[string]string{
		"none":    five("absent:http_404"),
		"all":     five("found:"),
		"spa":     five("absent:html_page"),
		"api":     "absent:other_document absent:other_document absent:catch_all absent:other_document absent:other_document",
		"cut":     five("absent:catch_all"),
		"odd":     "broken:malformed unknown:http_403 found: absent:other_document unknown:timeout",
		"missing": five("skipped:nxdomain"),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			settings := unhurried
			if strings.Contains(want, "timeout") {
				settings = hurried
			}
			settings.Siblings = true
			row := inspected(t, newCrawler(t, web, settings), name+".test")
			var got []string
			for _, s := range row.Siblings {
				got = append(got, fmt.Sprint(s.Outcome, ":", s.Reason))
			}
			if strings.Join(got, " ") != want || row.Status != results.StatusNotServing && name != "missing" {
				t.Errorf("%s is %v:\n got %s\nwant %s", name, row.Status, got, want)
			}
		})
	}
}

func TestNoFlagNoRequest(t *testing.T) {
	t.Parallel()
	web := startSites(t, map[string]replies{"none": nil, "some": {evidence.ARDPath: catalog("{entry a}")}})
	c := newCrawler(t, web, unhurried)
	for _, domain := range web.Domains() {
		row := inspected(t, c, domain)
		if n := web.Traffic().RequestsByHost[domain]; n != 4 || row.Siblings != nil {
			t.Errorf("%s: %d requests, siblings %v", domain, n, row.Siblings)
		}
		if q := row.Quality; q != nil && (q.Ladder[results.RungArtifacts] != results.NotMeasured || q.Ladder[results.RungSignature] != results.NotMeasured) {
			t.Errorf("%s: ladder %v", domain, q.Ladder)
		}
	}
}
