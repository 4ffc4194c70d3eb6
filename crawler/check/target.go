package check

import (
	"cmp"
	"errors"
	"net"
	"net/url"
	"strings"

	whatwg "github.com/nlnwa/whatwg-url/url"

	"github.com/ardprobe/ardprobe/crawler/fetch"
	"github.com/ardprobe/ardprobe/domains"
	"github.com/ardprobe/ardprobe/results/evidence"
)

// Target is what to check: a whole domain, the site at one origin, or one manifest.
type Target struct {
	// Domain may be any host if the place is named.
	Domain string
	evidence.Place
}

// ErrFile is returned for a target that looks like the name of a file.
var ErrFile = errors.New("that looks like a file, and not like a domain or a URL")

// The errors do not repeat the text, which may hold a password or a token.
var (
	errNoTarget = errors.New("not a domain, or a URL such as https://example.com:8443/ard.json")
	errPassword = errors.New("give a domain or URL with no user name or password; none is ever sent")
)

// ParseTarget reads a domain or a URL as a user gives it. A URL whose path ends in .json names a manifest, and
// any other names its origin. A domain's own origin, HTTPS on port 443, stands for the whole domain.
func ParseTarget(text string) (Target, error) {
	text = strings.TrimSpace(text)
	hasScheme := strings.Contains(strings.SplitN(text, "?", 2)[0], "://")
	if !hasScheme {
		if looksLikeFile(text) {
			return Target{}, ErrFile
		}
		text = "//" + strings.TrimPrefix(text, "//")
		if fetch.Loopback(evidence.Host(text)) != nil {
			text = "http:" + text
		} else {
			text = "https:" + text
		}
	}
	u, err := whatwg.Parse(text)
	switch {
	case err == nil && u.Scheme() == "file":
		return Target{}, ErrFile
	case err != nil || u.Scheme() != "https" && u.Scheme() != "http" || u.Port() == "0" || len(u.Href(true)) > evidence.MaxURL:
		return Target{}, errNoTarget
	case u.Username() != "" || u.Password() != "":
		return Target{}, errPassword
	}
	host := strings.Trim(u.Hostname(), "[]")
	domain, err := domains.Normalize(host)
	// A name without a dot, such as that of a container, is taken for a slip unless it has a scheme or a port.
	oneLabel := (hasScheme || u.Port() != "") && isLabel(host)
	switch {
	case err == nil:
		u.SetHostname(domain)
	case net.ParseIP(host) == nil && fetch.Loopback(host) == nil && !oneLabel:
		return Target{}, err
	}
	t := Target{cmp.Or(domain, host), evidence.Place{Base: u.Scheme() + "://" + u.Host()}}
	if hasJSONSuffix(u.Pathname()) {
		t.Manifest = u.Href(true)
	} else if t.Base == "https://"+domain && !t.Loopback() {
		t.Base = ""
	}
	if _, err := url.Parse(t.Manifest); err != nil {
		return Target{}, errNoTarget
	}
	return t, nil
}

func isLabel(host string) bool {
	_, err := domains.Normalize(host + ".test")
	return err == nil && !strings.Contains(host, ".")
}

func hasJSONSuffix(path string) bool { return strings.HasSuffix(strings.ToLower(path), ".json") }

// looksLikeFile reports whether text without a scheme names JSON, and has no host in front of that.
func looksLikeFile(text string) bool {
	first, _, _ := strings.Cut(strings.TrimPrefix(text, "//"), "/")
	isHost := strings.ContainsAny(first, ".:") && first[0] != '.' && !hasJSONSuffix(first) || fetch.Loopback(strings.ToLower(first)) != nil
	return hasJSONSuffix(text) && !isHost
}

func (t Target) String() string { return cmp.Or(t.Manifest, t.Base, t.Domain) }

// Loopback reports whether the target is on this machine. Then its host and port alone pass the address guard.
func (t Target) Loopback() bool { return fetch.Loopback(t.Domain) != nil }

func (t Target) origin() string { return cmp.Or(t.Base, "https://"+t.Domain) }

// onDevServer reports whether a URL is at the target and on this machine, where it needs no TLS.
func (t Target) onDevServer(url string) bool {
	return t.Loopback() && strings.HasPrefix(url, t.origin()+"/")
}
