package serve

import (
	"fmt"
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

func TestPagesInABrowser(t *testing.T) {
	t.Parallel()
	s := serveStore(t, sampleStore(t), Options{})
	p := browsertest.Open(t, s.url)
	want := func(selector string, parts ...string) {
		t.Helper()
		text := p.Text(selector)
		for _, part := range parts {
			if !strings.Contains(text, part) {
				t.Errorf("%s lacks %q:\n%s", selector, part, text)
			}
		}
	}
	submit := func(field, text string) {
		t.Helper()
		p.Do(chromedp.WaitVisible(chromedp.CSS(field)))
		browsertest.Eval[string](p, fmt.Sprintf("document.querySelector(%q).value = %q", field, text))
		p.Click("form:has(" + field + ") button")
	}
	look := func(name string) {
		t.Helper()
		for _, view := range []struct {
			width  int64
			scheme string
		}{{375, "dark"}, {1280, "light"}} {
			p.Emulate(view.width, view.scheme)
			if !browsertest.Eval[bool](p, `document.documentElement.scrollWidth <= innerWidth && !document.images.length`) {
				t.Errorf("%s overflows at %d pixels, or took a site's text for markup", name, view.width)
			}
			p.Keep(name+"-"+view.scheme+".png", chromedp.FullScreenshot(100))
		}
	}

	stop := keepUnderWay(t, s.db)
	want(".under-way", "Run 2 is under way", "0/1")
	look("overview")
	stop()

	submit("#q", "take a payment")
	want(".hits", hostile, "Takes payments.")
	look("entries")
	p.Click(".hits a")
	want("#manifests", hostile, "Sky watch", "to speak for")
	want("#evidence", "https://shop.test/robots.txt", "404 Not Found", "_entries", "._agents.shop.test")
	look("domain")

	p.Click(`nav a[href="/report#publishers"]`)
	p.Click("#directory tbody button")
	p.Click("a#history")
	want("#verdict", "serving", "in run 1")

	p.Click(`nav a[href="/"]`)
	submit("#name", "https://Down.test/page")
	want("#routes", "timeout")

	p.Click(`nav a[href="/validate"]`)
	submit("#document", "\n"+`{"entries":[{"identifier":"</textarea>`+hostile+`"}]}`)
	want("#result", "Not valid", "name-missing", "line 2")
	look("validator")
	submit("#document", storetest.Manifest("a.test", "x"))
	want("#result:has(dd:nth-of-type(2) .is-pass) h2", "Valid")
}

// keepUnderWay begins a run, and writes its record as a coordinator does.
func keepUnderWay(t *testing.T, db string) (stop func()) {
	run := storetest.WriteSites(t, db, results.Run{List: results.List{Name: "second"}}, &storetest.Site{Observation: evidence.Observation{Domain: "later.test"}})
	writer, err := store.OpenWriter(db)
	if err != nil {
		t.Fatal(err)
	}
	journal, err := writer.Journal(run)
	if err != nil {
		t.Fatal(err)
	}
	run.Live = &store.Live{Rate: 1, Workers: []string{"local"}}
	stopping, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		defer writer.Close()
		for journal.Commit() == nil {
			select {
			case <-time.After(time.Second):
			case <-stopping:
				return
			case <-t.Context().Done():
				return
			}
		}
	}()
	return func() { close(stopping); <-stopped }
}
