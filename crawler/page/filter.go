package page

import (
	"bytes"
	"iter"
	"strconv"
	"strings"
)

// maySignal is a cheap test that lets most pages skip the tokenizer. It may say yes in vain, but
// never says no to a page in which the tokenizer would find something. Each search starts from a
// byte that is rare in pages, since the processor finds single bytes fastest.
func maySignal(body []byte) bool {
	// UTF-16 and ISO-2022-JP, which have NUL and escape bytes, can spell ASCII in other ways.
	return bytes.IndexByte(body, 0) >= 0 || bytes.IndexByte(body, 0x1b) >= 0 ||
		mayLink(body, 'k') || mayLink(body, 'K') || mayHoldIdentifier(body) || mayRefresh(body, 'q') || mayRefresh(body, 'Q')
}

// mayRefresh looks at the value after every "http-equiv" that has the letter given.
func mayRefresh(body []byte, q byte) bool {
	for at := range positions(body, q) {
		if !hasAt(body, at-len("http-e"), "http-equiv") {
			continue
		}
		value := bytes.TrimLeft(body[at+len("quiv"):], " \t\r\n\f=\"'")
		if hasAt(value, 0, "refresh") || bytes.IndexByte(value[:min(len(value), len("refresh"))], '&') >= 0 {
			return true
		}
	}
	return false
}

func positions(text []byte, c byte) iter.Seq[int] {
	return func(yield func(int) bool) {
		for at := 0; ; at++ {
			next := bytes.IndexByte(text[at:], c)
			if at += next; next < 0 || !yield(at) {
				return
			}
		}
	}
}

// hasAt reports whether text holds the lower-case word at that offset, in any letter case.
func hasAt(text []byte, at int, word string) bool {
	if at < 0 || at+len(word) > len(text) {
		return false
	}
	for i := range len(word) {
		if text[at+i]|0x20 != word[i] {
			return false
		}
	}
	return true
}

// mayHoldIdentifier looks for "urn:ai", and for a JSON escape of one of its characters.
func mayHoldIdentifier(text []byte) bool {
	for at := range positions(text, ':') {
		if hasAt(text, at-len("urn"), "urn:ai") {
			return true
		}
	}
	for at := range positions(text, '\\') {
		if hasAt(text, at+1, "u00") && at+len(`\u0000`) <= len(text) {
			c, err := strconv.ParseUint(string(text[at+4:at+6]), 16, 8)
			if err == nil && strings.IndexByte("urn:aiURNAI", byte(c)) >= 0 {
				return true
			}
		}
	}
	return false
}

// mayLink looks at every "<link" that ends in the letter given.
func mayLink(body []byte, k byte) bool {
	end := 0
	for at := range positions(body, k) {
		if !hasAt(body, at-len("<lin"), "<link") {
			continue
		}
		if at < end {
			// One of the two is no tag. Reading both would take quadratic time on a hostile page.
			return true
		}
		var hinted bool
		if end, hinted = readLinkTag(body, at+1); hinted {
			return true
		}
	}
	return false
}

// readLinkTag walks a tag's attributes by the tokenizer's rules, and reports where they end and
// whether a rel among them might name ARD.
func readLinkTag(body []byte, at int) (end int, hinted bool) {
	skip := func(while func(byte) bool) {
		for at < len(body) && while(body[at]) {
			at++
		}
	}
	for {
		skip(func(c byte) bool { return isSpace(c) || c == '/' })
		if at >= len(body) || body[at] == '>' {
			return at, false
		}
		name := at
		at++
		skip(func(c byte) bool { return !isSpace(c) && c != '/' && c != '>' && c != '=' })
		isRel := at-name == len("rel") && hasAt(body, name, "rel")
		skip(isSpace)
		if at == len(body) || body[at] != '=' {
			continue
		}
		at++
		skip(isSpace)
		var value []byte
		if at < len(body) && (body[at] == '"' || body[at] == '\'') {
			value, _, _ = bytes.Cut(body[at+1:], body[at:at+1])
			at += len(value) + 2
		} else {
			start := at
			skip(func(c byte) bool { return !isSpace(c) && c != '>' })
			value = body[start:at]
		}
		if isRel && mayNameARD(value) {
			return at, true
		}
	}
}

func isSpace(c byte) bool { return c == ' ' || c == '\n' || c == '\t' || c == '\r' || c == '\f' }

func mayNameARD(rel []byte) bool {
	for at, c := range rel {
		if c == '&' || c|0x20 == 'a' && (hasAt(rel, at, "ard") || hasAt(rel, at, "ai-catalog")) {
			return true
		}
	}
	return false
}
