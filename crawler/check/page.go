package check

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/ardprobe/ardprobe/internal/plain"
)

const (
	shownOfAKind = 5
	shownOfAList = 10
	width        = 100
	// longestText keeps a site from filling the screen.
	longestText = 1000
)

// page is text for a terminal. Everything on it from a site goes through hang, which keeps it inert.
type page struct{ bytes.Buffer }

func (p *page) line(depth int, format string, args ...any) {
	p.hang(depth, "", fmt.Sprintf(format, args...))
}

// hang writes a head, and beside it a text that is folded between words.
func (p *page) hang(depth int, head, text string) {
	if runes := []rune(text); len(runes) > longestText {
		text = string(runes[:longestText/2]) + " ... " + string(runes[len(runes)-longestText/2:])
	}
	line := strings.Repeat("  ", depth) + head
	indent := strings.Repeat(" ", len(line)+2)
	for i, word := range strings.Split(plain.Line(text), " ") {
		switch {
		case i == 0:
			line += word
		case len(line)+len(word) < width:
			line += " " + word
		default:
			p.WriteString(line + "\n")
			line = indent + word
		}
	}
	p.WriteString(line + "\n")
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
