package ard_test

import (
	"html"
	"strings"
	"testing"

	"github.com/ardprobe/ardprobe/ard"
)

func TestEscapedQuotesAreSoughtUpToAMebibyte(t *testing.T) {
	const escaped = `{&quot;entries&quot;:[{&quot;identifier&quot;:&quot;urn:air:a.test:x&quot;}]}`
	for size, want := range map[int]bool{1 << 20: true, 1<<20 + 1: false} {
		if got := ard.Parse([]byte(escaped + strings.Repeat(" ", size-len(escaped)))).HasEscapedQuotes(); got != want {
			t.Errorf("in %d bytes: %t", size, got)
		}
	}
}

func FuzzEscapedQuotes(f *testing.F) {
	f.Add(`{"entries":[{"identifier":"urn:air:a.test:x"}]}`)
	f.Add(`{"$schema":"https:\/\/agenticresourcediscovery.org\/x","a":"urn:ai:\"x\""}`)
	f.Fuzz(func(t *testing.T, body string) {
		d := ard.Parse([]byte(body))
		if d.IsManifest() && d.HasEscapedQuotes() || d.NamesSchema() && !d.IsJSON {
			t.Errorf("%q is taken for a failed attempt", body)
		}
		if d.IsManifest() && strings.Contains(body, "urn:ai") && !ard.Parse([]byte(html.EscapeString(body))).HasEscapedQuotes() {
			t.Errorf("%q is not recognised once it is escaped", body)
		}
	})
}

func FuzzCanonicalIdentifier(f *testing.F) {
	for _, seed := range []string{"URN:AI:A.test.:x:Y", "urn:air:", "urn:air:a.test", "a:b", ""} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, identifier string) {
		canonical := ard.CanonicalIdentifier(identifier)
		if publisher := ard.Publisher(identifier); publisher != "" && !strings.HasPrefix(canonical+":", "urn:air:"+publisher+":") {
			t.Errorf("%q of %q becomes %q", identifier, publisher, canonical)
		}
	})
}
