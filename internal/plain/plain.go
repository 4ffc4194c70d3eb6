// Package plain writes text for people: it wraps lines, words counts, and escapes what a site or a user
// wrote, so that it cannot act on a terminal or a spreadsheet.
package plain

import (
	"strconv"
	"strings"
	"unicode"
)

// Line escapes everything in s that is not visible text: control characters, line
// breaks and the invisible characters that reorder what a terminal shows.
func Line(s string) string {
	var out strings.Builder
	for _, r := range s {
		if unicode.IsGraphic(r) {
			out.WriteRune(r)
		} else {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		}
	}
	return out.String()
}

// Lines is like Line, but keeps line feeds.
func Lines(s string) string {
	lines := strings.Split(s, "\n")
	for i, line := range lines {
		lines[i] = Line(line)
	}
	return strings.Join(lines, "\n")
}
