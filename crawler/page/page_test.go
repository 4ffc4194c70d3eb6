package page

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/net/html/charset"
	"pgregory.net/rapid"
)

const (
	tag    = `<link rel="ard" href="/m">`
	script = `<script type="application/ld+json">`
	entry  = `{"identifier":"urn:air:a.test:é"}`
	block  = script + entry + `</script>`
)

func encode(text, label string) string {
	encoding, _ := charset.Lookup(label)
	encoded, _ := encoding.NewEncoder().String(text)
	return encoded
}

func TestScan(t *testing.T) {
	link, blocks := Signals{Links: []Link{{"ard", "/m"}}}, Signals{Blocks: [][]byte{[]byte(entry)}}
	for _, c := range []struct {
		name, page, charset string
		want                Signals
	}{
		{"entities in rel", `<link rel="&#97;r&#x64;" href=/m>`, "", link},
		{"a bracket in an earlier attribute", `<link title="a>b" rel='x ARD' href=/m>`, "", link},
		{"slashes for spaces", `<link/rel="ard"/href="/m"/>`, "", link},
		{"the first of a repeated attribute", `<link rel=icon rel=ard href=/m>`, "", Signals{}},
		{"no href", `<link rel=ard>`, "", Signals{}},
		{"both relations", `<link rel="ai-catalog ard" href=/m>`, "", Signals{Links: []Link{{"ard ai-catalog", "/m"}}}},
		{"after an open quote in a comment", `<!-- <link title=" -->` + tag, "", link},
		{"in a template", `<template><template></template>` + tag + block + `</template>`, "", Signals{}},
		{"in a text area", `<textarea>` + tag + block + `</textarea>`, "", Signals{}},
		{"after an empty SVG title", `<svg><title/><style/></svg>` + block, "", blocks},
		{"the first base with an href", `<base target=a><base href=/b/><base href=/c/>` + tag, "", Signals{Base: "/b/", Links: link.Links}},
		{"a type with parameters", `<script type=" Application/LD+JSON; charset=utf-8">` + entry + `</script>`, "", blocks},
		{"undeclared UTF-8, late in the page", strings.Repeat(" ", 2000) + block, "", blocks},
		{"Latin-1", encode(block, "latin1"), "iso-8859-1", blocks},
		{"undeclared Latin-1", encode(block, "latin1"), "", blocks},
		{"UTF-16 with a mark", encode("\ufeff"+tag, "utf-16be"), "", link},
		{"UTF-16 by the header", encode(block, "utf-16le"), "utf-16le", blocks},
		{"a repeated link", strings.Repeat(tag, 1000), "", link},
	} {
		if got := Scan([]byte(c.page), "text/html; charset="+c.charset); !reflect.DeepEqual(got, c.want) {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestLinksAreBounded(t *testing.T) {
	var page strings.Builder
	for i := range 2 * maxLinks {
		fmt.Fprintf(&page, "<link rel=ard href=/%d%s>", i, strings.Repeat("a", maxHref))
	}
	if links := Scan([]byte(page.String()), "").Links; len(links) != maxLinks || len(links[0].Href) != maxHref {
		t.Errorf("kept %d links", len(links))
	}
}

func TestOrdinaryPageSkipsTheTokenizer(t *testing.T) {
	page := `<link rel=stylesheet href="/card.css?a&amp;b"><a rel=ard>Standard: a return:</a>` + script + `{"name":"\u00e9"}</script>`
	if maySignal([]byte(page)) {
		t.Error("the filter let it through")
	}
}

var charsets = []string{"", "utf-8", "latin1", "shift_jis", "gb18030", "big5", "euc-kr", "iso-2022-jp", "utf-16le", "utf-16be", "x-user-defined"}

type fataler interface{ Fatalf(string, ...any) }

func checkFilter(t fataler, page []byte, label string) {
	found := tokenize(page, "text/html; charset="+label)
	if len(found.Links)+len(found.Blocks) > 0 && !maySignal(page) {
		t.Fatalf("the filter hides %q in %q", found, page)
	}
}

func filterHidesNothing(t *rapid.T) {
	pick := func(choices ...string) string { return rapid.SampledFrom(choices).Draw(t, "choice") }
	noise := func() string {
		return strings.Join(rapid.SliceOfN(rapid.SampledFrom([]string{
			" ", "\f", "\n", "/", "=", `"`, "'", ">", "<", "x", "x=", `x="`, "<!--", "-->", "<link", "<LINK ", "rel", "\x81", "\xe3", "表", "<script>", "</script>",
		}), 0, 3).Draw(t, "noise"), "")
	}
	page := noise() + noise()
	if pick("link", "link", "block") == "link" {
		quote := pick("", `"`, "'")
		page += pick("<link", "<LINK", "<linK") + " href=/m " + noise() + pick("rel", "REL") + pick("=", " = ", "/=", "\n=") + quote +
			pick("ard", "ARD", "icon\tArd", "AI-Catalog", "&#97;rd", "ai&#x2d;catalog", "ard\u00a0x") + quote + noise() + ">"
	} else {
		page += script + `"` + pick("urn:air:", "URN:AI:", `\u0075rn:air:`, `urn\u003Aair:`) + `"` + noise()
	}
	label := rapid.SampledFrom(charsets).Draw(t, "charset")
	if label != "" && pick("raw", "encoded") == "encoded" {
		page = encode(strings.ToValidUTF8(page, ""), label)
	}
	checkFilter(t, []byte(page), label)
}

func TestFilterHidesNothing(t *testing.T) {
	for range 20 {
		rapid.Check(t, filterHidesNothing)
	}
}

func TestEverySpellingOfAnIdentifierIsSeen(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		identifier, spelt := rapid.SampledFrom([]string{"urn:air:a", "urn:ai:a", "URN:AIR:a"}).Draw(t, "identifier"), `"`
		for _, c := range identifier {
			spelt += fmt.Sprintf(rapid.SampledFrom([]string{"%c", "%c", `\u%04x`, `\u%04X`}).Draw(t, "form"), c)
		}
		var got string
		blocks := Scan([]byte(script+spelt+`"</script>`), "").Blocks
		if len(blocks) != 1 || json.Unmarshal(blocks[0], &got) != nil || got != identifier {
			t.Fatalf("%s gave %q", spelt, blocks)
		}
	})
}

func FuzzFilter(f *testing.F) {
	for i, page := range []string{tag, block, `<!--<link a='--><LINK rel = &#97;rd href>`, `<meta charset=gbk><link =x/rel=ard href=a>`} {
		f.Add([]byte(page), uint8(i))
	}
	f.Fuzz(func(t *testing.T, page []byte, label uint8) { checkFilter(t, page, charsets[int(label)%len(charsets)]) })
}
