package fetch

import (
	"bytes"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html"

	"github.com/ardprobe/ardprobe/results/evidence"
)

// maxWaitingText leaves room for a line such as "Checking your browser, please wait".
const maxWaitingText = 80

// blankPage is a page that shows a visitor next to nothing, and loads no app that could.
type blankPage struct {
	titled bool
	// refresh is the content of a meta refresh.
	refresh string
	// code is what runs without a click.
	code []byte
	text int
}

var (
	// mountPoints are the ids of the elements that common frameworks fill.
	mountPoints = []string{"root", "app", "main", "__next", "__nuxt", "___gatsby", "svelte", "q-app"}
	// contentTags give a visitor something to see or do.
	contentTags = []string{"a", "button", "select", "textarea", "iframe", "frame", "video", "canvas", "table", "app-root"}
)

// readBlankPage stops at the first sign of content, which an ordinary page has within a few tags.
func readBlankPage(body []byte) (page blankPage, blank bool) {
	tokens := html.NewTokenizer(bytes.NewReader(body))
	var inside string
	for page.text <= maxWaitingText {
		switch tokens.Next() {
		case html.ErrorToken:
			return page, true
		case html.TextToken:
			page.addText(inside, bytes.TrimSpace(tokens.Raw()))
		case html.StartTagToken, html.SelfClosingTagToken:
			tag := tokens.Token()
			inside = tag.Data
			if page.addTag(tag) {
				return page, false
			}
		default:
			inside = ""
		}
	}
	return page, false
}

func (p *blankPage) addText(inside string, text []byte) {
	switch inside {
	case "script":
		p.code = append(append(p.code, text...), '\n')
	case "title":
		p.titled = len(text) > 0
	case "style", "noscript":
	default:
		p.text += utf8.RuneCount(text)
	}
}

func (p *blankPage) addTag(tag html.Token) (isContent bool) {
	attribute := func(name string) string {
		if i := slices.IndexFunc(tag.Attr, func(a html.Attribute) bool { return a.Key == name }); i >= 0 {
			return strings.ToLower(tag.Attr[i].Val)
		}
		return ""
	}
	switch tag.Data {
	case "script":
		// F5's challenge loads the rest of itself from /TSPD/.
		source, kind := attribute("src"), attribute("type")
		return source != "" && !strings.HasPrefix(source, "/tspd/") || kind == "module" || strings.Contains(kind, "ld+json")
	case "link":
		return slices.ContainsFunc(strings.Fields(attribute("rel")), func(rel string) bool { return rel == "ard" || rel == "ai-catalog" })
	case "meta":
		if attribute("http-equiv") == "refresh" {
			p.refresh = attribute("content")
		}
	case "body":
		p.code = append(p.code, attribute("onload")+"\n"...)
	}
	return slices.Contains(contentTags, tag.Data) || slices.Contains(mountPoints, attribute("id"))
}

var (
	// promptReload is a refresh within ten seconds, and its URL if it has one. A webcam's page reloads itself more slowly.
	promptReload = regexp.MustCompile(`(?i)^\s*(?:\d|10)(?:\.\d*)?(?:[;,\s]+(?:url\s*=\s*)?["']?([^"']*)["']?)?$`)
	goesTo       = regexp.MustCompile(`location(?:\.href|\.replace|\.assign)?\s*[=(]\s*["']([^"']+)["']\s*(?:[;)}\n]|$)`)
	setsCookie   = regexp.MustCompile(`(\.cookie|\[["']cookie["']\])\s*=[^=]`)
	reloads      = regexp.MustCompile(`location(\.reload|\[["']reload["']\])|history\.go\(0?\)|` +
		`location(\.href|\.replace|\.assign)?\s*[=(]\s*(\w+\.)*(location(\.href|\.pathname)?|URL)\s*([;)}"'\n]|\.split\(["']#|\+\s*(["'][?&]|(\w+\.)*location\.search))`)
)

// onlySetsCookie reports whether a page does nothing but set a cookie and load itself again, which
// is how many hosters keep out clients that run no scripts.
func onlySetsCookie(body []byte, header http.Header, url string) bool {
	inHeader := len(header["Set-Cookie"]) > 0
	if !inHeader && !bytes.Contains(body, []byte("cookie")) {
		return false
	}
	page, blank := readBlankPage(body)
	if !blank || !inHeader && !setsCookie.Match(page.code) {
		return false
	}
	// A wall may add a query to the URL, to count the attempts.
	leadsBack := func(match []string) bool {
		if match == nil {
			return false
		}
		target, _, _ := strings.Cut(evidence.Resolve(url, match[1]), "?")
		own, _, _ := strings.Cut(url, "?")
		return strings.EqualFold(target, own)
	}
	return reloads.Match(page.code) || leadsBack(goesTo.FindStringSubmatch(string(page.code))) ||
		leadsBack(promptReload.FindStringSubmatch(page.refresh)) || leadsBack(promptReload.FindStringSubmatch(header.Get("Refresh")))
}
