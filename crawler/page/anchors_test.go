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

func cutDown(page []byte) (cut []byte) {
	for anchor := range Anchors(page) {
		cut = anchor.AppendHTML(cut)
	}
	return cut
}

func TestAnchorsKeepsTheLinksThatATokenizerFinds(t *testing.T) {
	pieces := rapid.SampledFrom([]string{
		`<a href="/%d">x</a>`, `<A HREF='/%d'>`, "<a\n class = \"a>b\" href=/%d>it's</a>", `<a title='say "hi"' href="/%d?a&amp;b"><svg><path d="M0"/></svg>`,
		`<abbr href="/%d">`, `<a name=%d>`, `<p>%d < 5`, `<base href="/%d">`, `</a>%d`, `<area href="/%d">`,
		`<!-- <a href="/%d"> -->`, `<!-->%d`, `<SCRIPT>x = '<a href="/%d">'</Script>`, `<a data-href="/x" href = '/%d"&lt;' href=/y>`, `<a href="" id=%d>`, `<a x="1"href=/%d>`,
	})
	rapid.Check(t, func(t *rapid.T) {
		var page []byte
		for i, piece := range rapid.SliceOfN(pieces, 0, 40).Draw(t, "pieces") {
			page = fmt.Appendf(page, piece, i)
		}
		if got, want := hrefsOf(cutDown(page)), hrefsOf(page); !slices.Equal(got, want) {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}

func TestAnchorsGivesLabelsAndTheFirstBase(t *testing.T) {
	page := `<base href=/x><base href=/y><a href=1><b>For</b> d&eacute;v</a> no <a href=3 aria-label="<API>"><img></a>` +
		`<a href=4 rel="noopener UGC">x</a><a rel=nofollow href=5>x</a>`
	got := cutDown([]byte(page))
	if want := `<base href="/x"><a href="1">For dév</a><a href="3">&lt;API&gt;</a>`; string(got) != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

// A label that ran on past the next anchor would have each part of the page read hundreds of times.
func TestALabelEndsAtTheNextAnchor(t *testing.T) {
	for _, anchor := range []string{"<a\nhref=x>y", "<a href=x>y<", "<a href=x>y<b "} {
		for got := range Anchors([]byte(strings.Repeat(anchor, 3))) {
			if got.Label != "y" {
				t.Errorf("%q has the label %q", anchor, got.Label)
			}
		}
	}
}

func BenchmarkAnchorsOfHostilePages(b *testing.B) {
	for _, piece := range []string{"<a href=x>", "<a\nhref=x>", "<a href=x><", `<a href="`, "<a ====", "<!--", "<script>", "<", "<a href=//x.test/&amp;>y<b>"} {
		page := bytes.Repeat([]byte(piece), MaxBytes/len(piece))
		b.Run(piece, func(b *testing.B) {
			for b.Loop() {
				cutDown(page)
			}
		})
	}
}

func FuzzAnchors(f *testing.F) {
	f.Add([]byte(`<base href="/"><a href='x' b="<a ">text<i>`))
	f.Fuzz(func(t *testing.T, page []byte) {
		for anchor := range Anchors(page) {
			// An entity may stand for more bytes than it has.
			if len(anchor.Href) > 2*maxAnchorTag || len(anchor.Label) > 2*maxAnchorLabel {
				t.Fatalf("got %+v", anchor)
			}
		}
	})
}
