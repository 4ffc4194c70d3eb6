package plain

import (
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
)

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
