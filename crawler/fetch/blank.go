package fetch

import (
	"bytes"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html"
)

// maxWaitingText leaves room for a line such as "Checking your browser, please wait".
const maxWaitingText = 80

// blankPage is a page that shows a visitor next to nothing, and loads no app that could.
type blankPage struct {
	titled bool
	// refreshes says that a meta element soon loads the same URL again.
	refreshes bool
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
			if inside = tag.Data; page.addTag(tag) {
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
		p.refreshes = p.refreshes || attribute("http-equiv") == "refresh" && promptReload.MatchString(attribute("content"))
	case "body":
		p.code = append(p.code, attribute("onload")+"\n"...)
	}
	return slices.Contains(contentTags, tag.Data) || slices.Contains(mountPoints, attribute("id"))
}

var (
	// promptReload is a refresh with no URL, within ten seconds. A webcam's page reloads itself more slowly.
	promptReload = regexp.MustCompile(`^\s*(\d|10)(\.\d*)?[;\s]*$`)
	setsCookie   = regexp.MustCompile(`(\.cookie|\[["']cookie["']\])\s*=[^=]`)
	reloads      = regexp.MustCompile(`location(\.reload|\[["']reload["']\])|history\.go\(0?\)|` +
		`location(\.href|\.replace|\.assign)?\s*[=(]\s*(\w+\.)*(location(\.href|\.pathname)?|URL)\s*([;)}"'\n]|\.split\(["']#|\+\s*(["'][?&]|(\w+\.)*location\.search))`)
)

// onlySetsCookie reports whether a page does nothing but set a cookie and load itself again, which
// is how many hosters keep out clients that run no scripts.
func onlySetsCookie(body []byte, header http.Header) bool {
	inHeader := len(header["Set-Cookie"]) > 0
	if !inHeader && !bytes.Contains(body, []byte("cookie")) {
		return false
	}
	page, blank := readBlankPage(body)
	return blank && (inHeader || setsCookie.Match(page.code)) &&
		(page.refreshes || promptReload.MatchString(header.Get("Refresh")) || reloads.Match(page.code))
}
