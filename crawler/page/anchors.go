package page

import "bytes"

// These bound what is kept of a page: its anchors, and the tag and the text of each.
const (
	maxAnchors    = 256
	maxAnchorTag  = 2 << 10
	maxAnchorText = 200
)

// Anchors returns a page cut down to its base element and the anchors that keep accepts, each with its
// text. A DOM of those costs a small part of the whole page's. It is a byte search, so it also finds
// the anchors in comments and scripts.
func Anchors(body []byte, keep func(anchor []byte) bool) (cut []byte) {
	kept, hasBase, next := 0, false, 0
	for at := range positions(body, '<') {
		isBase := !hasBase && opens(body, at, "base")
		if at < next || !isBase && !opens(body, at, "a") {
			continue
		}
		tag := wholeTag(body[at:min(len(body), at+maxAnchorTag)])
		if next = at + len(tag); tag == nil {
			// Skipping what was searched keeps the time linear in a page of tags that never end.
			next = at + maxAnchorTag
			continue
		}
		start := len(cut)
		if cut = append(cut, tag...); isBase {
			hasBase = true
			continue
		}
		cut = append(appendText(cut, body[next:min(len(body), next+maxAnchorTag)]), "</a>"...)
		if !keep(cut[start:]) {
			cut = cut[:start]
		} else if kept++; kept == maxAnchors {
			break
		}
	}
	if kept == 0 {
		return nil
	}
	return cut
}

// opens reports whether a start tag with that name and some attribute begins at the offset.
func opens(body []byte, at int, name string) bool {
	end := at + len("<") + len(name)
	return hasAt(body, at+1, name) && end < len(body) && body[end] <= ' '
}

// wholeTag returns the tag that text begins with, or nil if it does not end there.
func wholeTag(text []byte) []byte {
	var previous byte
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '>':
			return text[:i+1]
		case (c == '"' || c == '\'') && previous == '=':
			length := bytes.IndexByte(text[i+1:], c)
			if length < 0 {
				return nil
			}
			i, previous = i+1+length, c
		case c > ' ':
			previous = c
		}
	}
	return nil
}

// appendText appends an anchor's text, with a space in the place of each tag inside it.
func appendText(cut, rest []byte) []byte {
	for limit := len(cut) + maxAnchorText; len(rest) > 0 && len(cut) < limit; {
		text, tag, _ := bytes.Cut(rest, []byte("<"))
		text = bytes.TrimSpace(text)
		if cut = append(cut, text[:min(len(text), limit-len(cut))]...); hasAt(tag, 0, "/a>") || hasAt(tag, 0, "a ") {
			break
		}
		if _, rest, _ = bytes.Cut(tag, []byte(">")); len(text) > 0 {
			cut = append(cut, ' ')
		}
	}
	return cut
}
