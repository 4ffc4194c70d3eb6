package serve

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/ardprobe/ardprobe/internal/browsertest"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
	"github.com/ardprobe/ardprobe/results/store"
	"github.com/ardprobe/ardprobe/results/store/storetest"
)

// visitor uses a site's pages in a browser.
type visitor struct {
	*browsertest.Page
	site
}

func visit(s site, path string) visitor { return visitor{browsertest.Open(s.t, s.url+path), s} }

func (v visitor) open(path string) { v.Do(chromedp.Navigate(v.url + path)) }

func (v visitor) sees(selector string, parts ...string) {
	v.t.Helper()
	text := v.Text(selector)
	for _, part := range parts {
		if !strings.Contains(text, part) {
			v.t.Errorf("%s lacks %q:\n%s", selector, part, text)
		}
	}
}

func (v visitor) seesNo(selector string, parts ...string) {
	v.t.Helper()
	text := v.Text(selector)
	for _, part := range parts {
		if strings.Contains(text, part) {
			v.t.Errorf("%s has %q:\n%s", selector, part, text)
		}
	}
}

func (v visitor) holds(expression string) bool { return browsertest.Eval[bool](v.Page, expression) }

// follow clicks, and waits for the next page.
func (v visitor) follow(selector string) {
	v.t.Helper()
	v.holds(`!!(document.body.dataset.left = "yes")`)
	v.Click(selector)
	v.Text("body:not([data-left]) h1")
}

func (v visitor) submit(field, text string) {
	v.t.Helper()
	v.Do(chromedp.WaitVisible(chromedp.CSS(field)))
	browsertest.Eval[string](v.Page, fmt.Sprintf("document.querySelector(%q).value = %q", field, text))
	v.follow("form:has(" + field + ") button")
}

// look checks the layout on a phone and on a desk, and keeps a picture of each.
func (v visitor) look(name string) {
	v.t.Helper()
	for _, view := range []struct {
		width  int64
		scheme string
	}{{375, "dark"}, {1280, "light"}} {
		v.Emulate(view.width, view.scheme)
		if !v.holds(`document.documentElement.scrollWidth <= innerWidth && !document.images.length`) {
			v.t.Errorf("%s overflows at %d pixels, or took a site's text for markup", name, view.width)
		}
		v.Keep(name+"-"+view.scheme+".png", chromedp.FullScreenshot(100))
	}
}

func TestFindingEntriesAndDomainsInABrowser(t *testing.T) {
	t.Parallel()
	list := filepath.Join(t.TempDir(), "submitted.txt")
	v := visit(serveStore(t, sampleStore(t), Options{Submissions: openSubmissions(t, list)}), "/")

	v.submit("#q", "free widget")
	v.sees("#count", "27 entries, page 1 of 2")
	v.submit("#type", "application/mcp-server-card+json")
	v.sees("#count", "26 entries")
	v.submit("#publisher", "https://www.Many.test/")
	v.follow("a[rel=next]")
	v.sees("#count", "25 entries, page 2 of 2")
	v.look("filtered")
	v.open("/entries?type=application/a2a-agent-card+json&page=9")
	v.sees("#count", "1 entry, page 1 of 1")
	v.sees(".hits", hostile, "Takes payments.")

	v.follow(".hits h3 a")
	v.sees("h1", hostile)
	v.sees("#entry", "urn:air:shop.test:pay", "https://shop.test/pay.json")
	v.sees("#source", "https://shop.test/.well-known/ard.json", time.Now().UTC().Format("2006-"))
	v.look("entry")
	v.follow("a#evidence")
	v.sees("#manifests", hostile, "Sky watch", "to speak for")
	v.sees("#evidence", "https://shop.test/robots.txt", "404 Not Found", "_entries", "._agents.shop.test")
	v.look("domain")

	v.submit("#name", "https://www.shop.test/pricing?plan=1")
	v.sees("h1", "shop.test")
	for text, want := range map[string]string{"Shop": "shop.test serving", "sho": "shop.test", "PLAIN": "plain.test not serving", "docs.shop.test/a": "shop.test", "shop.example": "shop.test"} {
		v.submit("#name", text)
		v.sees("#similar", want)
	}
	v.look("lookup")
	v.submit("#name", hostile)
	v.sees("#message", hostile)
	v.submit("#name", "new.test")
	v.follow("#message a")
	v.follow("form button")
	v.sees("#result", "new.test is now on the list")
	v.look("submit")
	if text, _ := os.ReadFile(list); string(text) != "new.test\n" {
		t.Errorf("the list is %q", text)
	}

	v.follow(`nav a[href="/validate"]`)
	v.submit("#document", "\n"+`{"entries":[{"identifier":"</textarea>`+hostile+`"}]}`)
	v.sees("#result", "Not valid", "name-missing", "line 2")
	v.look("validator")
	v.submit("#document", storetest.Manifest("a.test", "x"))
	v.sees("#result:has(dd:nth-of-type(2) .is-pass) h2", "Valid")
}

func TestTheOverviewFollowsTheStoreInABrowser(t *testing.T) {
	t.Parallel()
	db := filepath.Join(t.TempDir(), "a.db")
	storetest.WriteSites(t, db, results.Run{Simulated: true}, storetest.Plain("a.test"))
	storetest.WriteSites(t, db, results.Run{}, storetest.Plain("a.test"))
	v := visit(serveStore(t, db, Options{}), "/")
	v.sees("#banner", "SIMULATED")
	v.holds(`!document.querySelector("#name").focus()`)
	v.Do(chromedp.KeyEvent("\t"), chromedp.KeyEvent("\t"))
	const onLink = `document.activeElement.getAttribute("href") == "/report?run=2"`
	if !v.holds(onLink) {
		t.Fatal("Tab did not reach the link to the report")
	}

	writer, err := store.OpenWriter(db)
	storetest.Check(t, err)
	defer writer.Close()
	draft := writer.Draft()
	storetest.Check(t, draft.Add("later.test", 0))
	run, err := draft.Begin(results.Run{List: results.List{Name: "third"}})
	storetest.Check(t, err)
	v.sees("#run-3", "Running")

	journal, err := writer.Journal(run)
	storetest.Check(t, err)
	shows := func(live *store.Live, selector, text string) {
		run.Live = live
		v.eventually("the page showed "+text, func() bool {
			storetest.Check(t, journal.Commit())
			return v.holds(fmt.Sprintf("!!document.querySelector(%q)?.textContent.includes(%q)", selector, text))
		})
		if !v.holds(onLink) {
			t.Errorf("the focus was lost when the page showed %s", text)
		}
	}
	shows(&store.Live{Rate: 1, Workers: []string{"local"}}, ".under-way", "0/1, 1/s")
	shows(&store.Live{Rate: 7, Workers: []string{"local"}}, ".under-way", "0/1, 7/s")
	v.look("overview")
	shows(nil, "#run-3", "Stopped")

	storetest.Check(t, writer.Prune([]uint64{1}))
	v.eventually("the banner went", func() bool { return v.holds(`!document.querySelector(".notice, #run-1, .under-way")`) })
	if !v.holds(onLink) {
		t.Error("the focus was lost when a run was pruned")
	}
}

func TestADomainsPastInABrowser(t *testing.T) {
	t.Parallel()
	linked := storetest.Plain("linked.test")
	linked.Tries[0].Links = []evidence.Pointer{{
		Via: evidence.ViaTag, Relation: evidence.RelARD, Text: "/m.json",
		Fetch: *linked.Answer("https://linked.test/m.json", http.StatusOK, storetest.Manifest("linked.test", "tool")),
	}}
	db := filepath.Join(t.TempDir(), "a.db")
	storetest.WriteSites(t, db, results.Run{}, storetest.Publisher("a.test", storetest.Manifest("a.test", "kept", "edited", "dropped")), linked)
	storetest.WriteSites(t, db, results.Run{}, storetest.Failing("a.test", evidence.Timeout))
	storetest.WriteSites(t, db, results.Run{},
		storetest.Publisher("a.test", strings.Replace(storetest.Manifest("a.test", "fresh", "edited", "kept"), "find edited", "seek edited", 1)),
		storetest.Publisher("typo.test", "{\"entries\": [\n  {\"identifier\": \"urn:air:typo.test:x\",}\n]}"))
	storetest.WriteSites(t, db, results.Run{Settings: results.Settings{Method: results.WellKnown}}, storetest.Plain("linked.test"))
	v := visit(serveStore(t, db, Options{}), "/report?run=1")

	const publishers = `nav.site a[href$="#publishers"]`
	v.Click(publishers)
	v.Click("#directory tbody button")
	v.follow("a#history")
	v.sees("#verdict", "serving in run 1")
	v.follow(publishers)
	v.sees("#directory", "a.test", "linked.test")

	v.open("/domains/a.test")
	v.sees("#history", "Added: fresh", "Changed: edited (representativeQueries)", "Removed: dropped", "could not be seen")
	v.seesNo("#history", "kept")
	v.seesNo("main", "no_block", "no_tag", "ard_json", "json_ld", "http_404", "SHA-256")
	v.look("history")
	v.follow(`#history a[href="?run=2"]`)
	v.sees("#routes", "not asked, as the request for robots.txt failed")
	v.sees("#evidence", "robots.txt -> no whole answer in time", "ard.json -> not asked")

	v.open("/domains/linked.test")
	v.sees("#verdict", "were not tried in this run", "link", "Run 1 found a manifest")
	v.seesNo("main", "not serving", "Removed")
	v.look("untried")

	v.open("/domains/typo.test")
	v.sees("#malformed", "https://typo.test/.well-known/ard.json", "Line 2, column", "urn:air:typo.test:x", "▶")
	v.look("malformed")
}

func TestDeadAndMissingEntriesInABrowser(t *testing.T) {
	t.Parallel()
	site := storetest.Publisher("a.test", storetest.Manifest("a.test", "tool-a", "tool-b"))
	site.Tries[0].Deep = true
	site.Tries[0].Lookups = []evidence.Lookup{{Fetch: *site.Answer("https://a.test/tool-a.json", http.StatusNotFound, "")}}
	db := filepath.Join(t.TempDir(), "a.db")
	storetest.WriteSites(t, db, results.Run{Settings: results.Settings{Deep: true}}, site)
	vanished := storetest.Plain("a.test")
	vanished.Tries[0].At += 86400
	storetest.WriteSites(t, db, results.Run{}, vanished)
	v := visit(serveStore(t, db, Options{}), "/entries?q=tool")
	v.sees(".hits li:last-child", "tool-a", "its URL is dead", "its manifest is missing")
	v.follow(".hits li:last-child h3 a")
	v.sees("#entry", "dead", "404 Not Found")
	v.sees("#source", "Missing since", "404 Not Found", "in run 1")
	v.look("dead")
	v.follow("a#evidence")
	v.sees("#manifests", "tool-a")
	v.sees("#history", "No longer published by ard.json: 404 Not Found", "Removed: tool-a, tool-b")
}
