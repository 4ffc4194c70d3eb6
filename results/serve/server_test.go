package serve

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"github.com/ardprobe/ardprobe/ard"
	"github.com/ardprobe/ardprobe/ard/finding"
	"github.com/ardprobe/ardprobe/ard/registry"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
	"github.com/ardprobe/ardprobe/results/store"
	"github.com/ardprobe/ardprobe/results/store/storetest"
)

// site is a running server and its store.
type site struct {
	t       testing.TB
	db, url string
}

func serveStore(t testing.TB, db string, options Options) site {
	s, err := store.Open(db)
	if err != nil {
		t.Fatal(err)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	options.Log = zerolog.New(zerolog.NewTestWriter(t)).Level(zerolog.ErrorLevel)
	ctx, stop := context.WithCancel(context.Background())
	ended := make(chan error)
	go func() { ended <- Serve(ctx, listener, s, options) }()
	t.Cleanup(func() {
		if stop(); <-ended != nil {
			t.Error("the server did not stop cleanly")
		}
	})
	return site{t, db, "http://" + listener.Addr().String()}
}

const hostile = `</title><img src=x onerror=alert(1)>`

const shopManifest = `{"entries":[
{"identifier":"urn:ai:shop.test:weather","displayName":"Sky watch","type":"application/mcp-server+json","url":"/sky.json","updatedAt":"2026-06-01T00:00:00Z",
 "description":"Forecasts for any city.","tags":["weather","free"],"metadata":{"region":"eu"},"representativeQueries":["will it rain tomorrow","temperature in Oslo"],"score":1,"source":"https://evil.test"},
{"identifier":"urn:air:shop.test:pay","displayName":"` + hostile + `","type":"application/a2a-agent-card+json","url":"https://shop.test/pay.json","publisher":"bank.test",
 "description":"Takes payments.","tags":["free"],"capabilities":["send_invoice"]},
{"identifier":"urn:air:shop.test:registry","displayName":"Shop index","type":"application/ai-registry+json","url":"https://shop.test/api/"},
{"identifier":"urn:air:shop.test:inner","displayName":"Inner index","type":"application/ai-registry+json","url":"https://10.0.0.1/"},
{"identifier":"urn:air:bank.test:rain","displayName":"Rain tomorrow","type":"application/mcp-server-card+json","url":"https://shop.test/fake.json"}]}`

func sampleStore(t testing.TB) string {
	db := filepath.Join(t.TempDir(), "a.db")
	names := make([]string, 25)
	for i := range names {
		names[i] = fmt.Sprint("widget-", i)
	}
	storetest.WriteSites(t, db, results.Run{List: results.List{Name: "sample"}}, storetest.Publisher("shop.test", shopManifest),
		storetest.Publisher("many.test", storetest.Manifest("many.test", names...)), storetest.Plain("plain.test"), storetest.Failing("down.test", evidence.Timeout))
	return db
}

// ask takes "METHOD /path", and pairs of a header and its value.
func (s site) ask(line, body string, headers ...string) (status int, text string, header http.Header) {
	s.t.Helper()
	method, path, _ := strings.Cut(line, " ")
	request, err := http.NewRequest(method, s.url+path, strings.NewReader(body))
	if err != nil {
		s.t.Fatal(err)
	}
	for pair := range slices.Chunk(headers, 2) {
		request.Header.Set(pair[0], pair[1])
	}
	request.Host = request.Header.Get("Host")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		s.t.Fatal(err)
	}
	defer response.Body.Close()
	read, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(read), response.Header
}

func answer[T any](s site, line, body string) (decoded T) {
	s.t.Helper()
	status, text, _ := s.ask(line, body)
	if err := json.Unmarshal([]byte(text), &decoded); err != nil || status != http.StatusOK {
		s.t.Fatalf("%s %s gave %d %s", line, body, status, text)
	}
	return decoded
}

func (s site) found(query string) string {
	s.t.Helper()
	var names []string
	for _, result := range answer[registry.SearchResponse](s, "POST /search", `{"query":`+query+`}`).Results {
		names = append(names, strings.TrimPrefix(result.Identifier, "urn:air:"))
	}
	return strings.Join(names, " ")
}

func (s site) eventually(what string, holds func() bool) {
	s.t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.t.Fatal("it never happened that " + what)
		}
	}
}

func TestSearch(t *testing.T) {
	t.Parallel()
	s := serveStore(t, sampleStore(t), Options{})
	for query, want := range map[string]string{
		`{"text":"Is it raining tomorrow?"}`: "shop.test:weather", `{"text":"forecast"}`: "shop.test:weather", `{"text":"invoices"}`: "shop.test:pay",
		`{"text":"the"}`: "", `{"text":"zzz +(\"*"}`: "",
		`{"text":"free","filter":{"type":"application/mcp-server+json"}}`:                 "shop.test:weather",
		`{"text":"free","filter":{"tags":["weather","other"],"publisher":"SHOP.test"}}`:   "shop.test:weather",
		`{"text":"free","filter":{"metadata.region":"eu"}}`:                               "shop.test:weather",
		`{"text":"free","filter":{"metadata.region":"eu","capabilities":"send_invoice"}}`: "",
		`{"text":"free rain","filter":{"publisher":"bank.test"}}`:                         "",
	} {
		if got := s.found(query); got != want {
			t.Errorf("%s found %q, want %q", query, got, want)
		}
	}
	for mode, referred := range map[string]int{"": 1, "auto": 1, "referrals": 1, "none": 0} {
		got := answer[registry.SearchResponse](s, "POST /search", `{"query":{"text":"rain"},"federation":"`+mode+`"}`)
		if len(got.Referrals) != referred || referred > 0 && got.Referrals[0].URL != "https://shop.test/api/search" {
			t.Errorf("federation %q gave the referrals %+v", mode, got.Referrals)
		}
		if best := got.Results[0]; *best.Score < 50 || best.Source != s.url || !strings.Contains(string(best.Entry), `"https://shop.test/sky.json"`) {
			t.Errorf("the best result is %s", best.Entry)
		}
	}
}

func TestPagesHoldEachEntryOnce(t *testing.T) {
	t.Parallel()
	s := serveStore(t, sampleStore(t), Options{})
	seen, pages := map[string]bool{}, 0
	for token := ""; pages == 0 || token != ""; pages++ {
		page := answer[registry.SearchResponse](s, "POST /search", `{"query":{"text":"widget"},"pageToken":"`+token+`"}`)
		for _, result := range page.Results {
			seen[result.Identifier] = true
		}
		if token = page.PageToken; token != "" {
			if status, _, _ := s.ask("POST /search", `{"query":{"text":"other"},"pageToken":"`+token+`"}`); status != http.StatusBadRequest {
				t.Errorf("another query's token gave %d", status)
			}
		}
	}
	if len(seen) != 25 || pages != 3 {
		t.Errorf("%d entries on %d pages", len(seen), pages)
	}
	first := answer[registry.ListResponse](s, "GET /agents", "")
	second := answer[registry.ListResponse](s, "GET /agents?pageToken="+first.PageToken, "")
	if len(first.Items) != 20 || len(second.Items) != 9 || *second.Total != 29 || second.PageToken != "" {
		t.Errorf("the listing has %d and %d items", len(first.Items), len(second.Items))
	}
}

func TestListingFiltersAndOrders(t *testing.T) {
	t.Parallel()
	s := serveStore(t, sampleStore(t), Options{})
	for _, c := range []struct {
		filter, order, first string
		total                int
	}{
		{"publisherId = 'x.test,shop.test'", "", "inner", 4},
		{"publisherId=shop.test", "displayName DESC", "weather", 4},
		{`displayName = "INDEX" and type = 'application/ai-registry+json'`, "identifier desc", "registry", 2},
		{"updatedAfter > '2026-01-01' AND publisherId = 'shop.test'", "updated_at", "weather", 1},
	} {
		got := answer[registry.ListResponse](s, "GET /agents?"+url.Values{"filter": {c.filter}, "orderBy": {c.order}}.Encode(), "")
		if *got.Total != c.total || !strings.Contains(string(got.Items[0]), "urn:air:shop.test:"+c.first) {
			t.Errorf("%s gave %d entries: %s", c.filter, *got.Total, got.Items)
		}
	}
}

func TestExplore(t *testing.T) {
	t.Parallel()
	s := serveStore(t, sampleStore(t), Options{})
	for body, want := range map[string]string{
		`"resultType":{"facets":[{"field":"publisher","limit":1},{"field":"tags","minCount":2}]}`:         "map[publisher:{[{many.test 25}] 4} tags:{[{free 2}] 1}]",
		`"query":{"text":"rain payments"},"resultType":{"facets":[{"field":"publisher"},{"field":"no"}]}`: "map[no:{[] 0} publisher:{[{shop.test 2}] 0}]",
		`"query":{"filter":{"tags":"weather"}},"resultType":{"facets":[{"field":"type"}]}`:                "map[type:{[{application/mcp-server-card+json 1}] 0}]",
		`"query":{"text":"the"},"resultType":{"facets":[{"field":"type"}]}`:                               "map[type:{[] 0}]",
	} {
		if got := fmt.Sprint(answer[registry.ExploreResponse](s, "POST /explore", "{"+body+"}").Facets); got != want {
			t.Errorf("%s gave %s", body, got)
		}
	}
}

func TestErrorsAreTheSpecs(t *testing.T) {
	t.Parallel()
	s := serveStore(t, sampleStore(t), Options{})
	const x = `{"query":{"text":"x"`
	for _, c := range [][3]string{
		{"POST /search", ``, "cannot be read"}, {"POST /search", `{}`, "text is required"}, {"POST /search", `{"query":"x"}`, "query may not be"},
		{"POST /search", x + `},"pageSize":-1}`, "pageSize"}, {"POST /search", x + `},"pageToken":"7"}`, "pageToken"},
		{"POST /search", x + `},"federation":"all"}`, "federation"}, {"POST /search", x + `,"filter":{"type":1}}}`, "filter value"},
		{"POST /search", x + `,"filter":{"type":[]}}}`, "at least one"}, {"POST /search", x + `,"filter":{"data.name":"a"}}}`, "cannot be filtered"},
		{"POST /explore", `{}`, "facets"},
		{"GET /agents?pageSize=x", "", "pageSize"}, {"GET /agents?filter=colour%3Dred", "", "cannot ask colour"}, {"GET /agents?filter=type", "", "cannot be read"},
		{"GET /agents?orderBy=score", "", "orderBy"}, {"GET /nothing", "", "nothing at this address"},
	} {
		var got registry.Error
		status, text, _ := s.ask(c[0], c[1])
		if json.Unmarshal([]byte(text), &got) != nil || got.Code.Status() != status || status >= 500 || !strings.Contains(got.Message, c[2]) {
			t.Errorf("%s %.80s gave %d %s", c[0], c[1], status, text)
		}
	}
	if status, _, header := s.ask("GET /search", ""); status != http.StatusMethodNotAllowed || header.Get("Allow") != "POST" {
		t.Errorf("GET /search gave %d", status)
	}
}

func TestHostsAndOwnManifest(t *testing.T) {
	t.Parallel()
	db := sampleStore(t)
	local, proxied := serveStore(t, db, Options{}), serveStore(t, db, Options{URL: &url.URL{Scheme: "https", Host: "registry.test"}})
	for host, want := range map[string]int{"localhost:1": 200, "[::1]:1": 200, "rebound.test": 421, "localhost.rebound.test": 421, "127.0.0.1.rebound.test:80": 421, "registry.test": 421} {
		status, _, header := local.ask("GET /agents", "", "Host", host)
		policy := header.Get("Content-Security-Policy")
		if status != want || !strings.HasPrefix(policy, "default-src 'none'") || !strings.HasSuffix(policy, "; frame-ancestors 'none'") {
			t.Errorf("the host %s gave %d, want %d", host, status, want)
		}
	}
	for _, path := range []string{evidence.ARDPath, evidence.AICatalogPath} {
		_, here, _ := local.ask("GET "+path, "")
		_, there, _ := proxied.ask("GET "+path, "", "Host", "registry.test")
		for text, base := range map[string]string{here: local.url, there: "https://registry.test"} {
			d := ard.Parse([]byte(text))
			if r := ard.Validate(d, ard.Origin{}); r.Verdicts.Tool != finding.Pass || r.Errors+r.Warnings > r.Counts["url-private"] || d.Entries[0].Fields().URL != base {
				t.Errorf("%s has the findings %+v", text, r.Findings)
			}
		}
	}
}

func TestNewRunsAppear(t *testing.T) {
	t.Parallel()
	s := serveStore(t, sampleStore(t), Options{})
	token := answer[registry.ListResponse](s, "GET /agents", "").PageToken
	storetest.WriteSites(t, s.db, results.Run{}, storetest.Publisher("plain.test", storetest.Manifest("plain.test", "novelty")),
		storetest.Failing("shop.test", evidence.Timeout), storetest.Publisher("many.test", storetest.Manifest("many.test", "gadget")))
	s.eventually("the new entry was found", func() bool { return s.found(`{"text":"novelty"}`) != "" })
	if s.found(`{"text":"widget rain"}`) != "shop.test:weather" {
		t.Error("want a withdrawn entry gone, and that of a publisher who timed out kept")
	}
	if status, _, _ := s.ask("GET /agents?pageToken="+token, ""); status != http.StatusBadRequest {
		t.Errorf("a token of the old index gave %d", status)
	}
	for path, want := range map[string]string{
		"/domains/plain.test": "novelty", "/domains/PLAIN.test?run=1": "not serving</span> in run 1", "/domains/shop.test": "may or may not publish",
		"/domains/never.test": "No run in this store", "/domains/down.test?run=2": "did not probe", "/domains/a%20b": "no domain name",
		"/report": "plain.test", "/report.json?run=1": `"many.test"`, "/report?run=9": "no finished run",
	} {
		if _, text, _ := s.ask("GET "+path, ""); !strings.Contains(text, want) {
			t.Errorf("%s lacks %q", path, want)
		}
	}
	if err := os.Remove(s.db); err != nil {
		t.Fatal(err)
	}
	s.eventually("the loss of the store was shown", func() bool { _, text, _ := s.ask("GET /", ""); return strings.Contains(text, "cannot be read") })
	if got := answer[healthAnswer](s, "GET /health", ""); got.Status != stale || got.Run != 2 {
		t.Errorf("without the store, the health is %+v", got)
	}
	if _, text, _ := s.ask("GET /domains/plain.test", ""); s.found(`{"text":"novelty"}`) == "" || strings.Contains(text, s.db) {
		t.Error("without the store, want search to go on and no file name shown")
	}
}

func TestTheDefaultReportIsOfARealList(t *testing.T) {
	t.Parallel()
	db := sampleStore(t)
	known := results.List{Name: results.PublishersList, Sources: []results.ListSource{{Name: results.PublishersList}}}
	storetest.WriteSites(t, db, results.Run{List: known}, storetest.Publisher("shop.test", shopManifest))
	s := serveStore(t, db, Options{})
	for path, want := range map[string]string{"/report": "2 of 4 sites", "/report.json": "2 of 4 sites", "/report?run=2": "1 of 1 site"} {
		if _, text, _ := s.ask("GET "+path, ""); !strings.Contains(text, "At least "+want) {
			t.Errorf("%s lacks %q", path, want)
		}
	}
}

func TestPageTokensSurviveARunThatChangesNothing(t *testing.T) {
	t.Parallel()
	s := serveStore(t, sampleStore(t), Options{})
	first := answer[registry.SearchResponse](s, "POST /search", `{"query":{"text":"widget"}}`)
	asks := [][2]string{
		{"POST /search", `{"query":{"text":"widget"},"pageToken":"` + first.PageToken + `"}`},
		{"GET /agents?pageToken=" + answer[registry.ListResponse](s, "GET /agents", "").PageToken, ""},
	}
	pages := func() (all string) {
		for _, ask := range asks {
			all += string(answer[json.RawMessage](s, ask[0], ask[1]))
		}
		return all
	}
	before, again := pages(), storetest.Publisher("shop.test", shopManifest)
	again.Tries[0].At += 86400
	storetest.WriteSites(t, s.db, results.Run{}, again)
	s.awaitRun(2)
	if pages() != before {
		t.Error("the second pages differ")
	}
}

func (s site) awaitRun(id uint64) {
	s.t.Helper()
	s.eventually("the run was indexed", func() bool {
		var got healthAnswer
		_, text, _ := s.ask("GET /health", "")
		return json.Unmarshal([]byte(text), &got) == nil && got.Run == id
	})
}

func TestOneEntryByItsIdentifier(t *testing.T) {
	t.Parallel()
	db := filepath.Join(t.TempDir(), "a.db")
	storetest.WriteSites(t, db, results.Run{}, storetest.Publisher("a.test", `{"entries":[
{"identifier":"urn:air:a.test:nameless","url":"/n","data":{},"tags":"x","x-own":1},
{"identifier":"urn:air:a.test:empty","displayName":"Empty","type":"a/b"},
{"identifier":"urn:air:a.test:bad name","displayName":"Bad","type":"a/b","url":"/b"}]}`))
	s := serveStore(t, db, Options{})
	const want = `{"displayName":"nameless","identifier":"urn:air:a.test:nameless","type":"application/octet-stream","url":"https://a.test/n","x-own":1}`
	for _, identifier := range []string{"urn:air:a.test:nameless", "urn%3Aair%3Aa.test%3Anameless", "urn:ai:A.test:nameless"} {
		if got := answer[json.RawMessage](s, "GET /agents/"+identifier, ""); string(got) != want {
			t.Errorf("%s gave %s", identifier, got)
		}
	}
	for _, identifier := range []string{"urn:air:a.test:empty", "urn:air:a.test:Nameless", "a/b", ""} {
		if status, text, _ := s.ask("GET /agents/"+identifier, ""); status != http.StatusNotFound || !strings.Contains(text, "NOT_FOUND") {
			t.Errorf("%q gave %d %s", identifier, status, text)
		}
	}
	if got := answer[healthAnswer](s, "GET /health", ""); got.Status != healthy || got.Entries != 1 || got.LeftOut.Invalid != 2 {
		t.Errorf("the health is %+v", got)
	}
}

func TestTheFullestCopyIsTheOneResult(t *testing.T) {
	t.Parallel()
	const (
		stub   = `{"identifier":"urn:air:a.test:pay","displayName":"Pay","type":"a/b","url":"/stub"}`
		signed = `{"identifier":"urn:air:a.test:pay","displayName":"Pay","type":"a/b","url":"/signed","version":"2","description":"Takes cards.",` +
			`"trustManifest":{"identity":"did:web:a.test","signature":"e30..c2ln"}}`
	)
	site := storetest.Publisher("a.test", `{"entries":[`+stub+`,`+strings.Replace(stub, "a.test", "A.test", 1)+`,`+strings.Replace(signed, `signed","version":"2`, `old","version":"1`, 1)+`]}`)
	site.Tries[0].Blocks = []evidence.Body{site.Keep(stub, evidence.ClassifyBlock)}
	site.Tries[0].AICatalog = site.Answer("https://a.test"+evidence.AICatalogPath, http.StatusOK, `{"entries":[`+signed+`]}`)
	db := filepath.Join(t.TempDir(), "a.db")
	storetest.WriteSites(t, db, results.Run{}, site)
	got := answer[registry.SearchResponse](serveStore(t, db, Options{}), "POST /search", `{"query":{"text":"pay"}}`).Results
	if len(got) != 1 || !strings.Contains(string(got[0].Entry), "/signed") || !strings.Contains(string(got[0].Entry), "e30..c2ln") {
		t.Errorf("%d results, the first being %s", len(got), got[0].Entry)
	}
}

func TestAStoreWithNoFinishedRun(t *testing.T) {
	t.Parallel()
	db := filepath.Join(t.TempDir(), "a.db")
	storetest.WriteSites(t, db, results.Run{}, storetest.Publisher("shop.test", shopManifest), &storetest.Site{Observation: evidence.Observation{Domain: "later.test"}})
	s := serveStore(t, db, Options{})
	for path, want := range map[string]string{
		"/agents": `{"items":[],"total":0}`, "/entries?q=rain": "No entry", "/": "Stopped", "/report": "no run has finished",
		"/domains/shop.test": "Sky watch", "/domains/later.test": "No run in this store",
	} {
		if _, text, _ := s.ask("GET "+path, ""); !strings.Contains(text, want) {
			t.Errorf("%s lacks %q", path, want)
		}
	}
}

func TestBusyServerRefuses(t *testing.T) {
	inner := httptest.NewRecorder()
	var limited http.Handler
	limited = limitConcurrency(1, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { limited.ServeHTTP(inner, r) }))
	limited.ServeHTTP(httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, "/", nil))
	if inner.Code != http.StatusTooManyRequests || inner.Header().Get("Retry-After") == "" {
		t.Errorf("the second request gave %d", inner.Code)
	}
}
