package report

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
	"github.com/ardprobe/ardprobe/results/store"
	"github.com/ardprobe/ardprobe/results/store/storetest"
)

type site = storetest.Site

var noon = evidence.Time(time.Date(2027, time.January, 2, 12, 0, 0, 0, time.UTC).Unix())

func record(method results.Method) results.Run {
	return results.Run{
		List: results.List{Name: "top.csv"}, Version: "1.0.0", Resolvers: []string{"127.0.0.1:53"},
		Settings: results.Settings{Method: method, Timeout: 12 * time.Second, UserAgent: "ardprobe/1.0.0"},
	}
}

// stored writes the sites as the next run of the store at path.
func stored(t testing.TB, path string, run results.Run, sites ...*site) (*store.Store, *store.Run) {
	t.Helper()
	for _, s := range sites {
		if len(s.Tries) > 0 && s.Tries[0].At > 0 {
			s.Tries[0].At = noon
		}
	}
	written := storetest.WriteSites(t, path, run, sites...)
	s, err := store.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	return s, written
}

func tempStore(t testing.TB) string { return filepath.Join(t.TempDir(), "ardprobe.db") }

func build(t testing.TB, s *store.Store, run *store.Run, options Options) *Report {
	t.Helper()
	r, err := Build(t.Context(), s, run, options)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func reportOn(t testing.TB, run results.Run, sites ...*site) *Report {
	t.Helper()
	s, written := stored(t, tempStore(t), run, sites...)
	return build(t, s, written, Options{})
}

func written(t testing.TB, write func(io.Writer, *Report) error, r *Report) string {
	t.Helper()
	var out bytes.Buffer
	if err := write(&out, r); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s = %+v, want %+v", what, got, want)
	}
}

func contains(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(strings.Join(strings.Fields(text), " "), want) {
			t.Errorf("%q is missing from:\n%.6000s", want, text)
		}
	}
}

func publisher(domain string, names ...string) *site {
	return storetest.Publisher(domain, storetest.Manifest(domain, names...))
}

func atOldPath(s *site, body string) *site {
	s.Tries[0].AICatalog = s.Answer("https://"+s.Domain+evidence.AICatalogPath, 200, body)
	return s
}

func linking(s *site, relation, body string) *site {
	target := s.Answer("https://"+s.Domain+"/catalog.json", 200, body)
	s.Tries[0].Links = append(s.Tries[0].Links, evidence.Pointer{Via: evidence.ViaTag, Relation: relation, Text: "/catalog.json", Fetch: *target})
	return s
}

func homeBlocked(s *site) *site {
	s.Tries[0].Home = s.Answer("https://"+s.Domain+"/", 403, "")
	return s
}

func redirecting(domain, target, body string) *site {
	s := storetest.Plain(domain)
	f := s.Answer("https://"+target+evidence.ARDPath, 200, body)
	f.Hops = slices.Insert(f.Hops, 0, evidence.Hop{URL: "https://" + domain + evidence.ARDPath, Status: 301})
	s.Tries[0].ARDJSON = f
	return s
}

// mixed has a domain of each kind that the figures must keep apart.
func mixed() []*site {
	optedOut := storetest.Plain("private.test")
	optedOut.Tries[0] = evidence.Try{At: noon, OptedOut: true}
	both := atOldPath(publisher("both.test", "a", "b"), storetest.Manifest("both.test", "b", "c"))
	return []*site{
		publisher("new.test", "one"),
		atOldPath(storetest.Plain("old.test"), storetest.Manifest("old.test", "two")),
		linking(both, evidence.RelARD, storetest.Manifest("both.test", "d")),
		linking(storetest.Plain("link.example"), evidence.RelAICatalog, storetest.Manifest("link.example", "e", "f")),
		homeBlocked(publisher("guarded.test", "g")),
		homeBlocked(storetest.Plain("walled.test")),
		storetest.Plain("plain.test"),
		atOldPath(storetest.Plain("soft404.test"), "<html>"),
		atOldPath(storetest.Plain("blog.test"), `{"entries":[{"title":"post"}]}`),
		storetest.Failing("slow.test", evidence.Timeout),
		storetest.Failing("gone.test", evidence.NXDomain),
		optedOut,
	}
}

func TestPublishedKeysSpeakOfThePathsOnly(t *testing.T) {
	r := reportOn(t, record(results.Full), mixed()...)
	equal(t, "totals", r.Totals, Totals{Domains: 12, ServingAnyPath: 4, ServingARDJSON: 3, ServingAICatalogJSON: 2})
	equal(t, "serving", r.Serving, []Serving{
		{"both.test", 3, true, true}, {"new.test", 1, true, false}, {"old.test", 1, false, true}, {"guarded.test", 1, true, false},
	})
	equal(t, "not serving", r.NotServing, []string{"link.example", "walled.test", "plain.test", "soft404.test", "blog.test"})
	equal(t, "the rest", [][]string{r.Unknown, r.NoSite, r.OptedOut}, [][]string{{"slow.test"}, {"gone.test"}, {"private.test"}})
	contains(t, written(t, WriteJSON, r), `{ "domain": "both.test", "entries": 3, "ard_json": true, "ai_catalog_json": true }`)
}

func TestSharesLeaveOutWhatWasNotFullySeen(t *testing.T) {
	r := reportOn(t, record(results.Full), mixed()...)
	equal(t, "headline", r.Headline,
		"At least 5 of 12 sites on the list “top.csv” published an ARD manifest when probed on 2 January 2027; 2 could not be seen, 1 had no website, and 1 had opted out.")
	equal(t, "all routes", r.AllRoutes, AllRoutes{
		Statuses: Statuses{Serving: 5, NotServing: 3, Unknown: 2, NoSite: 1, OptedOut: 1},
		Adoption: newShare(4, 7), Unknown: []string{"walled.test", "slow.test"},
	})
	equal(t, "reasons", r.Unseen.ByReason, []Named{{"timeout", newShare(1, 12)}, {"http_403", newShare(1, 12)}})
	equal(t, "ard.json", r.Routes[evidence.ARDJSON].Share, newShare(3, 9))
	equal(t, "link", r.Routes[evidence.Link].Share, newShare(2, 7))
	equal(t, "dns", r.Routes[evidence.DNS].Share, newShare(0, 11))
	equal(t, "paths", r.Paths, Split{newShare(2, 4), newShare(1, 4), newShare(1, 4)})
	equal(t, "relations", *r.Relations, Split{newShare(1, 2), newShare(0, 2), newShare(1, 2)})
	equal(t, "overlap", r.Overlap[3], Overlap{[]evidence.Route{evidence.ARDJSON, evidence.AICatalogJSON, evidence.Link}, newShare(1, 4)})
	equal(t, "TLDs", r.TLDs, []Group{{"test", 11, 4, 2, newShare(3, 6)}, {"example", 1, 1, 0, newShare(1, 1)}})
	equal(t, "unknown routes", r.Publishers[4].UnknownRoutes, []evidence.Route{evidence.Link, evidence.JSONLD})
	for i, want := range []RuleCount{{6, newShare(6, 9)}, {5, newShare(5, 9)}, {3, newShare(3, 9)}, {4, newShare(4, 9)}, {5, newShare(4, 7)}} {
		equal(t, r.Rules[i].Name, *r.Rules[i].Count, want)
	}
}

func TestRecount(t *testing.T) {
	s, run := stored(t, tempStore(t), record(results.Full), mixed()...)
	equal(t, "a recount under the run's own method", build(t, s, run, Options{Method: new(results.Full)}), build(t, s, run, Options{}))

	r := build(t, s, run, Options{Method: new(results.Published)})
	equal(t, "serving", r.Totals.ServingAnyPath, 5)
	equal(t, "all routes", r.AllRoutes.Statuses, r.WellKnown)
	for _, rule := range r.Rules[3:5] {
		if rule.Count != nil || rule.Lacks == "" {
			t.Errorf("%s has a number without the evidence for it", rule.Name)
		}
	}
	contains(t, r.Method, "Our own User-Agent was sent", "obeying robots.txt", "recount")
	contains(t, written(t, WriteText, r), "RECOUNT", "DNS record: not measured")

	s, run = stored(t, tempStore(t), record(results.WellKnown), mixed()...)
	_, err := Build(t.Context(), s, run, Options{Method: new(results.Full)})
	contains(t, fmt.Sprint(err), "used the method well-known", "too little for a recount as full")
}

func TestPartialAndSimulatedAreSaidInEveryFormat(t *testing.T) {
	run := record(results.Full)
	run.Simulated = true
	waiting := storetest.Plain("later.test")
	waiting.Tries = nil
	r := reportOn(t, run, publisher("a.test", "a"), storetest.Plain("b.test"), waiting)
	contains(t, r.Headline, "Simulated: at least 1 of the 2 sites probed so far, out of 3 on the list")
	contains(t, written(t, WriteJSON, r), `"simulated": true`, `"partial": true`)
	for _, write := range []func(io.Writer, *Report) error{WriteText, WriteSummary} {
		contains(t, written(t, write, r), "SIMULATED", "PARTIAL: run 1 has probed 2 of its 3 domains")
	}
}

func TestAnEmptyDenominatorHasNoNumber(t *testing.T) {
	waiting := storetest.Plain("later.test")
	waiting.Tries = nil
	for _, s := range []*site{waiting, storetest.Failing("slow.test", evidence.Timeout)} {
		r := reportOn(t, record(results.Full), s)
		equal(t, "adoption", r.AllRoutes.Adoption, Share{})
		contains(t, written(t, WriteText, r), "no share to report", "nothing to count")
		contains(t, written(t, WriteJSON, r), `"serving": [], "not_serving": []`, `"adoption": { "count": 0, "of": 0 }`)
	}
}

func TestJSONRoundTripsAndNeedsNoStore(t *testing.T) {
	path := tempStore(t)
	stored(t, path, record(results.Full), mixed()...)
	s, run := stored(t, path, record(results.Full), mixed()...)
	r := build(t, s, run, Options{})
	text := written(t, WriteJSON, r)
	var back Report
	if err := json.Unmarshal([]byte(text), &back); err != nil {
		t.Fatal(err)
	}
	equal(t, "JSON read and written again", written(t, WriteJSON, &back), text)
	equal(t, "text of the JSON", written(t, WriteText, &back), written(t, WriteText, r))

	aggregator := NewAggregator(back.Run, back.CountedAs, s.Bodies)
	for row, err := range s.Scan(t.Context(), run) {
		if err != nil || aggregator.Add(&row.Row, row.Observation) != nil {
			t.Fatal("cannot add a row", err)
		}
	}
	again, err := aggregator.Report()
	if err != nil {
		t.Fatal(err)
	}
	equal(t, "steps", len(back.Trend), 1)
	back.Trend, back.Growth = nil, nil
	equal(t, "recomputed JSON", written(t, WriteJSON, again), written(t, WriteJSON, &back))
}

func TestTrendKeepsBlockingAndChurnApart(t *testing.T) {
	path, plain := tempStore(t), storetest.Plain
	stored(t, path, record(results.WellKnown), plain("keeps.test"), plain("links.test"))
	stored(t, path, record(results.Full),
		publisher("keeps.test", "a"), plain("adopts.test"), publisher("drops.test", "b"), publisher("blocks.test", "c"),
		publisher("leaves.test", "d"), linking(plain("links.test"), evidence.RelARD, storetest.Manifest("links.test", "e")))
	waiting, simulated := plain("later.test"), record(results.Full)
	waiting.Tries, simulated.Simulated = nil, true
	stored(t, path, record(results.Full), plain("keeps.test"), waiting)
	stored(t, path, simulated, plain("keeps.test"))
	s, run := stored(t, path, record(results.Full),
		publisher("joins.test", "f"), plain("also-joins.test"), storetest.Failing("blocks.test", evidence.Timeout), plain("drops.test"),
		publisher("adopts.test", "g"), publisher("keeps.test", "a"), publisher("links.test", "e"))
	stored(t, path, record(results.Full), plain("keeps.test"))

	ref := func(id uint64) RunRef { return RunRef{id, refOf(&run.Run).Date, "top.csv"} }
	trend := build(t, s, run, Options{}).Trend
	for i := range trend {
		trend[i].From.Date, trend[i].To.Date = refOf(&run.Run).Date, refOf(&run.Run).Date
	}
	equal(t, "trend", trend, []Step{
		{From: ref(1), To: ref(2), Method: results.WellKnown, Before: newShare(0, 2), After: newShare(1, 2), Adopted: 1, Joined: 4},
		{From: ref(2), To: ref(5), Before: newShare(3, 4), After: newShare(3, 4), Adopted: 1, Dropped: 1, NotCompared: 1, Joined: 2, Left: 1},
	})
}
