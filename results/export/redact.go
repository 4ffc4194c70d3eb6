package export

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ardprobe/ardprobe/results/store"
)

const removed = "(removed)"

// Sites and firewalls repeat what they know of a client, such as its address, in redirects and headers.
var secretPatterns = []struct {
	*regexp.Regexp
	with string
}{
	// A login, even one whose password has characters that make the URL invalid.
	{regexp.MustCompile(`//(?:[^/\s]*|[^/\s:]*:.*)@`), "//"},
	// A query, a fragment, or a parameter of a path.
	{regexp.MustCompile(`(://[^?#;]*[?#;]|\?).+`), "$1" + removed},
	{regexp.MustCompile(`[\w.+-]+(?:@|%40)[\w-]+(?:\.[\w-]+)*`), removed},
	{regexp.MustCompile(`(?i)(?:[0-9a-f]{1,4}:){7}[0-9a-f]{1,4}|(?:[0-9a-f]{1,4}:)+:[0-9a-f:.]*|::[0-9a-f][0-9a-f:.]*|\d{1,3}(?:\.\d{1,3}){3}`), removed},
}

var (
	filePath = regexp.MustCompile(`\S*[/\\].*`)
	// sharedSpace is the carrier-grade NAT range, which VPNs also use.
	sharedSpace = netip.MustParsePrefix("100.64.0.0/10")
)

// redactor takes out of JSON whatever may tell who probed, or from where. It treats every string, so that
// evidence of a new kind is covered too.
type redactor struct {
	// userAgents removes each User-Agent of the store, and the contact in it.
	userAgents *strings.Replacer
	own        []netip.Addr
	workers    map[string]string
}

func newRedactor(runs store.History, own []netip.Addr) *redactor {
	r := &redactor{own: slices.Clone(own), workers: map[string]string{}}
	var secrets, pairs []string
	for _, run := range runs {
		for _, resolver := range run.Resolvers {
			if server, err := netip.ParseAddrPort(resolver); err == nil {
				r.own = append(r.own, server.Addr())
			}
		}
		_, contact, _ := strings.Cut(run.Settings.UserAgent, "(+")
		secrets = append(secrets, run.Settings.UserAgent, strings.TrimSuffix(contact, ")"))
		for word := range strings.FieldsSeq(run.Settings.UserAgent) {
			if strings.Contains(word, "://") {
				secrets = append(secrets, strings.Trim(word, "(+;,)"))
			}
		}
	}
	// A shorter one would match ordinary words.
	const shortest = 8
	slices.SortFunc(secrets, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	for _, secret := range slices.Compact(secrets) {
		if len(secret) >= shortest {
			pairs = append(pairs, secret, removed, url.QueryEscape(secret), removed, url.PathEscape(secret), removed)
		}
	}
	r.userAgents = strings.NewReplacer(pairs...)
	return r
}

func (r *redactor) copyJSON(out *jsontext.Encoder, in *jsontext.Decoder) error {
	for member := ""; ; {
		token, err := in.ReadToken()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		within, tokens := in.StackIndex(in.StackDepth())
		switch isName := within == '{' && tokens%2 == 1; {
		case token.Kind() != '"':
			err = out.WriteToken(token)
		case !isName:
			err = out.WriteToken(jsontext.String(r.value(member, token.String())))
		// The rank is from the user's list. The start of a body, or an ETag, may repeat a cookie.
		case slices.Contains([]string{"rank", "start", "etag"}, token.String()):
			err = in.SkipValue()
		default:
			member, err = token.String(), out.WriteToken(token)
		}
		if err != nil {
			return err
		}
	}
}

func (r *redactor) value(member, text string) string {
	switch member {
	case "domain":
		return text
	case "worker":
		r.workers[text] = cmp.Or(r.workers[text], fmt.Sprint("worker ", len(r.workers)+1))
		return r.workers[text]
	case "address":
		address, _ := netip.ParseAddr(text)
		if isPublic(address) && !slices.Contains(r.own, address) {
			return text
		}
		return kindOfAddress(address)
	case "panic":
		text = filePath.ReplaceAllString(text, removed)
	}
	text = r.userAgents.Replace(text)
	for _, pattern := range secretPatterns {
		text = pattern.ReplaceAllString(text, pattern.with)
	}
	return text
}

func isPublic(a netip.Addr) bool {
	return a.IsGlobalUnicast() && !a.IsPrivate() && !sharedSpace.Contains(a)
}

// kindOfAddress says all that a bug report may of an address on the user's side.
func kindOfAddress(a netip.Addr) string {
	family := " IPv4"
	if a.Is6() {
		family = " IPv6"
	}
	switch {
	case a.IsLoopback():
		return "loopback" + family
	case isPublic(a):
		return "public" + family
	default:
		return "private" + family
	}
}
