package page

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestHeaderLinksReadWhatWasWritten(t *testing.T) {
	rels := [][2]string{
		{"ard", "ard"}, {`"ARD"`, "ard"}, {`"alternate ard"`, "ard"}, {`"a\rd"`, "ard"}, {"ai-catalog", "ai-catalog"},
		{`"ai-catalog ard"`, "ard ai-catalog"}, {"ard; rel=next", "ard"}, {"next; rel=ard", ""}, {"vcard", ""}, {`""`, ""},
	}
	decoys := []string{"", "; crossorigin", `; title="a, </x>; rel=ard"`, `; title="\"; rel=ard"`, "; xrel=ard", `; type="a/b"`}
	rapid.Check(t, func(t *rapid.T) {
		pick := func(choices ...string) string { return rapid.SampledFrom(choices).Draw(t, "choice") }
		var want []Link
		var header string
		for i := range rapid.IntRange(0, 6).Draw(t, "links") {
			href := fmt.Sprint("/", i, rapid.StringMatching(`[a,;="']{0,5}`).Draw(t, "href"))
			rel := rapid.SampledFrom(rels).Draw(t, "rel")
			header += "<" + href + ">" + pick(decoys...) + pick(";rel=", " ; REL = ") + rel[0] + pick(decoys...) + pick(",", " , ", ",,", "\n")
			if rel[1] != "" {
				want = append(want, Link{rel[1], href})
			}
		}
		if got := HeaderLinks(strings.Split(header, "\n")); !slices.Equal(got, want) {
			t.Fatalf("%q gave %q, want %q", header, got, want)
		}
	})
}

func FuzzHeaderLinks(f *testing.F) {
	f.Add(`</a,b>; rel="ard"; title="\"", <c>;rel=ai-catalog, <`)
	f.Fuzz(func(t *testing.T, value string) {
		links := HeaderLinks([]string{"</first>; rel=ard", value})
		if len(links) == 0 || links[0].Href != "/first" {
			t.Fatalf("lost the first link: %q", links)
		}
		for _, link := range links[1:] {
			if link.Relation == "" || !strings.Contains(value, "<"+link.Href) {
				t.Errorf("made up %q", link)
			}
		}
	})
}
