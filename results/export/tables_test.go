package export

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/ardprobe/ardprobe/domains"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
	"github.com/ardprobe/ardprobe/results/report"
	"github.com/ardprobe/ardprobe/results/store"
	"github.com/ardprobe/ardprobe/results/store/storetest"
)

func TestTablesRecountTheReport(t *testing.T) {
	own := storetest.Manifest("own.test", "a", "b")
	both, partly := storetest.Publisher("own.test", own), storetest.Publisher("partly.test", `{"entries":[{"identifier":"urn:air:partly.test:a:b","url":"=1+1","displayName":"@Café; =2"}]}`)
	both.Tries[0].AICatalog = both.Answer("https://own.test"+evidence.AICatalogPath, 200, own)
	both.Tries[0].Home.Hops = append([]evidence.Hop{{URL: "https://own.test/", Status: 301}}, both.Tries[0].Home.Hops...)
	partly.Tries[0].Home = partly.Answer("https://partly.test/", 403, "")
	path := filepath.Join(t.TempDir(), "test.db")
	run := storetest.WriteSites(t, path, results.Run{}, both, partly, storetest.Publisher("copy.test", own),
		storetest.Plain("plain.test"), storetest.Failing("slow.test", evidence.Timeout))
	s, err := store.Open(path)
	storetest.Check(t, err)
	r, err := report.Build(t.Context(), s, run, report.Options{})
	storetest.Check(t, err)

	// count tallies some columns of a table, and checks that the formats agree.
	count := func(table Table, names ...string) map[string]int {
		files := map[Format]*bytes.Buffer{CSV: {}, JSONL: {}, Parquet: {}}
		for format, file := range files {
			_, err := Rows(t.Context(), file, s, run, Options{Table: table, Format: format})
			storetest.Check(t, err)
		}
		records, err := csv.NewReader(files[CSV]).ReadAll()
		storetest.Check(t, err)
		columnar, err := parquet.OpenFile(bytes.NewReader(files[Parquet].Bytes()), int64(files[Parquet].Len()))
		storetest.Check(t, err)
		if int(columnar.NumRows()) != len(records)-1 || len(columnar.Schema().Fields()) != len(records[0]) {
			t.Errorf("%s: Parquet and CSV differ in size", table)
		}
		tally, lines := map[string]int{}, json.NewDecoder(files[JSONL])
		for _, record := range records[1:] {
			var line map[string]json.RawMessage
			storetest.Check(t, lines.Decode(&line))
			var values []string
			for _, name := range names {
				value := record[slices.Index(records[0], name)]
				if inJSON := strings.Trim(string(line[name]), `"`); inJSON != value && !strings.ContainsAny(inJSON, "=") {
					t.Errorf("%s: %s is %q in CSV and %q in JSON", table, name, value, inJSON)
				}
				values = append(values, value)
			}
			tally[strings.Join(values, " ")]++
		}
		return tally
	}
	rows, share := count(TableRows, "seen_in_full", "status"), r.AllRoutes.Adoption
	documents, entries, requests := count(TableDocuments, "sha256"), count(TableEntries, "key"), count(TableRequests, "domain", "purpose", "http_status", "failure", "final")
	for what, c := range map[string][3]int{
		"publishers seen in full": {rows["true serving"], share.Count, 2},
		"sites seen in full":      {rows["true serving"] + rows["true not_serving"], share.Of, 3},
		"owners":                  {len(count(TableRows, "owner")) - 1, r.Units.Independent, 2},
		"copies":                  {count(TableRows, "origin")["copy"], r.Units.Copying, 1},
		"documents":               {len(documents), r.Units.Documents, 2},
		"entries":                 {len(entries), r.Units.Entries, 3},
		"entries of own.test":     {count(TableEntries, "domain")["own.test"], r.Publishers[0].Entries, 2},
		"repeated documents":      {count(TableDocuments, "repeated")["true"], 1, 1},
		"redirects":               {requests["own.test home 301  false"], 1, 1},
		"timeouts":                {requests["slow.test well_known  timeout true"], 2, 2},
		"defused formulas":        {count(TableEntries, "url", "display_name")["%3D1+1 '@Café;' =2"], 1, 1},
	} {
		if c[0] != c[2] || c[1] != c[2] {
			t.Errorf("%s: the table gives %d and the report %d, want %d", what, c[0], c[1], c[2])
		}
	}
}

func TestRowsWithNoPublisherAreStillAList(t *testing.T) {
	file := exported(t, results.Run{}, 9, Options{Format: CSV, Statuses: []results.Status{results.StatusNotServing}})
	summary, err := domains.Read(t.Context(), []domains.Source{domains.Stream("rows", bytes.NewReader(file))}, domains.Options{}, func(domains.Entry) error { return nil })
	if err != nil || summary.Accepted != 7 {
		t.Errorf("%d names: %v", summary.Accepted, err)
	}
}

func namesOf[T any](columns []column[T]) (names []string) {
	for _, column := range columns {
		names = append(names, column.name)
	}
	return names
}

func TestGuessesNameTheirListedDomain(t *testing.T) {
	path := filepath.Join(t.TempDir(), "test.db")
	run := storetest.WriteSites(t, path, results.Run{List: results.List{Selection: "--subdomains api"}},
		storetest.Plain("www.a.test"), storetest.Publisher("api.a.test", storetest.Manifest("a.test", "x")), storetest.Publisher("b.test", storetest.Manifest("b.test", "x")))
	s, err := store.Open(path)
	storetest.Check(t, err)
	var out strings.Builder
	_, err = Rows(t.Context(), &out, s, run, Options{Statuses: []results.Status{results.StatusServing}})
	if got := out.String(); err != nil || strings.Count(got, "guessed_for") != 1 || !strings.Contains(got, `"guessed_for":"www.a.test"`) {
		t.Errorf("got %s, %v", got, err)
	}
}
