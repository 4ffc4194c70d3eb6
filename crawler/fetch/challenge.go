package fetch

import (
	"bytes"
	"net/http"
	"strings"

	json "github.com/go-json-experiment/json/v1"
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
	// source is the firewall that sends it and, in brackets, where that is attested.
	source string
}

const (
	wafer    = " (github.com/Averyy/wafer)"
	scrapers = " (scrapers' code and bug reports)"
)

// Akamai, Imperva, Fastly, HUMAN and Cloudflare add their scripts to ordinary pages too, so the path
// of such a script is no marker.
var challengeMarkers = []marker{
	{"_cf_chl_opt", maxChallengePage, "Cloudflare" + wafer},
	{"/orchestrate/chl_page/", maxChallengePage, "Cloudflare"},
	{"gokuProps", maxChallengePage, "AWS WAF" + wafer},
	{".captcha-delivery.com/", 4 << 10, "DataDome" + scrapers},
	{`content="px-captcha"`, maxChallengePage, "HUMAN" + wafer},
	{`id="px-captcha"`, 4 << 10, "HUMAN" + wafer},
	{"sec-cpt-if", 8 << 10, "Akamai"},
	{"sec-if-cpt-container", 8 << 10, "Akamai" + wafer},
	{"bm-verify=", 8 << 10, "Akamai" + scrapers},
	{"/_Incapsula_Resource?CWUDNSAI=", 4 << 10, "Imperva" + wafer},
	{"/_Incapsula_Resource?SWUDNSAI=", 4 << 10, "Imperva" + wafer},
	{"/_Incapsula_Resource?", 256, "Imperva" + wafer}, // with no room for anything but the script
	{"<title>Pardon Our Interruption</title>", maxChallengePage, "Imperva" + scrapers},
	{`id="interstitial-inprogress"`, maxChallengePage, "Imperva"},
	{"reeseSkipExpirationCheck", maxChallengePage, "Imperva" + scrapers},
	{"<title>Request Rejected</title>", 1 << 10, "F5" + scrapers},
	{"<title>Client Challenge</title>", 4 << 10, "Fastly"},
	{"sucuri_cloudproxy_js", 8 << 10, "Sucuri"},
	{"/.well-known/sgcaptcha/", 4 << 10, "SiteGround"},
	{"anubis_challenge", maxChallengePage, "Anubis" + scrapers},
	{"/ddos-guard/js-challenge/", 8 << 10, "DDoS-Guard"},
	{"captcha.perfdrive.com/", maxChallengePage, "Radware"},
	{"wsidchk", maxChallengePage, "Imunify360"},
	{"toHex(slowAES.decrypt(", 4 << 10, "nginx's testcookie"},
	{"/.lsrecap/recaptcha", 8 << 10, "LiteSpeed" + scrapers},
	{"acw_sc__v2", maxChallengePage, "Alibaba" + wafer},
	{"_____tmd_____/punish", maxChallengePage, "Alibaba" + wafer},
	{"EO_Bot_Ssid", maxChallengePage, "Tencent EdgeOne" + scrapers},
	{"__tst_status", maxChallengePage, "Tencent EdgeOne" + scrapers},
	{"/errors/validateCaptcha", 16 << 10, "Amazon" + wafer},
	{"beget=begetok", 4 << 10, "Beget" + scrapers},
	{"id_captcha_frame_div", maxChallengePage, "ServicePipe" + scrapers},
}

// longMarker comes early in a challenge that is larger than maxChallengePage.
type longMarker struct {
	text, source string
	// confirm looks at the whole page, for a firewall that may add the same script to ordinary ones.
	confirm func(page []byte) bool
}

const longMarkerWithin = 8 << 10

var longMarkers = []longMarker{
	{"Radware Page</title>", "Radware", func([]byte) bool { return true }},
	{`["bobcmn"]`, "F5" + scrapers, func(body []byte) bool {
		page, blank := readBlankPage(body)
		return blank && !page.titled && page.text == 0 || bytes.Contains(body, []byte("support ID is")) && inCode(body, []byte("bobcmn"))
	}},
	{"istlWasHere", "F5 Shape" + wafer, func(body []byte) bool {
		page, blank := readBlankPage(body)
		// This challenge may load scripts of its own, but has an empty title.
		return (blank || page.text == 0 && !page.titled && !bytes.Contains(body, []byte("<a "))) && inCode(body, []byte("istlWasHere"))
	}},
}

const (
	// imunifyMessage is what Imunify360 answers, as JSON with status 200, where a path ends in .json.
	imunifyMessage = "Access denied by Imunify360"
	maxJSONBlock   = 1 << 10
	// cookieAndReload stands in the evidence for a marker, where the general rule found the challenge.
	cookieAndReload = "sets a cookie and reloads"
)

func challengeInHeader(header http.Header) string {
	for _, name := range challengeHeaders {
		if values := header[name]; len(values) > 0 {
			return Clip(strings.ToLower(name) + ": " + values[0])
		}
	}
	return ""
}

func challengeInBody(body []byte, header http.Header, url string) string {
	if !evidence.IsMarkup(body) {
		return challengeInJSON(body)
	}
	if m := longChallengeMarker(body); m != nil && m.confirm(body) {
		return named(m.source, m.text)
	}
	if len(body) >= maxChallengePage {
		return ""
	}
	for _, m := range challengeMarkers {
		if len(body) <= m.maxSize && contains(body, m.text) && (m.text[0] == '<' || inCode(body, []byte(m.text))) {
			return named(m.source, m.text)
		}
	}
	if onlySetsCookie(body, header, url) {
		return cookieAndReload
	}
	return ""
}

// named puts the firewall before its marker, for whoever reads the evidence.
func named(source, text string) string {
	firewall, _, _ := strings.Cut(source, " (")
	return firewall + ": " + text
}

func longChallengeMarker(body []byte) *longMarker {
	for i := range longMarkers {
		if contains(body[:min(len(body), longMarkerWithin)], longMarkers[i].text) {
			return &longMarkers[i]
		}
	}
	return nil
}

func challengeInJSON(body []byte) string {
	if len(body) > maxJSONBlock || !bytes.Contains(body, []byte(imunifyMessage)) {
		return ""
	}
	var answer struct {
		Message string `json:"message"`
	}
	if json.Unmarshal(evidence.TrimLead(body), &answer) != nil || !strings.Contains(answer.Message, imunifyMessage) {
		return ""
	}
	return imunifyMessage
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
