package entries

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/ardprobe/ardprobe/ard"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
	"github.com/ardprobe/ardprobe/results/store"
	"github.com/ardprobe/ardprobe/results/store/storetest"
)

// nights is a store to which a test adds one run a day.
type nights struct {
	testing.TB
	path string
	day  evidence.Time
}

func newNights(tb testing.TB) *nights {
	return &nights{TB: tb, path: filepath.Join(tb.TempDir(), "test.db")}
}

func (n *nights) run(record results.Run, sites ...*storetest.Site) *Listing {
	n.Helper()
	n.day++
	for _, site := range sites {
		site.Tries[0].At = n.day * day
	}
	l, err := n.open(storetest.WriteSites(n, n.path, record, sites...), Options{})
	if err != nil {
		n.Fatal(err)
	}
	return l
}

func (n *nights) open(run *store.Run, options Options) (*Listing, error) {
	s, err := store.Open(n.path)
	if err != nil {
		n.Fatal(err)
	}
	return Open(n.Context(), s, run, options)
}

func collect(t testing.TB, entries iter.Seq2[*Entry, error]) (all []*Entry) {
	t.Helper()
	for e, err := range entries {
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, e)
	}
	return all
}

// describe gives each entry's change, name and mark or reason, and then the reasons for those left out.
func describe(t testing.TB, entries func(leftOut func(Omission) error) iter.Seq2[*Entry, error]) string {
	t.Helper()
	var words, reasons []string
	for _, e := range collect(t, entries(func(o Omission) error { reasons = append(reasons, string(o.Reason)); return nil })) {
		word := string(e.Change) + e.Identifier[strings.LastIndex(e.Identifier, ":"):]
		if e.Missing != nil {
			word += fmt.Sprintf("(%s %d)", e.Missing.Reason, e.Missing.Looks)
		}
		if e.Reason != "" {
			word += "(" + string(e.Reason) + ")"
		}
		words = append(words, word)
	}
	return strings.Join(append(words, reasons...), " ")
}

func (l *Listing) describe(t testing.TB) string {
	return describe(t, func(leftOut func(Omission) error) iter.Seq2[*Entry, error] { return l.Entries(t.Context(), leftOut) })
}

// linking adds a link to the site's home page, which leads through urls to a manifest.
func linking(site *storetest.Site, manifest string, urls ...string) *storetest.Site {
	f := site.Answer(urls[len(urls)-1], http.StatusOK, manifest)
	for _, url := range slices.Backward(urls[:len(urls)-1]) {
		f.Hops = slices.Insert(f.Hops, 0, evidence.Hop{URL: url, Status: http.StatusFound})
	}
	site.Tries[0].Links = append(site.Tries[0].Links, evidence.Pointer{Via: evidence.ViaTag, Relation: evidence.RelARD, Fetch: *f})
	return site
}

func inline(catalog string) string {
	return fmt.Sprintf(`{"entries":[{"identifier":"urn:air:a.test:box","displayName":"x","type":%q,"data":%s}]}`, ard.CatalogType, catalog)
}

func TestWhoMaySpeakForWhom(t *testing.T) {
	of := func(publisher string) string { return storetest.Manifest(publisher, "x") }
	serves, plain := storetest.Publisher, storetest.Plain
	for name, c := range map[string]struct {
		site *storetest.Site
		want string
	}{
		"the publisher":               {serves("a.test", of("A.test")), ":x"},
		"a host under it":             {serves("api.a.test", of("a.test")), ":x"},
		"a place that it points to":   {linking(plain("a.test"), of("a.test"), "https://cdn.test/a.json"), ":x"},
		"a place that www points to":  {linking(plain("www.a.test"), of("a.test"), "https://cdn.test/a.json"), ":x"},
		"its own path, by a stranger": {linking(plain("b.test"), of("a.test"), "https://a.test"+evidence.ARDPath), ":x"},
		"a platform's customer":       {serves("ann.github.io", of("ann.github.io")), ":x"},
		"a stranger":                  {serves("evil.test", of("google.com")), "foreign_publisher"},
		"a lookalike":                 {serves("evila.test", of("a.test")), "foreign_publisher"},
		"the parent of a publisher":   {serves("a.test", of("api.a.test")), "foreign_publisher"},
		"another customer":            {serves("bob.github.io", of("ann.github.io")), "foreign_publisher"},
		"a customer for its platform": {serves("bob.github.io", of("github.io")), "foreign_publisher"},
		"a customer called www":       {serves("www.github.io", of("github.io")), "foreign_publisher"},
		"a bucket for its owner":      {serves("bob.s3.amazonaws.com", of("amazonaws.com")), "foreign_publisher"},
		"a top-level domain":          {serves("a.test", of("test")), "foreign_publisher"},
		"an open redirect":            {linking(plain("evil.test"), of("a.test"), "https://a.test/?to=evil.test", "https://evil.test/m"), "foreign_publisher"},
		"a user's upload":             {linking(plain("evil.test"), of("a.test"), "https://a.test/files/evil/m.json"), "unclaimed_location"},
		"a step without TLS":          {linking(plain("a.test"), of("a.test"), "http://a.test/m", "https://a.test/m"), "plain_http"},
		"no URN":                      {serves("a.test", `[{"identifier":"x","type":"urn:air:"},7]`), "no_publisher not_an_entry"},
		"two identifiers":             {serves("a.test", `{"identifier":"urn:air:a.test:x","Identifier":"urn:air:google.com:x"}`), "ambiguous_identifier"},
		"a nested catalog":            {serves("a.test", inline(of("a.test"))), ":box :x"},
		"a stranger in a nested one":  {serves("a.test", inline(of("google.com"))), "holds_refused_entry foreign_publisher"},
	} {
		t.Run(name, func(t *testing.T) {
			if got := newNights(t).run(results.Run{}, c.site).describe(t); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestThePublishersOwnCopyStands(t *testing.T) {
	manifest := storetest.Manifest("a.test", "x")
	l := newNights(t).run(results.Run{},
		storetest.Publisher("evil.test", manifest), storetest.Publisher("blog.a.test", manifest), storetest.Publisher("a.test", manifest))
	if entries := collect(t, l.Entries(t.Context(), nil)); len(entries) != 1 || entries[0].Domain != "a.test" {
		t.Errorf("got %+v", entries)
	}
	if got := l.describe(t); got != ":x foreign_publisher" {
		t.Errorf("got %q", got)
	}
}

func TestCatalogNestedByURL(t *testing.T) {
	const url = "https://cdn.test/more.json"
	outer := `{"identifier":"urn:air:a.test:box","type":"` + ard.CatalogType + `","url":"` + url + `"}`
	nesting := func(status int) *storetest.Site {
		site := linking(storetest.Publisher("a.test", outer), outer, "https://a.test/copy.json")
		site.Tries[0].Nested = []evidence.Fetch{*site.Answer(url, status, storetest.Manifest("a.test", "x"))}
		return site
	}
	// The path now gives another manifest, and the link to the old one cannot be followed.
	moved := linking(storetest.Publisher("a.test", `{"identifier":"urn:air:a.test:box"}`), "", "https://a.test/copy.json")
	moved.Tries[0].Links[0].Fetch.Failure = evidence.Timeout
	n := newNights(t)
	for _, night := range []struct {
		method results.Method
		site   *storetest.Site
		want   string
	}{
		{results.Full, nesting(http.StatusOK), ":box :x"},
		{results.Full, nesting(http.StatusBadGateway), ":box :x"},
		{results.Published, storetest.Publisher("a.test", outer), ":box :x"},
		{results.Full, moved, ":box :x"},
		{results.Full, nesting(http.StatusNotFound), ":box :x(http_404 1)"},
		{results.Full, storetest.Plain("a.test"), ":box(http_404 1) :x(http_404 2)"},
		{results.Full, nesting(http.StatusOK), ":box :x"},
		{results.Full, storetest.Publisher("a.test", `{"identifier":"urn:air:a.test:box"}`), ":box(no_tag 1) :x(no_tag 1)"},
		{results.Full, linking(storetest.Plain("a.test"), `{"identifier":"urn:air:a.test:box"}`, "https://a.test/copy.json"), ":box"},
	} {
		if got := n.run(results.Run{Settings: results.Settings{Method: night.method}}, night.site).describe(t); got != night.want {
			t.Errorf("day %d: got %q, want %q", n.day, got, night.want)
		}
	}
}

func TestLastSeen(t *testing.T) {
	n := newNights(t)
	n.run(results.Run{}, storetest.Publisher("a.test", storetest.Manifest("a.test", "real")))
	simulated := n.run(results.Run{Simulated: true}, storetest.Publisher("b.test", storetest.Manifest("b.test", "made-up")), storetest.Plain("a.test"))
	if entries := collect(t, simulated.Entries(t.Context(), nil)); len(entries) != 1 || !entries[0].Simulated {
		t.Errorf("the simulated run gives %+v", entries)
	}
	entries := collect(t, n.run(results.Run{}, storetest.Failing("a.test", evidence.Timeout)).Entries(t.Context(), nil))
	if len(entries) != 1 || entries[0].Publisher != "a.test" || entries[0].LastSeen != day {
		t.Errorf("got %+v", entries)
	}
}

func TestRunResumedLaterChangesNoListing(t *testing.T) {
	n := newNights(t)
	early, late := storetest.Publisher("a.test", storetest.Manifest("a.test", "early")), storetest.Publisher("b.test", storetest.Manifest("b.test", "late"))
	early.Tries[0].At -= day
	late.Tries[0].At += day
	storetest.WriteSites(t, n.path, results.Run{}, early, late, &storetest.Site{Observation: evidence.Observation{Domain: "c.test"}})
	if got := n.run(results.Run{}, storetest.Plain("d.test")).describe(t); got != ":early" {
		t.Errorf("got %q", got)
	}
}

func TestRunResumedLaterHasTheLastWord(t *testing.T) {
	n := newNights(t)
	gone := storetest.Plain("a.test")
	gone.Tries[0].At = 5 * day
	resumed := storetest.WriteSites(t, n.path, results.Run{}, gone)
	n.run(results.Run{}, storetest.Publisher("a.test", storetest.Manifest("a.test", "withdrawn")))
	writer, err := store.OpenWriter(n.path)
	if err != nil {
		t.Fatal(err)
	}
	resumed.Updated = resumed.Updated.Add(time.Hour)
	if err := errors.Join(writer.Save(resumed), writer.Close()); err != nil {
		t.Fatal(err)
	}
	if got := n.run(results.Run{}, storetest.Plain("b.test")).describe(t); got != ":withdrawn(http_404 1)" {
		t.Errorf("got %q", got)
	}
}

func TestWhichCopyStands(t *testing.T) {
	const signed = `"url":"/x","trustManifest":{"identity":"did:web:a.test","signature":"e30..x"}`
	for name, c := range map[string]struct{ winner, loser string }{
		"a later version":            {`"url":"/x","version":"1.10.0"`, signed + `,"version":"1.9.0"`},
		"a release":                  {`"url":"/x","version":"2.0.0"`, `"url":"/x","version":"2.0.0-rc.1"`},
		"a version of four numbers":  {`"url":"/x","version":"1.2.3.10"`, `"url":"/x","version":"1.2.3.9"`},
		"a version that is a number": {`"url":"/x","version":10`, `"url":"/x","version":9`},
		"a version updated later":    {`"url":"/x","version":"a","updatedAt":"2027-01-01T00:00:00Z"`, `"url":"/x","version":"b","updatedAt":"2026-01-01T00:00:00Z"`},
		"the signed one":             {signed, `"url":"/x","version":"1","description":"d","tags":[]`},
		"the fuller one":             {`"url":"/x","description":"d"`, `"url":"/x"`},
		"one with an artifact":       {`"url":"/x","version":"1"`, `"version":"2","description":"d"`},
	} {
		t.Run(name, func(t *testing.T) {
			entry := func(members string) string { return `{"identifier":"urn:air:a.test:x",` + members + "}" }
			for _, manifest := range []string{entry(c.winner) + "," + entry(c.loser), entry(c.loser) + "," + entry(c.winner)} {
				l := newNights(t).run(results.Run{}, storetest.Publisher("a.test", "["+manifest+"]"))
				if got := collect(t, l.Entries(t.Context(), nil)); len(got) != 1 || string(got[0].Published) != entry(c.winner) {
					t.Errorf("of %s, %d stand, the first being %s", manifest, len(got), got[0].Published)
				}
			}
		})
	}
}

func TestRegistries(t *testing.T) {
	site := storetest.Plain("a.test")
	search := site.Answer("https://find.a.test/search", http.StatusOK, "")
	search.Body = site.Keep(`{"results":[{"identifier":"urn:air:a.test:x"}]}`, evidence.ClassifySearch)
	site.Tries[0].DNS[3].Pointers = []evidence.Pointer{{Via: "SVCB", Fetch: *search}}
	l := newNights(t).run(results.Run{}, site)
	if got := l.Registries(); len(got) != 1 || got[0].URL != search.URL() || l.describe(t) != "" {
		t.Errorf("got %+v, and the entries %q", got, l.describe(t))
	}
}

func TestUnfinishedRunIsRefused(t *testing.T) {
	n := newNights(t)
	run := storetest.WriteSites(t, n.path, results.Run{}, storetest.Plain("a.test"), &storetest.Site{Observation: evidence.Observation{Domain: "b.test"}})
	if _, err := n.open(run, Options{}); err == nil || !strings.Contains(err.Error(), "1 of its 2") {
		t.Errorf("got %v", err)
	}
}

func TestLine(t *testing.T) {
	const published = `{"identifier":"urn:ai:a.test:x","displayName":"X","mediaType":"application/mcp-server+json","url":"../card.json"}`
	l := newNights(t).run(results.Run{}, storetest.Publisher("a.test", published))
	var out bytes.Buffer
	if err := collect(t, l.Entries(t.Context(), nil))[0].writeJSON(&out); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{
		`"entry":{"displayName":"X","identifier":"urn:air:a.test:x","type":"application/mcp-server-card+json","url":"https://a.test/card.json"}`,
		`"published":` + published, `"domain":"a.test","route":"ard_json","url":"https://a.test/.well-known/ard.json","sha256":"`,
		`"last_seen":"1970-01-02T00:00:00Z"`, `{"code":"urn","severity":"error","pointer":"/identifier"`,
	} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("%s lacks %s", &out, want)
		}
	}
}

func oddEntries() *rapid.Generator[string] {
	name := rapid.SampledFrom([]string{"identifier", "displayName", "type", "mediaType", "url", "data", "tags", "version", "updatedAt", "metadata", "trustManifest", "representativeQueries", "URL", "\xff"})
	value := rapid.SampledFrom([]string{`null`, `1e999`, `""`, `"a/b"`, "\"\xff\\ud800\"", `"%zz"`, `"ftp://a.test"`, `[]`, `["a",1]`, `{"a":{},"a":[]}`, `{"identity":"did:web:b.test"}`, `"urn:air:b.test:x"`})
	return rapid.Custom(func(t *rapid.T) string {
		entry := `{"identifier":"urn:ai:a.test:x","type":"a/b","url":"/x"`
		for range rapid.IntRange(0, 4).Draw(t, "members") {
			entry += ",\n\"" + name.Draw(t, "name") + `":` + value.Draw(t, "value")
		}
		return entry + "}"
	})
}

func TestAnyEntryGivesOneLine(t *testing.T) {
	d := &document{Source: Source{Domain: "a.test", URL: "https://a.test/"}, Provenance: results.Provenance{VouchingHosts: []string{"a.test"}}}
	rapid.Check(t, func(t *rapid.T) {
		c := d.copies([]byte(oddEntries().Draw(t, "entry")))[0]
		e := new(Listing).entry(&c)
		var out bytes.Buffer
		if err := e.writeJSON(&out); err != nil || !json.Valid(out.Bytes()) || bytes.Count(out.Bytes(), []byte("\n")) != 1 || len(e.Normal) == 0 {
			t.Fatalf("%q: %v", &out, err)
		}
		if c.refused == "" && ard.Publisher(e.Fields().Identifier) != "a.test" {
			t.Fatalf("exported %s", e.Normal)
		}
	})
}

func BenchmarkEntries(b *testing.B) {
	const publishers, each = 2000, 10
	n := newNights(b)
	run := storetest.Write(b, n.path, results.Run{}, publishers, func(i int) *storetest.Site {
		domain := fmt.Sprintf("site%d.test", i)
		return storetest.Publisher(domain, storetest.Manifest(domain, strings.Split("abcdefghij", "")...))
	})
	for b.Loop() {
		l, err := n.open(run, Options{})
		if err != nil {
			b.Fatal(err)
		}
		for _, e := range collect(b, l.Entries(b.Context(), nil)) {
			if err := e.writeJSON(io.Discard); err != nil {
				b.Fatal(err)
			}
		}
	}
	b.ReportMetric(float64(publishers*each*b.N)/b.Elapsed().Seconds(), "entries/s")
}
