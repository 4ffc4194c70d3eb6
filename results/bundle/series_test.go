package bundle

import (
	"bytes"
	"io"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/zip"

	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/store"
	"github.com/ardprobe/ardprobe/results/store/storetest"
)

func TestSeriesCoversAClaimOfGrowth(t *testing.T) {
	path := filepath.Join(t.TempDir(), "test.db")
	var series store.History
	for week := range 3 {
		series = append(series, *storetest.Write(t, path, results.Run{}, 40, func(i int) *storetest.Site {
			s := site(i)
			if i > 1 && i <= 1+4*week {
				s = storetest.Publisher(s.Domain, storetest.Manifest(s.Domain, "a"))
			}
			return s
		}))
	}
	s, err := store.Open(path)
	storetest.Check(t, err)
	var file bytes.Buffer
	_, err = WriteSeries(t.Context(), &file, s, series)
	storetest.Check(t, err)
	if r := verify(t, file.Bytes()); r.Verdict != Verified || r.Growth.Change.Net != 8 || !strings.Contains(r.Explain(), "Publishing grew") {
		t.Fatal(r.Explain())
	}

	original, err := zip.NewReader(bytes.NewReader(file.Bytes()), int64(file.Len()))
	storetest.Check(t, err)
	content := func(member int) []byte {
		text, err := members{"": original.File[member]}.read("")
		storetest.Check(t, err)
		return text
	}
	for want, forged := range map[string]map[string][]byte{
		"growth.json has 9 at /change/net": {growthName: bytes.Replace(content(1), []byte(`"net": 8`), []byte(`"net": 9`), 1)},
		"runs/1.zip holds another run":     {runMember(1): content(3)},
		"runs/2.zip: the row of":           {runMember(2): forge(t, content(3), rowsName, "not_serving", "unknown")},
	} {
		var out bytes.Buffer
		a := newArchive(&out, time.Now())
		for i, member := range original.File[:len(original.File)-1] {
			a.addAs(member.Method, member.Name, func(w io.Writer) error {
				text := forged[member.Name]
				if text == nil {
					text = content(i)
				}
				_, err := w.Write(text)
				return err
			})
		}
		_, err := a.seal()
		storetest.Check(t, err)
		if r := verify(t, out.Bytes()); r.Verdict != Changed || !strings.Contains(r.Explain(), want) {
			t.Errorf("want %q in:\n%s", want, r.Explain())
		}
	}
}
