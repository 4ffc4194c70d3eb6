package check

import (
	"bytes"
	"fmt"
	"net/http"
	"strings"

	"github.com/ardprobe/ardprobe/crawler/fetch"
	"github.com/ardprobe/ardprobe/internal/plain"
	"github.com/ardprobe/ardprobe/results/evidence"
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

// remedy says what a publisher can do about a request that showed nothing.
func remedy(reason evidence.Reason) string {
	switch reason {
	case evidence.RobotsDisallow:
		return "allow the path in robots.txt, for * or " + fetch.Token
	case evidence.RobotsUnreachable:
		return "make /robots.txt answer 200 or 404"
	case evidence.Challenge, http.StatusUnauthorized, http.StatusForbidden, http.StatusTooManyRequests:
		return "let clients that are not browsers through, as registries are shut out too"
	case evidence.Gate:
		return "let /.well-known/ and /robots.txt through without it, as no client can fill in a form"
	case evidence.CertExpired, evidence.CertName, evidence.CertUntrusted, evidence.IssuerUnreachable:
		return "install a valid certificate, with its intermediates"
	case evidence.TLSFailed:
		return "offer TLS 1.2 or 1.3, with an ECDHE cipher suite"
	case evidence.BadEncoding:
		return "make Content-Encoding name the one compression that the body really has"
	case evidence.ForbiddenAddress:
		return "to check a private site, name its range with --allow-net"
	case evidence.Refused, evidence.NXDomain, evidence.NoAddress:
		return "check the name and the port, and that the server is running"
	case evidence.Timeout:
		return "try a longer --timeout, or another network"
	default:
		return "correct that, and check again"
	}
}

func entries(n int) string { return plain.Count(n, "entry") }

func words(name fmt.Stringer) string { return strings.ReplaceAll(name.String(), "_", " ") }
