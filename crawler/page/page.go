// Package page finds what matters to ARD in a home page and its headers, without building a DOM.
package page

import (
	"bytes"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html"
	"golang.org/x/net/html/charset"

	"github.com/ardprobe/ardprobe/results/evidence"
)

// MaxBytes is the largest page that callers should read.
const MaxBytes = 8 << 20

// These bound what outlives the page. Both are far more than a caller would follow.
const (
	maxLinks = 64
	maxHref  = 8 << 10
)

// Link is a reference to a manifest.
type Link struct {
	// Relation is evidence.RelARD, evidence.RelAICatalog or evidence.RelBoth.
	Relation string
	Href     string
}

func addLink(links []Link, relation, href string) []Link {
	link := Link{relation, clip(href)}
	if len(links) == maxLinks || slices.Contains(links, link) {
		return links
	}
	return append(links, link)
}

func clip(href string) string { return strings.Clone(href[:min(len(href), maxHref)]) }

// Signals are the parts of a page that may lead to entries.
type Signals struct {
	// Base is the href of the page's base element.
	Base  string
	Links []Link
	// Blocks are the JSON-LD scripts that may hold an ARD identifier.
	Blocks [][]byte
	// Refresh is the content of the first meta refresh.
	Refresh string
}

// Scan reads a page as a browser's tokenizer would. The result does not refer to body.
func Scan(body []byte, contentType string) Signals {
	if !maySignal(body) {
		return Signals{}
	}
	return tokenize(body, contentType)
}

// decode takes UTF-8 for what it is, unless the header or a byte-order mark says otherwise. The
// library guesses from the first KiB alone.
func decode(body []byte, contentType string) io.Reader {
	encoding, name, certain := charset.DetermineEncoding(body, contentType)
	if !certain && name == "windows-1252" && utf8.Valid(body) {
		return bytes.NewReader(body)
	}
	return encoding.NewDecoder().Reader(bytes.NewReader(body))
}

func tokenize(body []byte, contentType string) Signals {
	var signals Signals
	tokens := html.NewTokenizer(decode(body, contentType))
	var inBlock, hasBase bool
	templates := 0
	for {
		kind := tokens.Next()
		if kind == html.ErrorToken {
			return signals
		}
		if kind == html.TextToken && inBlock && mayHoldIdentifier(tokens.Raw()) {
			signals.Blocks = append(signals.Blocks, bytes.Clone(tokens.Raw()))
		}
		inBlock = false
		name, _ := tokens.TagName()
		if kind == html.SelfClosingTagToken && string(name) != "script" {
			// An inline SVG's <title/> or <style/> must not swallow the rest of the page.
			tokens.NextIsNotRawText()
		}
		switch opens := kind == html.StartTagToken || kind == html.SelfClosingTagToken; {
		case string(name) == "template" && opens:
			templates++
		case string(name) == "template" && kind == html.EndTagToken:
			templates = max(0, templates-1)
		case !opens || templates > 0:
			// What a template holds is no part of the document.
		case string(name) == "script":
			mediaType, _, _ := strings.Cut(readAttributes(tokens).mediaType.value, ";")
			inBlock = strings.EqualFold(strings.TrimSpace(mediaType), "application/ld+json")
		case string(name) == "base" && !hasBase:
			href := readAttributes(tokens).href
			signals.Base, hasBase = clip(href.value), href.present
		case string(name) == "meta" && signals.Refresh == "":
			// The tokenizer takes what a noscript element holds for text, as a browser with scripts does.
			if a := readAttributes(tokens); strings.EqualFold(a.httpEquiv.value, "refresh") {
				signals.Refresh = clip(a.content.value)
			}
		case string(name) == "link":
			if a := readAttributes(tokens); a.href.present && relation(a.rel.value) != "" {
				signals.Links = addLink(signals.Links, relation(a.rel.value), a.href.value)
			}
		}
	}
}

type attribute struct {
	value   string
	present bool
}

type attributes struct{ rel, href, mediaType, httpEquiv, content attribute }

// readAttributes keeps the first of a repeated attribute, as browsers do.
func readAttributes(tokens *html.Tokenizer) (a attributes) {
	for more := true; more; {
		var name, value []byte
		var into *attribute
		name, value, more = tokens.TagAttr()
		switch string(name) {
		case "rel":
			into = &a.rel
		case "href":
			into = &a.href
		case "type":
			into = &a.mediaType
		case "http-equiv":
			into = &a.httpEquiv
		case "content":
			into = &a.content
		}
		if into != nil && !into.present {
			*into = attribute{string(value), true}
		}
	}
	return a
}

// relation returns the ARD relations in a list of them, or "".
func relation(list string) string {
	var current, older bool
	for token := range strings.FieldsSeq(list) {
		current = current || strings.EqualFold(token, evidence.RelARD)
		older = older || strings.EqualFold(token, evidence.RelAICatalog)
	}
	switch {
	case current && older:
		return evidence.RelBoth
	case current:
		return evidence.RelARD
	case older:
		return evidence.RelAICatalog
	default:
		return ""
	}
}
