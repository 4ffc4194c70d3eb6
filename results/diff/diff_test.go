package diff

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
	"github.com/ardprobe/ardprobe/results/report"
	"github.com/ardprobe/ardprobe/results/store"
	"github.com/ardprobe/ardprobe/results/store/storetest"
)

// sides returns one run as it is stored, and as its report reads back.
func sides(t testing.TB, method results.Method, sites ...*storetest.Site) []Side {
	t.Helper()
	path := filepath.Join(t.TempDir(), "test.db")
	run := storetest.WriteSites(t, path, results.Run{Settings: results.Settings{Method: method}}, sites...)
	s, err := store.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	r, err := report.Build(t.Context(), s, run, report.Options{})
	var file bytes.Buffer
	if err != nil || report.WriteJSON(&file, r) != nil {
		t.Fatal(err)
	}
	return []Side{OfRun(s, run), read(t, file.String())}
}

func read(t testing.TB, text string) *File {
	t.Helper()
	r, err := ReadReport("report.json", strings.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func compare(t testing.TB, old, now Side, options Options) (d *Diff, changes string) {
	t.Helper()
	d, err := Compare(t.Context(), old, now, options)
	if err != nil {
		t.Fatal(err)
	}
	var lines []string
	for _, c := range d.Changes {
		line := c.Domain + " " + string(c.Kind)
		if e := c.Entries; e != nil {
			line += fmt.Sprintf(" +%d ~%d -%d", len(e.Added), len(e.Changed), len(e.Removed))
		}
		lines = append(lines, line)
	}
	return d, strings.Join(lines, ", ")
}

func serving(domain string, names ...string) *storetest.Site {
	return storetest.Publisher(domain, storetest.Manifest(domain, names...))
}

func withOldPath(s *storetest.Site, status int, names ...string) *storetest.Site {
	s.Tries[0].AICatalog = s.Answer("https://"+s.Domain+evidence.AICatalogPath, status, storetest.Manifest(s.Domain, names...))
	return s
}

func withLink(s *storetest.Site, status int, name string) *storetest.Site {
	f := s.Answer("https://"+s.Domain+"/"+name, status, storetest.Manifest(s.Domain, name))
	s.Tries[0].Links = append(s.Tries[0].Links, evidence.Pointer{Via: evidence.ViaTag, Fetch: *f})
	return s
}

func TestRunsAndReportsAgree(t *testing.T) {
	plain, failing := storetest.Plain, storetest.Failing
	optedOut := plain("out.test")
	optedOut.Tries[0] = evidence.Try{OptedOut: true}
	var before, after []*storetest.Site
	for _, pair := range [][2]*storetest.Site{
		{serving("same.test", "x"), serving("same.test", "x")},
		{serving("layout.test", "x"), storetest.Publisher("layout.test", strings.ReplaceAll(storetest.Manifest("layout.test", "x"), ",", " , "))},
		{plain("quiet.test"), failing("quiet.test", evidence.Timeout)},
		{plain("new.test"), serving("new.test", "x")},
		{serving("gone.test", "x"), plain("gone.test")},
		{serving("dead.test", "x"), failing("dead.test", evidence.NXDomain)},
		{withOldPath(plain("moved.test"), http.StatusOK, "x"), serving("moved.test", "x")},
		{serving("edit.test", "x", "y"), storetest.Publisher("edit.test", strings.Replace(storetest.Manifest("edit.test", "x", "z"), "find", "seek", 1))},
		{serving("blocked.test", "x"), failing("blocked.test", evidence.Timeout)},
		{withLink(plain("home.test"), http.StatusOK, "x"), withLink(plain("home.test"), http.StatusForbidden, "x")},
		{withOldPath(serving("half.test", "x"), http.StatusOK, "y"), withOldPath(serving("half.test", "x"), http.StatusForbidden)},
		{withOldPath(serving("whole.test", "x"), http.StatusForbidden), withOldPath(serving("whole.test", "x"), http.StatusOK, "y")},
		{failing("back.test", evidence.Timeout), serving("back.test", "x")},
		{serving("out.test", "x"), optedOut},
		{serving("left.test", "x"), serving("joined.test", "x")},
	} {
		before, after = append(before, pair[0]), append(after, pair[1])
	}
	const want = "new.test adopted, dead.test dropped, gone.test dropped, moved.test moved, edit.test entries_changed +1 ~1 -1, " +
		"blocked.test unseen, home.test unseen, half.test partly_unseen, back.test first_seen, out.test opted_out, joined.test joined_list, left.test left_list"
	for _, old := range sides(t, results.Full, before...) {
		for _, now := range sides(t, results.Full, after...) {
			d, got := compare(t, old, now, Options{})
			if got != want || d.New.Serving != 9 || d.New.Unknown != 3 || !strings.Contains(strings.Join(d.Cautions, ""), "lists differ") {
				t.Errorf("%T to %T: %s\n%+v", old, now, got, d)
			}
		}
	}
}

func TestOnePointerOfTwoIsBlocked(t *testing.T) {
	site := func(status int) *storetest.Site {
		return withLink(withLink(storetest.Plain("a.test"), http.StatusOK, "x"), status, "y")
	}
	old := sides(t, results.Full, site(http.StatusOK))[0]
	for status, want := range map[int]string{http.StatusForbidden: "a.test partly_unseen", http.StatusNotFound: "a.test entries_changed +0 ~0 -1"} {
		for _, now := range sides(t, results.Full, site(status)) {
			if _, got := compare(t, old, now, Options{}); got != want {
				t.Errorf("after %d, from a %T: %s", status, now, got)
			}
		}
	}
}

// A pointer beside one that works is unseen exactly when it would be unknown by itself.
func TestSecondPointerIsJudgedAsAFirst(t *testing.T) {
	site := func() *storetest.Site {
		return withLink(withLink(storetest.Plain("a.test"), http.StatusOK, "x"), http.StatusOK, "y")
	}
	old := sides(t, results.Full, site())[0]
	for want, f := range map[string]evidence.Fetch{
		"a.test partly_unseen": {
			Failure: evidence.NXDomain, Hops: []evidence.Hop{{URL: "https://a.test/y", Status: http.StatusFound}, {URL: "https://gone.test/y"}},
		},
		"a.test entries_changed +0 ~0 -1": {Failure: evidence.BadURL, Hops: []evidence.Hop{{URL: "ftp://a.test/y"}}},
	} {
		now := site()
		now.Tries[0].Links[1].Fetch = f
		if _, got := compare(t, old, sides(t, results.Full, now)[0], Options{}); got != want {
			t.Errorf("after %s: %s, want %s", f.Failure, got, want)
		}
	}
}

func TestOtherMethodIsNoChange(t *testing.T) {
	web := func() []*storetest.Site {
		return []*storetest.Site{withLink(storetest.Plain("a.test"), http.StatusOK, "x"), withLink(serving("b.test", "x"), http.StatusOK, "y")}
	}
	for _, old := range sides(t, results.Full, web()...) {
		for _, now := range sides(t, results.WellKnown, web()...) {
			if d, got := compare(t, old, now, Options{}); got != "" || d.Old.Serving != 1 || !strings.Contains(d.Cautions[0], "methods differ") {
				t.Errorf("%s: %+v", got, d)
			}
		}
	}
}

func TestPartialRunDropsNothing(t *testing.T) {
	old := sides(t, results.Full, storetest.Plain("a.test"), serving("b.test", "x"))[0]
	for _, now := range sides(t, results.Full, storetest.Plain("a.test"), &storetest.Site{Observation: evidence.Observation{Domain: "b.test"}}) {
		if _, got := compare(t, old, now, Options{}); got != "b.test undetermined" {
			t.Errorf("%T: %s", now, got)
		}
	}
}

const theirForm = "\ufeff" + `{"date":"2026-09-04","totals":{"domains":3,"serving_any_path":2},"not_serving":["c.test"],
"serving":[{"domain":"A.test","entries":1,"ard_json":true},{"domain":"b.test","entries":5,"ard_json":true}]}`

func TestRepeatOfTheirForm(t *testing.T) {
	published := read(t, theirForm)
	now := sides(t, results.Published, serving("a.test", "x"), serving("b.test", "x"), storetest.Failing("c.test", evidence.Timeout))[0]
	d, got := compare(t, published, now, Options{Repeat: true})
	var text strings.Builder
	if err := d.WriteText(&text); err != nil || got != "b.test entries_changed, c.test unseen" ||
		!strings.Contains(text.String(), "b.test: had 5, now 1\n") || !strings.Contains(text.String(), "c.test: was not serving; now not seen (timeout)\n") {
		t.Errorf("%s\n%s", got, &text)
	}
}

func TestPublishedFigures(t *testing.T) {
	published, err := Published(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	if d, _ := compare(t, published, published, Options{}); !strings.HasPrefix(d.Old.String(), "31 of 50 serve (ard.json 6, ai-catalog.json 31)") {
		t.Errorf("got %s", d.Old)
	}
}

func TestBadReports(t *testing.T) {
	for text, want := range map[string]string{
		"<html>": "invalid character", `{"entries":[]}`: `no "totals"`,
		strings.Replace(theirForm, `"domains":3`, `"domains":4`, 1): "count 4 domains, and it names 3",
		strings.Replace(theirForm, `path":2`, `path":3`, 1):         "3 domains serve, and it names 2",
		strings.Replace(theirForm, "c.test", "a.test", 1):           "a.test twice",
		strings.Replace(theirForm, "c.test", `c\n!`, 1):             "it names",
	} {
		if _, err := ReadReport("r.json", strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", text, err)
		}
	}
}

func FuzzReadReport(f *testing.F) {
	f.Add(theirForm)
	f.Add(`{"probe":"theirs","totals":{"domains":1000,"serving_any_path":7}}`)
	f.Add(`{"totals":{"domains":-1,"serving_any_path":7}}`)
	f.Fuzz(func(t *testing.T, text string) {
		r, err := ReadReport("r.json", strings.NewReader(text))
		var only *TotalsOnly
		switch {
		case err == nil:
			if _, changes := compare(t, r, r, Options{Repeat: true}); changes != "" {
				t.Errorf("differs from itself: %s", changes)
			}
		case !errors.Is(err, ErrNotReport):
			t.Errorf("another error: %v", err)
		case errors.As(err, &only):
			total := only.Rule.Published[0]
			if possible := 0 < total.Serving && total.Serving <= total.Domains; possible != (only.Rule.Check() == nil) || !only.Rule.Unstated() {
				t.Errorf("%+v: %v", only.Rule, only.Rule.Check())
			}
		}
	})
}

func BenchmarkRuns(b *testing.B) {
	const size = 50_000
	path := filepath.Join(b.TempDir(), "test.db")
	night := func(name string) *store.Run {
		return storetest.Write(b, path, results.Run{}, size, func(i int) *storetest.Site {
			if i%100 == 0 {
				return serving(fmt.Sprintf("site%d.test", i), "x", name)
			}
			return storetest.Plain(fmt.Sprintf("site%d.test", i))
		})
	}
	old, now := night("y"), night("z")
	s, err := store.Open(path)
	if err != nil {
		b.Fatal(err)
	}
	for b.Loop() {
		compare(b, OfRun(s, old), OfRun(s, now), Options{})
	}
	b.ReportMetric(float64(size*b.N)/b.Elapsed().Seconds(), "domains/s")
}
