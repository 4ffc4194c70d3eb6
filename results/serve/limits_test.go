package serve

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/ardprobe/ardprobe/ard/registry"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
	"github.com/ardprobe/ardprobe/results/store"
	"github.com/ardprobe/ardprobe/results/store/storetest"
)

// series joins n copies of format with commas, each with its own number.
func series(format string, n int) string {
	items := make([]string, n)
	for i := range items {
		items[i] = fmt.Sprintf(format, i)
	}
	return strings.Join(items, ",")
}

func TestRequestLimits(t *testing.T) {
	t.Parallel()
	s := serveStore(t, sampleStore(t), Options{})
	padded := func(text string, size int) string { return text + strings.Repeat(" ", size-len(text)) }
	for _, c := range []struct {
		limit   int
		request func(n int) (line, body string)
		refusal string
	}{
		{maxRequestBody, func(n int) (string, string) { return "POST /search", padded(`{"query":{"text":"x"}}`, n) }, "64 KiB"},
		{maxForm, func(n int) (string, string) { return "POST /validate", padded(`document={"entries":[]}`, n) }, "8 MiB"},
		{2000, func(n int) (string, string) { return "POST /search", `{"query":{"text":"` + padded("x", n) + `"}}` }, "2000 bytes"},
		{256, func(n int) (string, string) {
			return "POST /search", `{"query":{"text":"x","filter":{"tags":[` + series(`"%d"`, n) + `]}}}`
		}, "256 in all"},
		{16, func(n int) (string, string) {
			return "POST /explore", `{"resultType":{"facets":[` + series(`{"field":"f%d"}`, n) + `]}}`
		}, "16 facets"},
		{maxLookup, func(n int) (string, string) { return "GET /domains?name=" + strings.Repeat("x", n), "" }, "2000 bytes"},
		{1024, func(n int) (string, string) { return "GET /agents?filter=" + url.QueryEscape(padded("type=a", n)), "" }, "1024 bytes"},
	} {
		for n, want := range map[int]int{c.limit: http.StatusOK, c.limit + 1: http.StatusBadRequest} {
			line, body := c.request(n)
			status, text, _ := s.ask(line, body, "Content-Type", "application/x-www-form-urlencoded")
			if status != want || n > c.limit && !strings.Contains(text, c.refusal) {
				t.Errorf("%d against the limit of %s gave %d %.200s", n, c.refusal, status, text)
			}
		}
	}
	for n, want := range map[int]string{31: "shop.test:weather", 32: ""} {
		if got := s.found(`{"text":"` + series(" w%d", n) + ` forecast"}`); got != want {
			t.Errorf("a word after %d others found %q", n, got)
		}
	}
}

func TestAnswerLimits(t *testing.T) {
	t.Parallel()
	publisher := func(domain string, n int, members string) *storetest.Site {
		return storetest.Publisher(domain, `{"entries":[`+series(`{"identifier":"urn:air:`+domain+`:e%d","displayName":"X",`+members+`}`, n)+`]}`)
	}
	sites := []*storetest.Site{
		publisher("many.test", 1001, `"type":"a/b","data":{}`),
		publisher("large.test", 4, `"type":"a/b","data":{"text":"`+strings.Repeat("x", maxPageBytes/4)+`"}`),
	}
	for i := range maxReferrals/maxReferralsPerSite + 1 {
		domain := fmt.Sprint("r", i, ".test")
		sites = append(sites, publisher(domain, maxReferralsPerSite+1, `"type":"application/ai-registry+json","url":"https://`+domain+`/%[1]d"`))
	}
	db := filepath.Join(t.TempDir(), "a.db")
	storetest.WriteSites(t, db, results.Run{}, sites...)
	s := serveStore(t, db, Options{})

	for query, want := range map[string]int{"many.test&pageSize=100": 100, "many.test&pageSize=101": 100, "large.test": 3} {
		if page := answer[registry.ListResponse](s, "GET /agents?filter=publisherId%3D"+query, ""); len(page.Items) != want || page.PageToken == "" {
			t.Errorf("%s gave %d entries and the token %q", query, len(page.Items), page.PageToken)
		}
	}
	const explore = `{"query":{"filter":{"publisher":"many.test"}},"resultType":{"facets":[{"field":"identifier","limit":1001}]}}`
	if facet := answer[registry.ExploreResponse](s, "POST /explore", explore).Facets["identifier"]; len(facet.Buckets) != 1000 || facet.OtherCount != 1 {
		t.Errorf("%d buckets and %d others", len(facet.Buckets), facet.OtherCount)
	}
	referrals, hosts := answer[registry.SearchResponse](s, "POST /search", `{"query":{"text":"none"}}`).Referrals, map[string]bool{}
	for _, referral := range referrals {
		hosts[evidence.Host(referral.URL)] = true
	}
	if len(referrals) != maxReferrals || len(hosts) != maxReferrals/maxReferralsPerSite {
		t.Errorf("%d referrals to %d sites", len(referrals), len(hosts))
	}
}

func TestEntriesOfOneSiteAreLimited(t *testing.T) {
	t.Parallel()
	publisher := func(domain string, n int) *storetest.Site {
		entries := series(`{"identifier":"urn:air:`+domain+`:e%d","url":"/x"}`, n)
		return storetest.Publisher(domain, `{"entries":[`+entries+","+entries+`]}`)
	}
	db := filepath.Join(t.TempDir(), "a.db")
	storetest.WriteSites(t, db, results.Run{}, publisher("many.test", maxEntriesPerSite-1), publisher("more.many.test", 3), publisher("few.test", 1))
	s := serveStore(t, db, Options{})
	s.awaitRun(1)
	if got := answer[healthAnswer](s, "GET /health", ""); got.Entries != maxEntriesPerSite+1 || got.LeftOut.OverLimit != 2 {
		t.Errorf("the health is %+v", got)
	}
	for _, path := range []string{"/", "/domains/more.many.test"} {
		if _, text, _ := s.ask("GET "+path, ""); !strings.Contains(text, "limits for one site: 2.") {
			t.Errorf("%s does not count what is left out", path)
		}
	}
}

func TestLimitsOfSubmissionsAndMCP(t *testing.T) {
	t.Parallel()
	db := sampleStore(t)
	s := serveStore(t, db, Options{Submissions: openSubmissions(t, filepath.Join(t.TempDir(), "submitted.txt"))})
	stored, err := store.Open(db)
	storetest.Check(t, err)
	const ping = `{"jsonrpc":"2.0","id":1,"method":"ping"`
	for over := range 2 {
		padded := func(start string, size int) string { return start + strings.Repeat(" ", size+over-len(start)-1) + "}" }
		submission, _, _ := s.ask("POST /submit", padded(`{"domain":"a.test"`, maxSubmissionBody))
		call, _, _ := s.ask("POST /mcp", padded(ping, maxRequestBody), "Content-Type", "application/json", "Accept", "application/json, text/event-stream")
		err := Stdio(t.Context(), strings.NewReader(padded(ping, maxRequestBody)+"\n"), io.Discard, stored, Options{})
		if fits := over == 0; (submission == http.StatusAccepted) != fits || (call == http.StatusOK) != fits || (err == nil) != fits {
			t.Errorf("%d over the limits gave %d, %d and the error %v", over, submission, call, err)
		}
	}
}

func TestLimitsOfPages(t *testing.T) {
	t.Parallel()
	var sites []*storetest.Site
	for i := range maxChoices + 1 {
		domain := fmt.Sprintf("h%03d.many.test", i)
		sites = append(sites, storetest.Publisher(domain, fmt.Sprintf(`{"entries":[{"identifier":"urn:air:%s:x","type":"a/t%03d","url":"/x"}]}`, domain, i)))
	}
	for over := range 2 {
		entry := fmt.Sprintf(`{"data":{},"description":"","displayName":"X","identifier":"urn:air:long%d.test:x","type":"a/t000"}`, over)
		// The limit is on the indented form, which has a line for each of the five members.
		padding := strings.Repeat("x", maxShownJSON+over-len(entry)-5*len("\n   ")-1)
		sites = append(sites, storetest.Publisher(fmt.Sprintf("long%d.test", over), `{"entries":[`+strings.Replace(entry, `""`, `"`+padding+`"`, 1)+`]}`))
	}
	db := filepath.Join(t.TempDir(), "a.db")
	storetest.WriteSites(t, db, results.Run{}, sites...)
	s := serveStore(t, db, Options{})
	s.awaitRun(1)
	for _, c := range []struct {
		path, text string
		times      int
	}{
		{"/entries", `<option value="a/t`, maxChoices}, {"/entries", `.test"></option>`, maxChoices},
		{"/entries/urn:air:long0.test:x", "…</pre>", 0}, {"/entries/urn:air:long1.test:x", "…</pre>", 1},
		{"/domains?name=many", `href="/domains/`, maxSuggestions}, {"/domains?name=lon", `href="/domains/`, 2}, {"/domains?name=lo", `href="/domains/`, 0},
	} {
		if status, page, _ := s.ask("GET "+c.path, ""); status != http.StatusOK || strings.Count(page, c.text) != c.times {
			t.Errorf("%s gave %d, with %s %d times", c.path, status, c.text, strings.Count(page, c.text))
		}
	}
}

func TestLimitsOfADomainsHistory(t *testing.T) {
	t.Parallel()
	stored, err := store.Open(sampleStore(t))
	storetest.Check(t, err)
	run, err := stored.Run(1)
	storetest.Check(t, err)
	record, err := stored.Record(run, 0)
	storetest.Check(t, err)
	for over := range 2 {
		byRows := entrySetReader{server: &server{store: stored}, byRun: map[uint64]entrySet{}}
		for id := range uint64(maxComparedRows - 1 + over) {
			byRows.byRun[run.ID+1+id] = entrySet{}
		}
		byBytes := entrySetReader{server: byRows.server, byRun: map[uint64]entrySet{}, bytes: maxComparedBytes - 1 + over}
		for name, reader := range map[string]entrySetReader{"rows": byRows, "bytes": byBytes} {
			if entries, err := reader.read(runRow{record, run}); err != nil || (entries == nil) != (over == 1) {
				t.Errorf("%d over the limit of %s: %d entries, error %v", over, name, len(entries), err)
			}
		}
	}
}

func TestLimitsOfALookup(t *testing.T) {
	t.Parallel()
	writer, err := store.OpenWriter(filepath.Join(t.TempDir(), "a.db"))
	storetest.Check(t, err)
	defer writer.Close()
	// Each batch has one host of the site.
	draft := writer.Draft()
	for i := range (maxNamesakes + 1) * store.BatchSize {
		name := "other.test"
		if i%store.BatchSize == 0 {
			name = fmt.Sprint("h", i, ".many.test")
		}
		storetest.Check(t, draft.Add(name, 0))
	}
	_, err = draft.Begin(results.Run{})
	storetest.Check(t, err)
	s := start(t.Context(), writer.Store, Options{})
	defer s.close()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	namesakes, err := s.namesakes(ctx, "many")
	storetest.Check(t, err)
	if candidates, err := s.candidates(ctx, "", "many"); err != nil || len(namesakes) != maxNamesakes || len(candidates) != maxCandidates {
		t.Errorf("%d hosts were read, and %d are candidates; error %v", len(namesakes), len(candidates), err)
	}
}
