package bundle

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/zip"

	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
	"github.com/ardprobe/ardprobe/results/store"
	"github.com/ardprobe/ardprobe/results/store/storetest"
)

func site(i int) *storetest.Site {
	domain := fmt.Sprintf("site%d.test", i)
	s := storetest.Plain(domain)
	switch i % 100 {
	case 0:
		s = storetest.Publisher(domain, storetest.Manifest(domain, "one", "two"))
		s.Tries[0].ARDJSON.Hops[0].URL += "?\xff"
		f, header := s.Tries[0].ARDJSON, http.Header{"Server": {"caf\xe9"}, "Cf-Ray": {"1"}, "Etag": {"\xff"}}
		f.Headers, f.Hops[0].Platform, f.Hops[0].TLS.Issuer = evidence.DocumentHeadersOf(header), evidence.PlatformOf(header), "R11"
		f.Hops[0].SetCNAMEs([]string{"a.cdn.test", "b.cdn.test"})
	case 1:
		s = storetest.Failing(domain, evidence.Timeout)
	}
	s.Rank = uint32(i)
	return s
}

func writer(tb testing.TB, size int) func() []byte { return writerOf(tb, results.Run{}, size, site) }

func writerOf(tb testing.TB, record results.Run, size int, site func(int) *storetest.Site) func() []byte {
	path := filepath.Join(tb.TempDir(), "test.db")
	run := storetest.Write(tb, path, record, size, site)
	s, err := store.Open(path)
	if err != nil {
		tb.Fatal(err)
	}
	return func() []byte {
		var out bytes.Buffer
		if sum, err := Write(tb.Context(), &out, s, run); err != nil || sum != sha256.Sum256(out.Bytes()) {
			tb.Fatal(sum, err)
		}
		return out.Bytes()
	}
}

func verify(tb testing.TB, file []byte) *Result {
	tb.Helper()
	r, err := Verify(tb.Context(), bytes.NewReader(file), int64(len(file)))
	if err != nil {
		tb.Fatal(err)
	}
	return r
}

// forge replaces text in the members whose names start with prefix, and makes every checksum fit.
func forge(t testing.TB, file []byte, prefix, old, replacement string) []byte {
	return forgeSome(t, file, prefix, old, replacement, 1)
}

func forgeSome(t testing.TB, file []byte, prefix, old, replacement string, times int) []byte {
	t.Helper()
	original, err := zip.NewReader(bytes.NewReader(file), int64(len(file)))
	if err != nil {
		t.Fatal(err)
	}
	var out bytes.Buffer
	a := newArchive(&out, time.Now())
	for _, member := range original.File[:len(original.File)-1] {
		a.addAs(member.Method, member.Name, func(w io.Writer) error {
			content, err := members{member.Name: member}.read(member.Name)
			if strings.HasPrefix(member.Name, prefix) {
				content = bytes.Replace(content, []byte(old), []byte(replacement), times)
			}
			_, _ = w.Write(content)
			return err
		})
	}
	if _, err := a.seal(); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func TestBundleVerifies(t *testing.T) {
	write := writer(t, 300)
	file := write()
	if r := verify(t, file); r.Verdict != Verified || r.SHA256 != sha256.Sum256(file) || !strings.Contains(r.Headline, "3 of 300") {
		t.Errorf("got %+v", r)
	}
	if !bytes.Equal(file, write()) {
		t.Error("one run gave two bundles")
	}
}

func TestAnyChangedByteIsFound(t *testing.T) {
	file := writer(t, 3)()
	for at := 0; at < len(file); at += 7 {
		file[at] ^= 1
		if r := verify(t, file); r.Verdict != Changed {
			t.Fatalf("byte %d: %+v", at, r)
		}
		file[at] ^= 1
	}
	for _, other := range [][]byte{file[:len(file)/2], append(file, 0)} {
		if r := verify(t, other); r.Verdict != Changed {
			t.Errorf("%d bytes: %+v", len(other), r)
		}
	}
}

func TestForgeryWithGoodChecksumsIsFound(t *testing.T) {
	file := writer(t, 3)()
	for _, c := range []struct{ member, old, replacement, want string }{
		{reportName, `"serving_any_path": 1`, `"serving_any_path": 2`, "report.json has 2 at /totals/serving_any_path, and the evidence gives 1"},
		{reportName, `"site2.test"`, `"site2.test", "extra.test"`, "report.json has 2 items at /not_serving"},
		{rowsName, `"not_serving"`, `"serving"`, "the row of site2.test has \"serving\" at /status"},
		{evidenceName, `"status":404`, `"status":403`, "the row of site0.test"},
		{evidenceName, `"rank":2`, `"rank":3`, "not the run's list"},
		{evidenceName, `"hops":[`, `"hops":[],"x":[`, "a request has no URL"},
		{evidenceName, `"tries":[`, `"tries":[` + strings.Repeat("{},", maxTokens/2), "line 1: it holds more than 500000 JSON tokens"},
		{evidenceName, `"worker":"`, `"worker":"` + strings.Repeat("{},", maxTokens), "the row of site0.test has \"worker\" at /worker"},
		{evidenceName, `{`, `{` + strings.Repeat(" ", maxMember), "evidence.jsonl: a line is longer than 64 MiB"},
		{recordName, `"sources": [`, `"sources": [` + strings.Repeat("null,", maxTokens), "run.json: it holds more than 500000 JSON tokens"},
		{bodiesFolder, "one", "uno", "is not the body that its name says"},
		{recordName, `"full"`, `"well-known"`, "the evidence gives \"skipped\""},
	} {
		r := verify(t, forge(t, file, c.member, c.old, c.replacement))
		if r.Verdict != Changed || !strings.Contains(strings.Join(r.Problems, "\n"), c.want) {
			t.Errorf("%.40s in %s: %s, %q", c.replacement, c.member, r.Verdict, r.Problems)
		}
	}
}

func TestLaterRulesAreNoTampering(t *testing.T) {
	file := forge(t, writer(t, 3)(), recordName, fmt.Sprintf(`"rules": %d`, results.Rules), `"rules": 999`)
	if r := verify(t, file); r.Verdict != OtherRules || len(r.Problems) > 0 {
		t.Errorf("got %+v", r)
	}
}

func TestOtherFiles(t *testing.T) {
	for _, text := range []string{"", "{}"} {
		if _, err := Verify(t.Context(), strings.NewReader(text), int64(len(text))); !errors.Is(err, ErrNotBundle) {
			t.Errorf("%q: %v", text, err)
		}
	}
}

func BenchmarkBundle(b *testing.B) {
	const size = 20_000
	write := writer(b, size)
	file := write()
	for name, step := range map[string]func(){"write": func() { write() }, "verify": func() { verify(b, file) }} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				step()
			}
			b.ReportMetric(float64(size*b.N)/b.Elapsed().Seconds(), "rows/s")
		})
	}
}

func TestHostingFactsAreInTheBundle(t *testing.T) {
	file := writer(t, 1)()
	if r := verify(t, file); r.Verdict != Verified {
		t.Fatal(r.Explain())
	}
	archive, _ := zip.NewReader(bytes.NewReader(file), int64(len(file)))
	lines, err := fs.ReadFile(archive, "evidence.jsonl")
	for _, want := range []string{`"platform":{"server":"caf?","signs":"cf-ray"}`, `"cname":"a.cdn.test","final_cname":"b.cdn.test"`, `"tls":{"issuer":"R11"}`, `"headers":{"etag":"?"}`} {
		if !strings.Contains(string(lines), want) {
			t.Errorf("no %s in %s (%v)", want, lines, err)
		}
	}
}
