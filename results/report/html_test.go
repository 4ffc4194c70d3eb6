package report

import (
	"encoding/base64"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/ardprobe/ardprobe/internal/browsertest"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
	"github.com/ardprobe/ardprobe/results/store"
	"github.com/ardprobe/ardprobe/results/store/storetest"
)

// madeUp returns the site at a place in a list with some of everything. One in `every` publishes.
func madeUp(i, every int) *site {
	domain := fmt.Sprintf("site%d.%s", i, []string{"test", "example", "test", "invalid", "test", "example", "test"}[i%7])
	s := storetest.Plain(domain)
	manifest := func() string { return storetest.Manifest(domain, fmt.Sprint("tool", i), "search", "docs") }
	switch n := i / every; {
	case i%every == 0 && n%9 == 0:
		s = shopTemplate(domain, fmt.Sprint("Site ", i))
	case i%every == 0 && n%4 == 0:
		s = linking(s, evidence.RelARD, manifest())
	case i%every == 0 && n%3 == 0:
		s = atOldPath(storetest.Publisher(domain, manifest()), manifest())
	case i%every == 0:
		s = atOldPath(s, manifest())
	case i%13 == 0:
		s = homeBlocked(s)
	case i%37 == 0:
		s = storetest.Failing(domain, evidence.Timeout)
	case i%17 == 0:
		s = storetest.Failing(domain, evidence.NXDomain)
	case i%11 == 0:
		s = atOldPath(s, "<html>")
	}
	s.Rank, s.Worker, s.Tries[0].At = uint32(i+1), fmt.Sprint("worker-", i%3), noon+evidence.Time(i/100%30*3600)
	return s
}

func writeMadeUp(t testing.TB, path string, first, size, every int) (*store.Store, *store.Run) {
	t.Helper()
	simulated := record(results.Full)
	simulated.Simulated = true
	run := storetest.Write(t, path, simulated, size, func(i int) *site { return madeUp(first+i, every) })
	s, err := store.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	return s, run
}

func openFile(t testing.TB, r *Report) *browsertest.Page {
	t.Helper()
	return browsertest.Open(t, fileURL(t, r))
}

func downloads(t *testing.T, page *browsertest.Page, selector string) (files [][][]string) {
	t.Helper()
	for _, url := range browsertest.Eval[[]string](page, `[...document.querySelectorAll("`+selector+` a[download$='.csv']")].map(a => a.href)`) {
		_, encoded, _ := strings.Cut(url, ",")
		records, err := csv.NewReader(base64.NewDecoder(base64.StdEncoding, strings.NewReader(encoded))).ReadAll()
		if err != nil {
			t.Fatal(err)
		}
		files = append(files, records)
	}
	return files
}

const firstPublisher = "#directory tbody button"

func TestPage(t *testing.T) {
	path := tempStore(t)
	writeMadeUp(t, path, 200, 2000, 20)
	s, run := writeMadeUp(t, path, 0, 3000, 10)
	r := build(t, s, run, Options{Evidence: true})
	page := openFile(t, r)
	equal(t, "headline", page.Text("h1"), r.Headline)
	contains(t, page.Text(".notice"), "SIMULATED")
	equal(t, "the status chart's data", downloads(t, page, "#status")[0][:2], [][]string{{"What we found", "Sites", "Note"}, {"Publish", "300", "simulated"}})

	equal(t, "rows", page.Text("#matches"), "1 to 50 of 300")
	page.Click("#next")
	equal(t, "rows", page.Text("#matches"), "51 to 100 of 300")
	page.Click(`[data-sort="ranks"]`)
	equal(t, "the first by rank", page.Text(firstPublisher), "site0.test")
	page.Click(`[data-sort="ranks"]`)
	equal(t, "the last by rank", page.Text(firstPublisher), "site2990.example")

	backgrounds := map[string]bool{}
	for _, look := range []struct {
		width  int64
		scheme string
	}{{1280, "light"}, {1280, "dark"}, {800, "light"}, {360, "light"}} {
		page.Emulate(look.width, look.scheme)
		backgrounds[browsertest.Eval[string](page, "getComputedStyle(document.body).backgroundColor")] = true
		if width := browsertest.Eval[int64](page, "document.documentElement.scrollWidth"); width > look.width {
			t.Errorf("the page is %d pixels wide in a window of %d", width, look.width)
		}
		page.Keep(fmt.Sprintf("%s-%d.png", look.scheme, look.width), chromedp.FullScreenshot(100))
	}
	equal(t, "colour schemes", len(backgrounds), 2)
	page.Keep("print.pdf", chromedp.PrintToPDF())

	page.Emulate(1280, "light")
	page.Do(chromedp.SendKeys(chromedp.CSS("#search"), "LINK site284"))
	equal(t, "matches", page.Text("#matches"), "1 to 1 of 1")
	page.Click(firstPublisher)
	contains(t, page.Text("#evidence"), "site2840.example", "https://site2840.example/catalog.json", r.Publishers[284].Sources[0].SHA256.String(),
		"urn:air:site2840.example:server:tool2840", "https://site2840.example/robots.txt -> 404 Not Found", "_entries", "._agents.site2840.example")
	page.Keep("evidence.png", chromedp.CaptureScreenshot())
}

const hostile = "=1+1;@x</script><img src=x onerror=\"window.hacked=1\">'\x1b[2J\u202e\xff\n{{.}}"

func hostileReport(t *testing.T) *Report {
	quoted, _ := json.Marshal(hostile)
	text := string(quoted[1 : len(quoted)-1])
	s := storetest.Publisher("evil.test", `{"entries":[{"identifier":"urn:air:`+text+`","type":"`+text+`","version":"`+text+`"}]}`)
	s.Worker = hostile
	try := &s.Tries[0]
	try.ARDJSON.Hops[0].URL, try.ARDJSON.Hops[0].ContentType = "javascript:window.hacked=1//"+hostile, hostile
	try.DNS[0].Queries[0].Records = []string{hostile}
	run := record(results.Full)
	run.List = results.List{Name: hostile, Selection: hostile, Sources: []results.ListSource{{Name: hostile}}}
	run.Version, run.Resolvers, run.Settings.UserAgent = hostile, []string{hostile}, hostile
	st, stored := stored(t, tempStore(t), run, s)
	r := build(t, st, stored, Options{Evidence: true})
	r.Publishers[0].Domain, r.Publishers[0].Owner, r.TLDs[0].Name = hostile, hostile, hostile
	r.Quality.Findings, r.Siblings = []Finding{{Code: hostile}}, []Sibling{{Kind: hostile}}
	r.Templates = []Template{{Examples: []string{hostile}}}
	return r
}

func TestHostileTextStaysText(t *testing.T) {
	r := hostileReport(t)
	for _, write := range []func(io.Writer, *Report) error{WriteText, WriteSummary} {
		if text := written(t, write, r); strings.ContainsAny(text, "\x1b\u202e") || strings.Contains(text, "\n{{") {
			t.Errorf("the text acts on a terminal: %q", text)
		}
	}
	if !json.Valid([]byte(written(t, WriteJSON, r))) {
		t.Error("the JSON is not valid")
	}

	html := written(t, WriteHTML, r)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Security-Policy", ContentSecurityPolicy())
		_, _ = io.WriteString(w, html)
	}))
	defer server.Close()
	page := browsertest.Open(t, server.URL)
	page.Click(firstPublisher)
	contains(t, page.Text("#evidence"), `urn:air:=1+1;@x</script><img src=x onerror="window.hacked=1">`)
	for _, harm := range []string{
		`"hacked" in window`, `!!document.querySelector("img, a[href^=javascript]")`, `/[\u202e\u001b]/.test(document.body.innerText)`,
	} {
		equal(t, harm, browsertest.Eval[bool](page, harm), false)
	}
	pictures := browsertest.Eval[[]string](page, `[...document.querySelectorAll("[download$='.svg']")].map(a => {
		const svg = new DOMParser().parseFromString(atob(a.href.split(",")[1]), "image/svg+xml");
		return String(svg.querySelector("parsererror, img, script")) })`)
	equal(t, "faults in the SVG files", slices.Compact(pictures), []string{"null"})
	for _, records := range downloads(t, page, "main") {
		for _, record := range records {
			if cell := record[0]; strings.HasPrefix(cell, "=") || strings.Contains(cell, ";@") {
				t.Errorf("a spreadsheet would run %q", cell)
			}
		}
	}
}

func TestPageOfAnEmptyRun(t *testing.T) {
	html := written(t, WriteHTML, ofRows(t, 5))
	contains(t, html, "has been probed yet", "PARTIAL", "No publisher was found.")
	if strings.Contains(html, "NaN") {
		t.Error("the page holds NaN")
	}
}
