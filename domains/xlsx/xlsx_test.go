package xlsx

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"
	"pgregory.net/rapid"
)

// pack makes a workbook of one sheet. size is what the index claims of a picture, and of the sheet if it has no rows.
func pack(t testing.TB, rows, shared string, size uint64) []byte {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	parts := map[string]string{
		Index: `<workbook xmlns:r="r"><sheets><sheet name="S" r:id="1"/></sheets></workbook>`,
		"xl/_rels/workbook.xml.rels": `<Relationships><Relationship Id="1" Target="/xl/s.xml"/>` +
			`<Relationship Id="2" Type="x/sharedStrings" Target="sharedStrings.xml"/></Relationships>`,
		`xl\SharedStrings.xml`: "<sst>" + shared + "</sst>",
		"xl/s.xml":             "<worksheet><sheetData>" + rows + "</sheetData></worksheet>",
		"xl/media/a.png":       "",
	}
	for name, text := range parts {
		create := archive.CreateHeader
		if text == "" || name == "xl/s.xml" && rows == "" {
			create = archive.CreateRaw
		}
		w, err := create(&zip.FileHeader{Name: name, UncompressedSize64: size})
		if err == nil {
			_, err = io.WriteString(w, text)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if err := archive.Close(); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

// read gives the first sheet as lines of "number:cell|cell".
func read(t testing.TB, data []byte) (text string, err error) {
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return "", err
	}
	book, err := Open(t.Context(), archive)
	if err != nil {
		return "", err
	}
	err = book.Rows(t.Context(), book.Sheets[0], func(number int, cells []string) bool {
		text += fmt.Sprintf("%d:%s\n", number, strings.Join(cells, "|"))
		return true
	})
	return text, err
}

const (
	sampleRows = `<row r="2"><c r="B2" t="s"><v>1</v></c><c r="D2" s="1"/></row><row r="3"/>` +
		`<row><c><v>1.5E+3</v></c><c t="str"><f>LOWER(A1)</f><v>b.test</v></c><c t="inlineStr"><is><t>c.test_x000D_</t></is></c></row>`
	sampleStrings = `<si/><si> <r><rPr><b/></rPr><t>a.</t></r> <r><t>test</t></r><rPh><t>guide</t></rPh></si>`
)

func TestEachWayToHoldText(t *testing.T) {
	got, err := read(t, pack(t, sampleRows, sampleStrings, maxPart+1))
	if want := "2:|a.test\n4:1.5E+3|b.test|c.test\r\n"; got != want || err != nil {
		t.Errorf("got %q, error %v; want %q", got, err, want)
	}
}

func TestEdges(t *testing.T) {
	cell := func(text string) string { return `<row><c t="str"><v>` + text + `</v></c></row>` }
	const slack = 8 << 10
	for _, c := range []struct {
		name, rows, shared string
		size               uint64
		want               string
	}{
		{name: "last column", rows: `<row><c r="XFD1"><v>1</v></c></row>`},
		{name: "past it", rows: `<row><c r="XFE1"><v>1</v></c></row>`, want: "past the last column"},
		{name: "long cell", rows: cell(strings.Repeat("x", maxCell-slack))},
		{name: "too long", rows: cell(strings.Repeat("x", maxCell+slack)), want: "limit of 1 MiB"},
		{name: "large sheet", size: maxPart, want: "damaged"},
		{name: "too large", size: maxPart + 1, want: "limit of 512 MiB"},
		{name: "character that XML forbids", rows: cell("a") + cell("\v") + cell("b"), want: "illegal character"},
		{name: "bare ampersand", rows: cell("a"), shared: "<si><t>A & B</t></si>", want: "sharedStrings.xml"},
		{name: "row left open", rows: cell("a") + "<row>", want: "damaged"},
		{name: "missing string", rows: `<row><c r="A1" t="s"><v>0</v></c></row>`, want: `cell "A1" is missing`},
	} {
		_, err := read(t, pack(t, c.rows, c.shared, c.size))
		if (err == nil) != (c.want == "") || !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%s: error %v, want %q", c.name, err, c.want)
		}
	}
}

func TestAgreesWithExcelize(t *testing.T) {
	text := rapid.StringMatching(`([a-z.<&" ü例\n\v]|_x000D_){0,6}`)
	rapid.Check(t, func(rt *rapid.T) {
		book := excelize.NewFile()
		for y, cells := range rapid.SliceOfN(rapid.SliceOfN(text, 0, 30), 0, 4).Draw(rt, "rows") {
			if err := book.SetSheetRow("Sheet1", fmt.Sprint("A", y+1), &cells); err != nil {
				rt.Fatal(err)
			}
		}
		var saved bytes.Buffer
		if err := book.Write(&saved); err != nil {
			rt.Fatal(err)
		}
		got, err := read(t, saved.Bytes())
		book, openErr := excelize.OpenReader(&saved)
		if err = errors.Join(err, openErr); err != nil {
			rt.Fatal(err)
		}
		rows, err := book.GetRows("Sheet1")
		var want string
		for y, cells := range rows {
			if len(cells) > 0 {
				want += fmt.Sprintf("%d:%s\n", y+1, strings.Join(cells, "|"))
			}
		}
		if got != want || err != nil {
			rt.Fatalf("got %q, want %q, error %v", got, want, err)
		}
	})
}

func FuzzRows(f *testing.F) {
	f.Add(sampleRows, sampleStrings)
	f.Fuzz(func(t *testing.T, rows, shared string) {
		const last = `<row><c t="str"><v>last</v></c></row>`
		got, err := read(t, pack(t, rows+last, shared, 0))
		if err == nil && !strings.Contains(got, "last") {
			t.Errorf("the last row is lost, with no error: %q", got)
		}
	})
}
