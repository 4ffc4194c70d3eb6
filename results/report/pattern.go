package report

import (
	"bytes"
	"crypto/sha256"
	"slices"
	"strings"
	"unicode/utf8"
)

// patternOf hashes a document without the name of the site that serves it, so that a platform's
// template gives one pattern for all its customers. Letter case, spacing, punctuation inside names
// and whatever stands beside the entries make no difference.
func patternOf(doc parsed, host, site string) Hash {
	label, _, _ := strings.Cut(site, ".")
	var names [][]byte
	for _, name := range []string{host, "www." + site, site, label} {
		names = append(names, slices.DeleteFunc([]byte(name), func(c byte) bool { return !inWord(c) }))
	}
	parts := [][]byte{doc.body}
	if len(doc.entries) > 0 {
		parts = parts[:0]
		for _, entry := range doc.entries {
			parts = append(parts, entry.Raw)
		}
	}
	sum := sha256.New()
	var masked []byte
	for _, part := range parts {
		masked = appendMasked(masked[:0], bytes.ToLower(part), names)
		sum.Write(masked)
	}
	return Hash(sum.Sum(nil))
}

// appendMasked appends the words of text, with a mark in the place of each name.
func appendMasked(masked, text []byte, names [][]byte) []byte {
	for len(text) > 0 {
		word, rest := nextWord(text)
		for _, name := range names {
			if after, ok := cutName(text, name); ok {
				word, rest = []byte{0}, after
				break
			}
		}
		masked, text = append(append(masked, word...), ' '), rest
	}
	return masked
}

// cutName reports whether the first words of text spell the name, as "Joe's Pizza" spells joespizza.
func cutName(text, name []byte) (rest []byte, ok bool) {
	for len(name) > 0 {
		var word []byte
		word, text = nextWord(text)
		if name, ok = bytes.CutPrefix(name, word); !ok || len(word) == 0 {
			return nil, false
		}
	}
	return text, ok
}

func nextWord(text []byte) (word, rest []byte) {
	start := 0
	for start < len(text) && !inWord(text[start]) {
		start++
	}
	end := start
	for end < len(text) && inWord(text[end]) {
		end++
	}
	return text[start:end], text[end:]
}

func inWord(c byte) bool { return 'a' <= c && c <= 'z' || '0' <= c && c <= '9' || c >= utf8.RuneSelf }
