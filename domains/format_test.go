package domains

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	"github.com/xuri/excelize/v2"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t testing.TB, w io.Writer, text string) {
	t.Helper()
	_, err := io.WriteString(w, text)
	must(t, err)
}

func gzipped(t testing.TB, text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	write(t, w, text)
	must(t, w.Close())
	return out.String()
}

func zstded(t testing.TB, text string) string {
	var out bytes.Buffer
	w, err := zstd.NewWriter(&out)
	must(t, err)
	write(t, w, text)
	must(t, w.Close())
	return out.String()
}

func zipped(t testing.TB, namesAndTexts ...string) string {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for i := 0; i < len(namesAndTexts); i += 2 {
		w, err := archive.Create(namesAndTexts[i])
		must(t, err)
		write(t, w, namesAndTexts[i+1])
	}
	must(t, archive.Close())
	return out.String()
}

// workbook makes the sheets "A", "B" and so on. Lines are rows, and commas part cells.
func workbook(t testing.TB, sheets ...string) string {
	book := excelize.NewFile()
	for i, text := range sheets {
		sheet := string(rune('A' + i))
		_, err := book.NewSheet(sheet)
		must(t, err)
		for y, line := range strings.Split(text, "\n") {
			for x, value := range strings.Split(line, ",") {
				cell, err := excelize.CoordinatesToCellName(x+1, y+1)
				must(t, err)
				must(t, book.SetCellDefault(sheet, cell, value))
			}
		}
	}
	out, err := book.WriteToBuffer()
	must(t, err)
	return out.String()
}

func TestWrappers(t *testing.T) {
	const list = "1,a.test\n2,b.test\n"
	for format, data := range map[string]string{
		"gzip, comma":           gzipped(t, list[:9]) + gzipped(t, list[9:]),
		"zstd, comma":           zstded(t, list),
		"zip, d/top.csv: comma": zipped(t, "d/", "", "README.md", "c.test", "d/top.csv", list, "__MACOSX/d/._top.csv", "\x00"),
		"zip, 1.gz: gzip":       zipped(t, "1.gz", gzipped(t, list[:9]), "2.csv", list[9:]),
		`xlsx, sheet "A"`:       workbook(t, list),
		"zip, b.xlsx: xlsx":     zipped(t, "b.xlsx", workbook(t, list)),
	} {
		t.Run(format, func(t *testing.T) {
			summary := wantEntries(t, "a.test#1 b.test#2", Options{}, data)
			if len(summary.Sources) != 1 || !strings.HasPrefix(summary.Sources[0].Format, format) {
				t.Errorf("sources: %v", summary.Sources)
			}
		})
	}
}

func TestDamagedWrappersAreErrors(t *testing.T) {
	list := numbered("site%d.test", 40_000)
	for _, data := range []string{gzipped(t, list), zstded(t, list), zipped(t, "a.txt", list)} {
		wantError(t, "cut short", Options{}, data[:len(data)-30])
	}
	wantError(t, "notes.txt: no usable domain name", Options{}, zipped(t, "a.txt", "a.test", "notes.txt", "hello"))
	wantError(t, "not xlsx", Options{}, zipped(t, "mimetype", "application/vnd.oasis.opendocument.spreadsheet"))
}

func TestWorkbooks(t *testing.T) {
	summary := wantEntries(t, "a.test#7", Options{}, workbook(t, "Notes", "Title\n\n,Rank,Site\n,7,a.test\n\n,8,none"))
	if len(summary.FirstSkips) != 2 || summary.FirstSkips[1].Line != 6 {
		t.Errorf("skips: %v", summary.FirstSkips)
	}
	two := workbook(t, "a.test", "old,new\nb.test,c.test")
	wantError(t, `the sheets ["A" "B"]`, Options{}, two)
	wantEntries(t, "a.test", Options{Column: "A!"}, two)
	wantEntries(t, "c.test", Options{Column: "b!new"}, two)
}

const zoneFile = `; a comment
$ORIGIN CO.TEST.
@ IN SOA ns.nic.test. admin.nic.test. (
    1 2 3 4 5 )
  NS ns.nic.test.
A NS NS1.A
  NS ns.host.test.
NS1.A A 192.0.2.1
b.co.test. 3600 in ns ns.host.test.
`

func TestZones(t *testing.T) {
	summary := wantEntries(t, "a.co.test b.co.test", Options{}, zoneFile)
	if summary.Duplicate != 1 || summary.Skipped != 3 || summary.FirstSkips[2].Line != 8 {
		t.Errorf("%+v", summary)
	}
	wantEntries(t, "a.test", Options{}, "a.test.\t60\tIN\tNS\tns.host.test.")
	wantError(t, "no delegation", Options{}, "ns.a.test. 60 IN A 192.0.2.1\n")
	wantError(t, "$ORIGIN", Options{}, "a\tNS\tns.host.test.\n")
	wantError(t, "line: 10", Options{}, zoneFile+"c NOSUCHTYPE x\n")
	wantError(t, "$INCLUDE", Options{}, zoneFile+"$INCLUDE other.zone\n")
}

const reportFile = `{
 "totals": {"domains": 5}, "serving": [{"domain": "a.test", "entries": 2}],
 "not_serving": ["b.test"], "unknown": ["c.test"], "no_site": ["d.test"], "opted_out": ["e.test"]
}`

func TestJSON(t *testing.T) {
	const all = "a.test b.test c.test d.test e.test"
	wantEntries(t, all, Options{}, reportFile)
	wantEntries(t, all, Options{}, strings.ReplaceAll(reportFile, "\n", ""))
	wantError(t, "ardprobe export", Options{}, strings.Replace(reportFile, "5", "200000", 1))
	wantError(t, "other text above it", Options{}, "```json\n"+reportFile)
	wantError(t, "not a report", Options{}, reportFile[:40])
	wantError(t, "not a report", Options{}, "{\n\"entries\": []}")

	summary := wantEntries(t, "a.test#3 b.test", Options{}, `{"domain":"a.test","rank":3,"routes":{}}`+"\n\n{oops\n"+`{"Domain":"b.test"}`)
	if summary.Skipped != 1 || summary.FirstSkips[0].Line != 3 {
		t.Errorf("%+v", summary)
	}
	wantEntries(t, "a.test", Options{Column: "host"}, `{"host":"a.test"}`)
	wantError(t, `no text in a member "domain"`, Options{}, `{"host":"a.test"}`)
	wantEntries(t, "a.test b.test#2", Options{}, `[ "a.test", {"domain": "b.test", "rank": "2"} ]`)
	for _, broken := range []string{`["a.test"`, `["a.test",]`, `["a.test" "b.test"]`, `["a.test"]["b.test"]`} {
		wantError(t, "not a report, an array", Options{}, broken)
	}
}

func TestJSONMembersWithSeveralNames(t *testing.T) {
	const all = "a.test www.a.test b.test"
	for _, list := range []string{
		`[{"id":1,"common_name":"a.test","name_value":"*.a.test\na.test\r\nwww.a.test\n"},{"name_value":"b.test\nme@b.test"}]`,
		`[{"id":"1","dns_names":["*.a.test","a.test","www.a.test"],"issuer":{"domains":["x.test"]}},{"dns_names":["b.test"]}]`,
		`{"web_pages":["https://x.test/"],"domains":["A.test","www.a.test"]}` + "\n" + `{"domains":["b.test"],"dns_names":null}`,
		`[{"domain":["a.test","www.a.test"],"domains":["x.test"]},"b.test"]`,
	} {
		wantEntries(t, all, Options{}, list)
	}
	summary := wantEntries(t, "a.test#2 b.test#2", Options{}, `[{"domains":[]},{"rank":2,"domains":["a.test",7,{"x":"x.test"},["x.test"],"b.test"]}]`)
	if summary.Skipped != 4 {
		t.Errorf("%+v", summary)
	}
	summary = wantEntries(t, "a.test", Options{}, `[{"name_value":null},{"name_value":"a.test"}]`)
	if text := summary.String(); !strings.Contains(text, "no name") || strings.Contains(text, `"domain"`) {
		t.Errorf("a null member is not called empty:\n%s", text)
	}
	const both = `[{"domains":["a.test"],"dns_names":["b.test","c.test"]}]`
	wantError(t, `which member holds the domains: "domains" or "dns_names"`, Options{}, both)
	wantEntries(t, "b.test c.test", Options{Column: "dns_names"}, both)

	var cells []Cells
	summary, err := Read(t.Context(), []Source{Stream("list", strings.NewReader(`[{"name_value":"a.test\nb.test","country":"Peru"}]`))},
		Options{KeepCells: true}, func(e Entry) error { cells = append(cells, e.Cells); return nil })
	if err != nil || !slices.Equal(cells, []Cells{"Peru", "Peru"}) || len(summary.Columns) != 1 {
		t.Errorf("cells %q under %q, error %v", cells, summary.Columns, err)
	}
}

func FuzzRead(f *testing.F) {
	for _, seed := range []string{
		"a.test\nhttps://Bücher.test/x\n", "Title\nrank;domain\n1;\"a.test\"\n", "#host_rev\ncom.example\n", "1 a.test\n",
		zoneFile, reportFile, `{"domain":"a.test","rank":1}`, `["a.test"]`,
		gzipped(f, "a.test"), zstded(f, "a.test"), zipped(f, "a", "a.test"),
	} {
		f.Add(seed, "")
	}
	f.Fuzz(func(t *testing.T, list, column string) {
		got, _, _ := read(t, Options{Column: column}, list)
		seen := map[string]bool{}
		for entry := range strings.FieldsSeq(got) {
			name, _, _ := strings.Cut(entry, "#")
			if checkName(name) != nil || seen[name] {
				t.Fatalf("%q is malformed or repeated", name)
			}
			seen[name] = true
		}
	})
}
