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

// page is text for a terminal. Everything on it from a site goes through labelled, which escapes it.
type page struct{ bytes.Buffer }

func (p *page) line(depth int, format string, args ...any) {
	p.labelled(depth, "", fmt.Sprintf(format, args...))
}

// labelled writes a head, and beside it a text that is wrapped between words.
func (p *page) labelled(depth int, head, text string) {
	if runes := []rune(text); len(runes) > longestText {
		text = string(runes[:longestText/2]) + " ... " + string(runes[len(runes)-longestText/2:])
	}
	head = strings.Repeat("  ", depth) + head
	p.WriteString(plain.Wrap(head, strings.Repeat(" ", len(head)+2), text))
}

func (p *page) section(title string) {
	p.WriteByte('\n')
	p.line(0, "%s", title)
}

func (p *page) more(depth, n int) {
	if n > 0 {
		p.line(depth, "and %d more; see --json", n)
	}
}
