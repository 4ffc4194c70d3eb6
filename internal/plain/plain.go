// Package plain writes text for people: it wraps lines, words counts, and escapes what a site or a user
// wrote, so that it cannot act on a terminal or a spreadsheet.
package plain

import (
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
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

// FormulaStarts are the characters with which a spreadsheet starts a formula.
const FormulaStarts = "-=+@"

// A spreadsheet may start a cell after a semicolon too.
var formula = regexp.MustCompile(`(^|;)([ "]*[` + FormulaStarts + `])`)

// Cell is Line for a label in a CSV file: it also puts an apostrophe before whatever could start a formula.
func Cell(s string) string { return formula.ReplaceAllString(Line(s), "$1'$2") }

// width is the number of columns at which Wrap breaks a line.
const width = 100

// Number groups the digits of a count in threes: 12,345.
func Number(n int) string { return humanize.Comma(int64(n)) }

// Count joins a Number and a noun with a regular plural: "1 entry", "2,000 entries".
func Count(n int, noun string) string { return english.Plural(n, noun, "") }

// Wrap escapes text as Line does, and breaks it between words. The first line starts with head, and the
// others with indent. Every line ends in a line feed.
func Wrap(head, indent, text string) string {
	var out strings.Builder
	words := strings.Split(Line(text), " ")
	line := head + words[0]
	for _, word := range words[1:] {
		if len(line)+len(word) < width {
			line += " " + word
		} else {
			out.WriteString(line + "\n")
			line = indent + word
		}
	}
	return out.String() + line + "\n"
}
