package check

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/ardprobe/ardprobe/internal/plain"
)

const (
	shownPerCode = 5
	shownPerList = 10
	// longestText keeps a site from filling the screen.
	longestText = 1000
)

// terminal is text to print. Everything on it from a site goes through labelled, which escapes it.
type terminal struct{ bytes.Buffer }

func (out *terminal) line(depth int, format string, args ...any) {
	out.labelled(depth, "", fmt.Sprintf(format, args...))
}

// labelled writes a head, and beside it a text that is wrapped between words.
func (out *terminal) labelled(depth int, head, text string) {
	if runes := []rune(text); len(runes) > longestText {
		text = string(runes[:longestText/2]) + " ... " + string(runes[len(runes)-longestText/2:])
	}
	head = strings.Repeat("  ", depth) + head
	out.WriteString(plain.Wrap(head, strings.Repeat(" ", len(head)+2), text))
}

func (out *terminal) section(title string) {
	out.WriteByte('\n')
	out.line(0, "%s", title)
}

func (out *terminal) more(depth, n int) {
	if n > 0 {
		out.line(depth, "and %d more; see --json", n)
	}
}

func entries(n int) string { return plain.Count(n, "entry") }

func words(name fmt.Stringer) string { return strings.ReplaceAll(name.String(), "_", " ") }
