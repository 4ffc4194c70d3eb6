package crawler

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestAHintCountsOnlyInAShortText(t *testing.T) {
	for over, want := range []bool{true, false} {
		if got := likelihood("MCP" + strings.Repeat(" word", maxWords-1+over)); (got > 0) != want {
			t.Errorf("%d words over the limit give %d", over, got)
		}
	}
}

func TestHostsUnderFindsTheSitesOwnAndNoOthers(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var text string
		var want []string
		for range rapid.IntRange(0, 5).Draw(t, "hosts") {
			labels := rapid.StringMatching(`([b-dB0-9-]{1,3}\.){1,2}`).Draw(t, "labels")
			domain := rapid.SampledFrom([]string{"a.test", "a.test", "a.tests", "xa.test", "a.test.b.test", "a.test-b.test"}).Draw(t, "domain")
			text += labels + domain + rapid.SampledFrom([]string{`"`, ". ", "/", ":443//", "@"}).Draw(t, "end")
			if domain == "a.test" {
				want = append(want, strings.ToLower(labels)+domain)
			}
		}
		if got := slices.Collect(hostsUnder(text, "a.test")); !slices.Equal(got, want) {
			t.Fatalf("%q gave %q, want %q", text, got, want)
		}
	})
}
