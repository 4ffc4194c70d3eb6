package domains

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestSummary(t *testing.T) {
	packed := gzipped(t, "rank,domain\n1,a.test\n2,b.test\n")
	summary := wantEntries(t, "a.test b.test#2", Options{}, "a.test\n\n# note\n192.0.2.1\n\x1b[2J\n", packed)
	if got, want := summary.Sources[1].SHA256, sha256.Sum256([]byte(packed)); got != want {
		t.Errorf("SHA256 = %x, want %x", got, want)
	}
	const want = `list1: one name a line
list2: gzip, comma-separated, names in column 2 ("domain"), ranks in column 1 ("rank")
lines read: 5 = 2 accepted + 1 duplicate + 2 skipped
  skipped list1:4 "192.0.2.1": an IP address
  skipped list1:5 "\x1b[2J": holds a character that no domain name has
`
	if got := summary.String(); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestEachListNeedsAName(t *testing.T) {
	wantEntries(t, "a.test", Options{}, "a.test", "a.test")
	wantError(t, `list2: no usable domain name (read as one name a line); line 1, "oops"`, Options{}, numbered("%d", 20)+"a.test", "oops")
}

func TestBuiltIn(t *testing.T) {
	summary, err := Read(t.Context(), []Source{BuiltIn()}, Options{}, func(Entry) error { return nil })
	if err != nil || summary.Lines != 50 || summary.Emitted != 50 || summary.Sources[0].Name != "built-in" {
		t.Errorf("%+v, %v", summary, err)
	}
}

func TestLongListLosesAndRepeatsNothing(t *testing.T) {
	const n = 100_000
	list := numbered("site%d.test", n)
	summary := wantEntries(t, strings.Join(strings.Fields(list), " "), Options{}, list+list)
	if summary.Duplicate != n {
		t.Errorf("%d duplicates", summary.Duplicate)
	}
}

func TestReadStops(t *testing.T) {
	errFull := errors.New("full")
	calls := 0
	_, err := Read(t.Context(), []Source{BuiltIn()}, Options{}, func(Entry) error { calls++; return errFull })
	if !errors.Is(err, errFull) || err.Error() != "full" || calls != 1 {
		t.Errorf("%v after %d calls", err, calls)
	}
	ctx, cancel := context.WithCancel(t.Context())
	_, err = Read(ctx, []Source{BuiltIn()}, Options{}, func(Entry) error { cancel(); return nil })
	if !errors.Is(err, context.Canceled) {
		t.Errorf("after cancel: %v", err)
	}
}

func TestTop(t *testing.T) {
	wantEntries(t, "a.test b.test", Options{Top: 2}, "a.test\na.test\nb.test\nc.test")
	wantEntries(t, "a.test", Options{Top: 2}, "a.test")
	wantEntries(t, "c.test#5 e.test#1", Options{Top: 2}, "domain,rank\na.test,\nb.test,9\nc.test,5\nd.test,5\ne.test,1")
	wantError(t, "negative", Options{Top: -1}, "a.test")
}

func TestSampleIsTheDocumentedDraw(t *testing.T) {
	names := strings.Fields(numbered("site%d.test", 100))
	lot := func(name string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte("7:"+name))) }
	drawn := slices.SortedFunc(slices.Values(names[:50]), func(a, b string) int { return strings.Compare(lot(a), lot(b)) })[:5]
	want := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !slices.Contains(drawn, name) })
	wantEntries(t, strings.Join(want, " "), Options{Top: 50, Sample: 5, Seed: 7}, strings.Join(names, "\n"))
}

func TestSampleIsUniform(t *testing.T) {
	const seeds = 400
	counts := map[string]int{}
	for seed := range uint64(seeds) {
		got, _, err := read(t, Options{Sample: 2, Seed: seed}, numbered("site%d.test", 8))
		must(t, err)
		for name := range strings.FieldsSeq(got) {
			counts[name]++
		}
	}
	for name := range strings.FieldsSeq(numbered("site%d.test", 8)) {
		if n := counts[name]; n < 70 || n > 130 {
			t.Errorf("%s was drawn %d times, not about 100", name, n)
		}
	}
}

func TestSubdomains(t *testing.T) {
	wantEntries(t, "a.test#1 www.a.test#1 api.a.test#1 www.b.test#3 api.b.test#3 www.co.uk#4 www.www.co.uk#4 api.www.co.uk#4",
		Options{Subdomains: []string{"WWW", " api.", "www"}}, "1,a.test\n2,www.a.test\n3,www.b.test\n4,www.co.uk")
	wantEntries(t, "a.test api.a.test", Options{Top: 1, Subdomains: []string{"api"}}, "a.test\nb.test")
	wantError(t, `"a b" is not one`, Options{Subdomains: []string{"a b"}}, "a.test")
}

func BenchmarkRead(b *testing.B) {
	const lines = 1_000_000
	for _, c := range []struct{ name, format string }{
		{"plain", "site-%d.example.test"},
		{"ranked", "%d,site-%[1]d.example.test"},
		{"origins", "https://site-%d.example.test,1000"},
		{"zone", "site-%d.test.\t3600\tIN\tNS\tns.example.test."},
		{"jsonl", `{"domain":"site-%d.example.test","rank":%[1]d,"status":"serving"}`},
	} {
		b.Run(c.name, func(b *testing.B) {
			list := numbered(c.format, lines)
			for b.Loop() {
				_, err := Read(b.Context(), []Source{Stream("list", strings.NewReader(list))}, Options{}, func(Entry) error { return nil })
				must(b, err)
			}
			b.ReportMetric(float64(lines*b.N)/b.Elapsed().Seconds(), "lines/s")
		})
	}
}
