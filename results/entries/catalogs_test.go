package entries

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/ardprobe/ardprobe/ard"
	"github.com/ardprobe/ardprobe/ard/finding"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/store/storetest"
)

func catalogsOf(t *testing.T, sites ...*storetest.Site) (catalogs []Catalog, reasons []Reason) {
	t.Helper()
	err := newNights(t).run(results.Run{}, sites...).Catalogs(t.Context(),
		func(parts []Catalog) error { catalogs = append(catalogs, parts...); return nil },
		func(o Omission) error { reasons = append(reasons, o.Reason); return nil })
	if err != nil {
		t.Fatal(err)
	}
	return catalogs, reasons
}

func TestCatalogIsStrict(t *testing.T) {
	const trust = `{"identity":"did:web:a.test"}`
	catalogs, reasons := catalogsOf(t,
		storetest.Publisher("a.test", `[
			{"identifier":"urn:air:a.test:v","type":"a/b","url":"/9","version":"1.9.0"},
			{"identifier":"urn:ai:A.test:v","type":"a/b","url":"/10","version":"1.10.0","trustManifest":`+trust+`},
			{"identifier":"urn:air:a.test:odd","displayName":"Odd","type":"a/b","data":{},"updatedAt":"today","extra":1,"tags":[1,"t"],
			 "metadata":{"a":1,"b":[]},"representativeQueries":["one"],"trustManifest":{"identity":"did:web:google.com"}},
			{"identifier":"urn:air:a.test:typeless","url":"/x"},
			{"identifier":"urn:air:a.test:ftp","type":"a/b","url":"ftp://a.test/x"}]`),
		storetest.Publisher("b.test", storetest.Manifest("b.test", "x")),
		storetest.Publisher("api.a.test", inline(`[{"identifier":"urn:air:a.test:in","type":"a/b","url":"/in"}]`)),
	)
	want := `{"specVersion":"1.0","host":{"displayName":"a.test"},"entries":[
{"identifier":"urn:air:a.test:in","displayName":"in","type":"a/b","url":"https://api.a.test/in"},
{"identifier":"urn:air:a.test:odd","displayName":"Odd","type":"a/b","data":{},"tags":["t"],"metadata":{"a":1}},
{"identifier":"urn:air:a.test:v","displayName":"v","type":"a/b","url":"https://a.test/10","version":"1.10.0","trustManifest":` + trust + `}
]}
`
	if len(catalogs) != 2 || string(catalogs[1].JSON) != want || catalogs[1].TrustStripped != 1 {
		t.Errorf("got %d catalogs, the last %s", len(catalogs), catalogs[len(catalogs)-1].JSON)
	}
	if !slices.Equal(reasons, []Reason{OlderVersion, "invalid:type-missing", NotWebURL, Flattened}) {
		t.Errorf("left out for %v", reasons)
	}
}

func TestLargeCatalogIsSplit(t *testing.T) {
	var entries []string
	for i, size := range []int{maxCatalog / 3, maxCatalog / 3, maxCatalog, maxCatalog / 3} {
		entries = append(entries, fmt.Sprintf(`{"identifier":"urn:air:a.test:%d","type":"a/b","url":"/","description":"%s"}`, i, strings.Repeat("x", size)))
	}
	catalogs, reasons := catalogsOf(t, storetest.Publisher("a.test", "["+strings.Join(entries, ",")+"]"))
	if len(catalogs) != 2 || catalogs[0].Entries != 2 || fileName(catalogs[1]) != "a.test_2.json" || !slices.Equal(reasons, []Reason{TooLarge}) {
		t.Errorf("got %d catalogs, and %v", len(catalogs), reasons)
	}
}

func TestAnyStrictEntryPassesTheTool(t *testing.T) {
	d := &document{Source: Source{URL: "https://a.test/"}, Provenance: results.Provenance{VouchingHosts: []string{"a.test"}}}
	rapid.Check(t, func(t *rapid.T) {
		c := d.copies([]byte(oddEntries().Draw(t, "entry")))[0]
		catalog := draft{places: map[string]int{}}
		catalog.add(newOffer(new(Listing).entry(&c)))
		for _, part := range catalog.catalogs("a.test", false) {
			verdicts := ard.Validate(ard.Parse(part.JSON), ard.Origin{}).Verdicts
			if verdicts.Spec != finding.Pass || verdicts.Tool != finding.Pass || json.Unmarshal(part.JSON, new(any)) != nil {
				t.Fatalf("%s: %+v", part.JSON, verdicts)
			}
		}
	})
}

func TestCatalogsSince(t *testing.T) {
	n := newNights(t)
	serving := func(domain string, names ...string) *storetest.Site {
		return storetest.Publisher(domain, storetest.Manifest(domain, names...))
	}
	first := n.run(results.Run{}, serving("same.test", "x", "y"), serving("grows.test", "x"), serving("empties.test", "x"), serving("down.test", "x"))
	second := n.run(results.Run{}, serving("same.test", "y", "x"), serving("grows.test", "x", "y"), storetest.Publisher("empties.test", storetest.Manifest("other.test", "x")), storetest.Plain("down.test"))
	export := func(dir string, l, earlier *Listing) (summary string) {
		folder, err := OpenFolder(dir)
		storetest.Check(t, err)
		_, err = l.WriteCatalogs(t.Context(), folder, earlier, nil)
		storetest.Check(t, err)
		files, _ := filepath.Glob(filepath.Join(dir, "*.json"))
		for _, file := range files {
			text, _ := os.ReadFile(file)
			summary += fmt.Sprintf("%s:%d ", strings.TrimSuffix(filepath.Base(file), ".test.json"), len(ard.Parse(text).Entries))
		}
		return summary
	}
	changes, whole := t.TempDir(), t.TempDir()
	for _, c := range [][2]string{
		{export(changes, second, first), "empties:0 grows:2 "},
		{export(changes, second, second), ""},
		{export(whole, first, nil), "down:1 empties:1 grows:1 same:2 "},
		{export(whole, second, first), "down:1 grows:2 same:2 "},
	} {
		if c[0] != c[1] {
			t.Errorf("the folder holds %q, want %q", c[0], c[1])
		}
	}
}

func TestFolderTouchesOnlyItsOwnFiles(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "mine.test.json"), nil, 0o666); err != nil {
		t.Fatal(err)
	}
	export := func(publishers ...string) error {
		folder, err := OpenFolder(dir)
		if err != nil {
			return err
		}
		defer folder.Close()
		for _, publisher := range publishers {
			if err := folder.Write(Catalog{Publisher: publisher}); err != nil {
				return err
			}
		}
		return folder.Finish()
	}
	if err := export("a.test", "b.test", strings.Repeat("x.", 124)+"test"); err != nil {
		t.Fatal(err)
	}
	if err := export("c.test", "mine.test"); err == nil {
		t.Error("replaced the user's file")
	}
	if err := export("b.test"); err != nil {
		t.Fatal(err)
	}
	files, _ := filepath.Glob(filepath.Join(dir, "*.json"))
	if !slices.Equal(files, []string{filepath.Join(dir, "b.test.json"), filepath.Join(dir, "mine.test.json")}) {
		t.Errorf("the folder holds %v", files)
	}
}
