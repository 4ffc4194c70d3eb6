package page

import (
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestRefreshTarget(t *testing.T) {
	for value, want := range map[string]string{
		"0;url=/a": "/a", " 5.9 , URL = '/a b'x": "/a b", "1 /a": "/a", `.5;"/a`: "/a", "0; urlaub.html": "urlaub.html",
		"6;url=/a": "", "0": "", "0;": "", "url=/a": "", "0x;/a": "", "-1;/a": "", "99999999999999999999;/a": "",
	} {
		if got, prompt := RefreshTarget(value); prompt != (want != "") || prompt && got != want {
			t.Errorf("%q gives %q, %v, want %q", value, got, prompt, want)
		}
	}
}

func TestEverySpellingOfARefreshIsFound(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		one := func(choices ...string) string { return rapid.SampledFrom(choices).Draw(t, "part") }
		quote, target := one("", `"`, "'"), rapid.StringMatching(`/[a-z0-9/?=.]{0,12}`).Draw(t, "target")
		equiv := one("http-equiv", "HTTP-EQUIV", "Http-Equiv") + one("=", " = ", "=\n") + quote + one("refresh", "REFRESH", "&#114;efresh", "refres&#x68;") + quote
		content := `content="` + one("0", "5", " 1.5") + one(";", ", ", " ") + one("", "url=", "URL = ") + target + `"`
		page := one("", "<p>quiz", `<meta http-equiv="x">`) + "<meta " + one(equiv+" "+content, content+" "+equiv) + ">"
		if got, prompt := RefreshTarget(Scan([]byte(page), "text/html").Refresh); !prompt || got != target {
			t.Fatalf("%s gives %q", page, got)
		}
	})
}

func FuzzRefreshTarget(f *testing.F) {
	f.Add(` 5.9 , URL = '/a b'x`)
	f.Fuzz(func(t *testing.T, value string) {
		if got, prompt := RefreshTarget(value); !strings.Contains(value, got) || prompt && got == "" {
			t.Errorf("got %q, %t", got, prompt)
		}
	})
}
