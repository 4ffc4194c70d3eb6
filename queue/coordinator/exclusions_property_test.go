package coordinator

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/ardprobe/ardprobe/domains"
)

func TestOptOutsSurviveAFileThatIsReadWhileItIsWritten(t *testing.T) {
	path := filepath.Join(t.TempDir(), "opt-outs.txt")
	line := rapid.SampledFrom([]string{"a.co", "a.com", "b.a.com", "b.test # a.org", "10.0.0.0/16", "192.0.2.1", "192.0.2.17", "", "# c.test"})
	rapid.Check(t, func(t *rapid.T) {
		end := rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "end")
		text := strings.Join(rapid.SliceOfN(line, 1, 5).Draw(t, "lines"), end) + rapid.SampledFrom([]string{"", end}).Draw(t, "last end")
		cuts := rapid.SliceOfN(rapid.IntRange(0, len(text)), 0, 4).Draw(t, "cuts")
		e := &Exclusions{path: path}
		for _, cut := range append(cuts, len(text)) {
			if err := os.WriteFile(path, []byte(text[:cut]), 0o600); err != nil {
				t.Fatal(err)
			}
			if err := e.load(); err != nil && cut == len(text) {
				t.Fatal(err)
			}
		}
		// A later run has only what the store kept.
		later := new(Exclusions)
		want, _ := domains.ParseExclusions(strings.NewReader(text))
		if err := later.add(e.kept); err != nil || e.parsed.String() != want.String() || later.parsed.String() != want.String() {
			t.Fatalf("in force: %q, and later %q; want %q; error %v", e.parsed, later.parsed, want, err)
		}
	})
}
