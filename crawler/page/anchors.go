package page

import (
	"bytes"
	"cmp"
	"iter"
	"strings"

	"golang.org/x/net/html"
)

// These bound what is read of an anchor.
const (
	maxAnchorTag   = 2 << 10
	maxAnchorLabel = 200
)

// Anchor is a link for people to follow or, if IsBase is set, the base element against which links are resolved.
type Anchor struct {
	Href, Label string
	IsBase      bool
}

// Anchors yields a page's links and its first base element, at a small part of the cost of a tokenizer. It
// leaves out links that the site marks as not its own word, by rel="nofollow" or "ugc".
func Anchors(body []byte) iter.Seq[Anchor] {
	return func(yield func(Anchor) bool) {
		hasBase, next := false, 0
		for at := range positions(body, '<') {
			switch isBase := !hasBase && opens(body, at, "base"); {
			case at < next:
			case hasAt(body, at, "<!--"):
				next = endOf(body, at+len("<!"), "-->")
			case opens(body, at, "script"):
				next = endOf(body, at, "</script")
			case isBase || opens(body, at, "a"):
				tag, length := readAnchorTag(body[at:min(len(body), at+maxAnchorTag)])
				if next = at + length; tag.href == nil || tag.disowned {
					continue
				}
				anchor := Anchor{Href: html.UnescapeString(string(tag.href)), IsBase: isBase}
				if hasBase = hasBase || isBase; !isBase {
					text := labelOf(body[next:min(len(body), next+maxAnchorTag)])
					anchor.Label = html.UnescapeString(cmp.Or(text, string(tag.label[:min(len(tag.label), maxAnchorLabel)])))
				}
				if !yield(anchor) {
					return
				}
			}
		}
	}
}

// AppendHTML appends the anchor as an element.
func (a Anchor) AppendHTML(page []byte) []byte {
	if a.IsBase {
		return append(page, `<base href="`+html.EscapeString(a.Href)+`">`...)
	}
	return append(page, `<a href="`+html.EscapeString(a.Href)+`">`+html.EscapeString(a.Label)+`</a>`...)
}

// opens reports whether a start tag with that name begins at the offset.
func opens(body []byte, at int, name string) bool {
	end := at + len("<") + len(name)
	return hasAt(body, at+1, name) && end < len(body) && (isSpace(body[end]) || body[end] == '>')
}

// endOf returns the offset past the next closing mark, or else the end of the page.
func endOf(body []byte, from int, mark string) int {
	for at := range positions(body[from:], mark[0]) {
		if hasAt(body, from+at, mark) {
			return from + at + len(mark)
		}
	}
	return len(body)
}

type anchorTag struct {
	// label is the aria-label or title, which names a link that shows only an icon.
	href, label []byte
	disowned    bool
}

// readAnchorTag reads the tag that text begins with. One that does not end there gives nothing, and takes
// up the whole text, so that a page of such tags is read only once.
func readAnchorTag(text []byte) (tag anchorTag, length int) {
	for at := 0; at < len(text); at++ {
		if text[at] == '>' {
			return tag, at + 1
		}
		if text[at] != '=' {
			continue
		}
		before := bytes.TrimSpace(text[:at])
		named := func(name string) bool {
			start := len(before) - len(name)
			return start > 0 && hasAt(before, start, name) && strings.IndexByte(" \t\r\n\f\"'/", before[start-1]) >= 0
		}
		for at++; at < len(text) && isSpace(text[at]); {
			at++
		}
		var value []byte
		if start := at; at < len(text) && (text[at] == '"' || text[at] == '\'') {
			value, _, _ = bytes.Cut(text[at+1:], text[at:at+1])
			at += len(value) + 1
		} else {
			for at < len(text) && !isSpace(text[at]) && text[at] != '>' {
				at++
			}
			value, at = text[start:at], at-1
		}
		switch {
		case tag.href == nil && named("href"):
			tag.href = value
		case named("aria-label"), named("title"):
			tag.label = value
		case named("rel"):
			value = bytes.ToLower(value)
			tag.disowned = bytes.Contains(value, []byte("nofollow")) || bytes.Contains(value, []byte("ugc"))
		}
	}
	return anchorTag{}, len(text)
}

// labelOf returns the text up to the end of an anchor, with a space in the place of each tag inside it.
func labelOf(rest []byte) string {
	label := make([]byte, 0, maxAnchorLabel+1)
	for len(label) < maxAnchorLabel {
		end := bytes.IndexByte(rest, '<')
		if end < 0 {
			end = len(rest)
		}
		if text := bytes.TrimSpace(rest[:end]); len(text) > 0 {
			label = append(append(label, text[:min(len(text), maxAnchorLabel-len(label))]...), ' ')
		}
		if rest = rest[end:]; len(rest) == 0 || hasAt(rest, 0, "</a>") || opens(rest, 0, "a") {
			break
		}
		// A tag that never ends must not hide the next anchor, or every anchor would be read to the limit.
		for rest = rest[1:]; len(rest) > 0 && rest[0] != '>' && rest[0] != '<'; {
			rest = rest[1:]
		}
		rest = bytes.TrimPrefix(rest, []byte(">"))
	}
	return string(bytes.TrimSpace(label))
}
