package export

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"
	"pgregory.net/rapid"

	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
	"github.com/ardprobe/ardprobe/results/store"
	"github.com/ardprobe/ardprobe/results/store/storetest"
)

func mixed(i int) *storetest.Site {
	domain := fmt.Sprintf("site%d.test", i)
	site := storetest.Plain(domain)
	switch {
	case i%100 == 0:
		site = storetest.Publisher(domain, storetest.Manifest(domain, "a", "b"))
	case i%10 == 1:
		site = storetest.Failing(domain, evidence.Timeout)
	}
	site.Rank, site.Tries[0].At = uint32(i), 1798884000
	return site
}

func stored(tb testing.TB, record results.Run, size int) (*store.Store, *store.Run) {
	path := filepath.Join(tb.TempDir(), "test.db")
	run := storetest.Write(tb, path, record, size, mixed)
	s, err := store.Open(path)
	if err != nil {
		tb.Fatal(err)
	}
	return s, run
}

func exported(t *testing.T, record results.Run, size int, options Options) []byte {
	s, run := stored(t, record, size)
	var out bytes.Buffer
	if _, err := Rows(t.Context(), &out, s, run, options); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func TestJSONLines(t *testing.T) {
	lines := strings.Split(string(exported(t, results.Run{Simulated: true}, 3, Options{})), "\n")
	want := `{"domain":"site2.test","rank":2,"status":"not_serving","entries":0,"probed_at":"2027-01-02T10:00:00Z","routes":{` +
		`"ard_json":{"outcome":"absent","reason":"http_404"},"ai_catalog_json":{"outcome":"absent","reason":"http_404"},` +
		`"link":{"outcome":"absent","reason":"no_tag"},"json_ld":{"outcome":"absent","reason":"no_block"},` +
		`"agentmap":{"outcome":"absent","reason":"http_404"},"dns":{"outcome":"absent","reason":"no_record"},` +
		`"dns_sd":{"outcome":"absent","reason":"no_record"}},"worker":"worker","simulated":true,"seen_in_full":true,` +
		`"listed_ard_json":"absent","listed_ai_catalog_json":"absent","any_200":"absent","published_2026_09_04":"absent"}`
	if len(lines) != 4 || lines[2] != want {
		t.Fatalf("got %q", lines)
	}
	var row struct {
		Routes map[evidence.Route]struct {
			Outcome results.Outcome
			Entries int
			SHA256  evidence.Digest
		}
		Sources []results.Source
	}
	if err := json.Unmarshal([]byte(lines[0]), &row); err != nil {
		t.Fatal(err)
	}
	if got := row.Routes[evidence.ARDJSON]; got.Outcome != results.Found || got.Entries != 2 || got.SHA256 != row.Sources[0].SHA256 {
		t.Errorf("got %s", lines[0])
	}
}

func TestCSVOfSomeStatuses(t *testing.T) {
	options := Options{Format: CSV, Statuses: []results.Status{results.StatusServing, results.StatusUnknown}}
	table, err := csv.NewReader(bytes.NewReader(exported(t, results.Run{}, 10, options))).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, fields := range table {
		got = append(got, strings.Join(fields[:10], ","))
	}
	want := []string{
		"domain,rank,status,reason,entries,probed_at,ard_json_outcome,ard_json_reason,ard_json_url,ard_json_entries",
		"site0.test,,serving,,2,2027-01-02T10:00:00Z,found,,https://site0.test/.well-known/ard.json,2",
		"site1.test,1,unknown,timeout,0,2027-01-02T10:00:00Z,unknown,timeout,,",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestParquet(t *testing.T) {
	type row struct {
		Domain   string    `parquet:"domain,optional"`
		Rank     *int64    `parquet:"rank"`
		Status   string    `parquet:"status,optional"`
		ProbedAt time.Time `parquet:"probed_at,optional,timestamp(millisecond)"`
	}
	for _, size := range []int{1, handOver, 2*handOver + 7} {
		file := exported(t, results.Run{}, size, Options{Format: Parquet})
		rows, err := parquet.Read[row](bytes.NewReader(file), int64(len(file)))
		if err != nil || len(rows) != size {
			t.Fatalf("%d of %d rows: %v", len(rows), size, err)
		}
		for i, r := range rows {
			if r.Domain != mixed(i).Domain || (r.Rank == nil) != (i == 0) || (r.Status == "serving") != (i%100 == 0) || r.ProbedAt.Unix() != 1798884000 {
				t.Fatalf("row %d is %+v", i, r)
			}
		}
	}
}

func TestForeignTextStaysText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		hostile := strings.Join(rapid.SliceOf(rapid.SampledFrom([]string{
			"=", "+", "-", "@", ";", ",", `"`, " ", "\t", "\r", "\n", "\x00", "\xff", "a", "é",
		})).Draw(t, "text"), "")
		line, err := AppendJSON(nil, &results.Row{Worker: hostile, Sources: []results.Source{{URL: hostile}}}, new(results.Run))
		if err != nil || !json.Valid(line) || bytes.ContainsAny(line, "\r\n") {
			t.Fatalf("%q: %v", line, err)
		}
		cell := inert(hostile)
		if back, _ := url.PathUnescape(cell); back != hostile || strings.IndexAny(cell, "=+-@") == 0 || strings.ContainsAny(cell, ",;\" \t\r\n\x00é") {
			t.Fatalf("the cell %q", cell)
		}
	})
}

func TestEveryColumnIsDocumented(t *testing.T) {
	page, err := os.ReadFile("../../docs/exports.md")
	if err != nil {
		t.Fatal(err)
	}
	run := &results.Run{KnownRoutes: evidence.RoutesToday}
	for _, column := range slices.Concat(namesOf(columns(run, derivedColumns(run, nil, nil))),
		namesOf(requestColumns(run)), namesOf(documentColumns(run)), namesOf(entryColumns(run))) {
		name := column
		for route := range evidence.RouteCount {
			if rest, ok := strings.CutPrefix(column, route.String()+"_"); ok && !bytes.Contains(page, []byte("`"+column+"`")) {
				name = "ROUTE_" + rest
			}
		}
		if !bytes.Contains(page, []byte("`"+name+"`")) {
			t.Errorf("docs/exports.md lacks the column %s", name)
		}
	}
}

func BenchmarkRows(b *testing.B) {
	const size = 100_000
	s, run := stored(b, results.Run{}, size)
	for _, format := range []Format{JSONL, CSV, Parquet} {
		b.Run(string(format), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if _, err := Rows(b.Context(), bufio.NewWriter(io.Discard), s, run, Options{Format: format}); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(size*b.N)/b.Elapsed().Seconds(), "rows/s")
		})
	}
}
