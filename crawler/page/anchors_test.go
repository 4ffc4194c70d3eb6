package page

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/html"
	"pgregory.net/rapid"
)

func hrefsOf(page []byte) (hrefs []string) {
	for tokens := html.NewTokenizer(bytes.NewReader(page)); tokens.Next() != html.ErrorToken; {
		token := tokens.Token()
		if i := slices.IndexFunc(token.Attr, func(a html.Attribute) bool { return a.Key == "href" }); i >= 0 && token.Data == "a" {
			hrefs = append(hrefs, token.Attr[i].Val)
		}
	}
	return hrefs
}

func keepAll([]byte) bool { return true }

func TestAnchorsKeepsTheLinksThatATokenizerFinds(t *testing.T) {
	pieces := rapid.SampledFrom([]string{
		`<a href="/%d">x</a>`, `<A HREF='/%d'>`, "<a\n class = \"a>b\" href=/%d>it's</a>", `<a title='say "hi"' href="/%d?a&amp;b"><svg><path d="M0"/></svg>`,
		`<abbr href="/%d">`, `<a name=%d>`, `<p>%d < 5`, `<base href="/%d">`, `</a>%d`, `<area href="/%d">`,
	})
	rapid.Check(t, func(t *rapid.T) {
		var page []byte
		for i, piece := range rapid.SliceOfN(pieces, 0, 40).Draw(t, "pieces") {
			page = fmt.Appendf(page, piece, i)
		}
		if got, want := hrefsOf(Anchors(page, keepAll)), hrefsOf(page); !slices.Equal(got, want) {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}

func TestAnchorsKeepsTextAndBounds(t *testing.T) {
	got := Anchors([]byte(`<base href=/x><base href=/y><a href=1><b>For</b> developers</a> no <a href=2>drop</a>`), func(a []byte) bool { return !bytes.Contains(a, []byte("drop")) })
	if want := `<base href=/x><a href=1>For developers</a>`; string(got) != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if got := len(hrefsOf(Anchors([]byte(strings.Repeat("<a href=x>", maxAnchors+1)), keepAll))); got != maxAnchors {
		t.Errorf("%d anchors", got)
	}
}

func FuzzAnchors(f *testing.F) {
	f.Add([]byte(`<base href="/"><a href='x' b="<a ">text<i>`))
	f.Fuzz(func(t *testing.T, page []byte) {
		if cut := Anchors(page, keepAll); len(cut) > (maxAnchors+1)*(maxAnchorTag+maxAnchorText+len(" </a>")) {
			t.Fatalf("%d bytes", len(cut))
		}
	})
}
