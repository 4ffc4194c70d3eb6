package results_test

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
)

func FuzzLeadLine(f *testing.F) {
	for _, seed := range []string{"a.test/docs/\tpage\thttps://a.test/?q=a,b\ta.test", "api.a.test\tguess\t\t", "a.test,7", "a\tother\tb\tc", "a\tlink\tb\tc\td"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, line string) {
		// A wave's digest is that of its lines, so a lead must have one spelling.
		if lead, err := results.ParseLeadLine(line); err == nil && string(results.AppendLeadLine(nil, lead)) != line+"\n" {
			t.Errorf("%q is read as %+v", line, lead)
		}
	})
}

func TestLeadsComeBackFromTheirLines(t *testing.T) {
	text := rapid.StringMatching(`[^\t\n]{0,12}`)
	rapid.Check(t, func(t *rapid.T) {
		kind := evidence.LeadKind(rapid.IntRange(0, int(evidence.LeadKindCount)-1).Draw(t, "kind"))
		lead := evidence.Lead{Target: text.Draw(t, "target"), Kind: kind, From: text.Draw(t, "from"), Listed: text.Draw(t, "listed")}
		read, err := results.ParseLeadLine(strings.TrimSuffix(string(results.AppendLeadLine(nil, &lead)), "\n"))
		if err != nil || *read != lead {
			t.Fatalf("%+v comes back as %+v, %v", lead, read, err)
		}
	})
}
