package fetch

import (
	"bytes"
	"net/http"
	"strings"

	"golang.org/x/net/html"

	"github.com/ardprobe/ardprobe/results/evidence"
)

// maxChallengePage is more than nearly any firewall's challenge takes.
const maxChallengePage = 32 << 10

// challengeHeaders are sent only with a challenge or a block. Headers such as CF-Ray, which come
// with every answer from behind a firewall, prove nothing.
var challengeHeaders = []string{"Cf-Mitigated", "X-Amzn-Waf-Action", "X-Vercel-Mitigated", "Sg-Captcha", "X-Dd-B"}

// marker is text that only a challenge page of up to that size has in its scripts or attributes,
// or a whole element.
type marker struct {
	text    string
	maxSize int
}

// Akamai, Imperva, Fastly, HUMAN and Cloudflare add their scripts to ordinary pages too, so the path
// of such a script is no marker.
var challengeMarkers = []marker{
	{"_cf_chl_opt", maxChallengePage},                            // Cloudflare
	{"/orchestrate/chl_page/", maxChallengePage},                 // Cloudflare
	{"gokuProps", maxChallengePage},                              // AWS WAF
	{".captcha-delivery.com/", 4 << 10},                          // DataDome
	{`content="px-captcha"`, maxChallengePage},                   // HUMAN
	{`id="px-captcha"`, 4 << 10},                                 // HUMAN
	{"sec-cpt-if", 8 << 10},                                      // Akamai
	{"sec-if-cpt-container", 8 << 10},                            // Akamai
	{"bm-verify=", 8 << 10},                                      // Akamai
	{"/_Incapsula_Resource?CWUDNSAI=", 4 << 10},                  // Imperva
	{"/_Incapsula_Resource?SWUDNSAI=", 4 << 10},                  // Imperva
	{"/_Incapsula_Resource?", 256},                               // Imperva, with no room for anything but the script
	{"<title>Pardon Our Interruption</title>", maxChallengePage}, // Imperva
	{"<title>Request Rejected</title>", 1 << 10},                 // F5
	{`window["bobcmn"]`, 8 << 10},                                // F5, with no room for anything but the script
	{"<title>Client Challenge</title>", 4 << 10},                 // Fastly
	{"sucuri_cloudproxy_js", 8 << 10},                            // Sucuri
	{"/.well-known/sgcaptcha/", 4 << 10},                         // SiteGround
	{"anubis_challenge", maxChallengePage},                       // Anubis
	{"/ddos-guard/js-challenge/", 8 << 10},                       // DDoS-Guard
	{"captcha.perfdrive.com/", maxChallengePage},                 // Radware
	{"wsidchk", maxChallengePage},                                // Imunify360
	{"toHex(slowAES.decrypt(", 4 << 10},                          // nginx's testcookie
}

// Radware's waiting page is the one challenge larger than maxChallengePage. Its title comes early,
// and is sought without its opening tag, since a search from a rare byte is much faster.
const radwareTitle, radwareTitleWithin = "Radware Page</title>", 4 << 10

func challengeInHeader(header http.Header) string {
	for _, name := range challengeHeaders {
		if values := header[name]; len(values) > 0 {
			return Clip(strings.ToLower(name) + ": " + values[0])
		}
	}
	return ""
}

func challengeInPage(body []byte) string {
	switch {
	case !evidence.IsMarkup(body):
		return ""
	case bytes.Contains(body[:min(len(body), radwareTitleWithin)], []byte(radwareTitle)):
		return radwareTitle
	case len(body) >= maxChallengePage:
		return ""
	}
	for _, m := range challengeMarkers {
		if len(body) <= m.maxSize && bytes.Contains(body, []byte(m.text)) && (m.text[0] == '<' || inCode(body, []byte(m.text))) {
			return m.text
		}
	}
	return ""
}

// inCode reports whether a tag or a script holds the text, as opposed to prose about firewalls.
func inCode(page, text []byte) bool {
	tokens := html.NewTokenizer(bytes.NewReader(page))
	inScript := false
	for kind := tokens.Next(); kind != html.ErrorToken; kind = tokens.Next() {
		isTag := kind == html.StartTagToken || kind == html.SelfClosingTagToken
		holds := (isTag || inScript) && bytes.Contains(tokens.Raw(), text)
		name, _ := tokens.TagName()
		if holds && string(name) != "a" {
			return true
		}
		inScript = isTag && string(name) == "script"
	}
	return false
}
