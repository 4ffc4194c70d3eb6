// Package format tests strings against the syntaxes that the specifications borrow.
package format

import (
	"mime"
	"net/url"
	"regexp"
	"strings"
	"time"
)

const (
	maxDomain = 253
	maxLabel  = 63
)

// IsFQDN reports whether name, in lower case and with no final dot, is a host name of two
// labels or more. An IP address is not.
func IsFQDN(name string) bool {
	last := strings.LastIndexByte(name, '.')
	if last < 0 || len(name) > maxDomain || !strings.ContainsFunc(name[last+1:], isNotDigit) {
		return false
	}
	for label := range strings.SplitSeq(name, ".") {
		if label == "" || len(label) > maxLabel || label[0] == '-' || label[len(label)-1] == '-' ||
			strings.ContainsFunc(label, func(r rune) bool { return isNotDigit(r) && (r < 'a' || r > 'z') && r != '-' }) {
			return false
		}
	}
	return true
}

func isNotDigit(r rune) bool { return r < '0' || r > '9' }

// AbsoluteURI parses an RFC 3986 URI with a scheme, and with a host if that is http or https. It returns
// nil for any other text.
func AbsoluteURI(text string) *url.URL {
	// net/url accepts characters that the RFC does not.
	if strings.ContainsAny(text, " \"<>\\^`{|}") || strings.ContainsFunc(text, func(r rune) bool { return r > '~' || r < ' ' }) {
		return nil
	}
	u, err := url.Parse(text)
	if err != nil || u.Scheme == "" {
		return nil
	}
	// Brackets may only enclose an IPv6 address.
	if brackets(text) > brackets(u.Host) || strings.Count(text, "#") > 1 {
		return nil
	}
	if _, err = url.PathUnescape(text); err != nil || u.Hostname() == "" && IsWebScheme(u.Scheme) {
		return nil
	}
	return u
}

func brackets(text string) int { return strings.Count(text, "[") + strings.Count(text, "]") }

// WebURL parses an absolute http or https URL, and returns nil for any other text.
func WebURL(text string) *url.URL {
	if u, err := url.Parse(text); err == nil && IsWebScheme(u.Scheme) && u.Hostname() != "" {
		return u
	}
	return nil
}

// IsWebScheme reports whether a scheme is http or https.
func IsWebScheme(scheme string) bool { return scheme == "https" || scheme == "http" }

var dateTime = regexp.MustCompile(`^\d{4}-\d\d-\d\d[Tt](?:[01]\d|2[0-3]):[0-5]\d:(?:[0-5]\d|60)(?:\.\d+)?(?:[Zz]|[+-](?:[01]\d|2[0-3]):[0-5]\d)$`)

// IsDateTime reports whether text is an RFC 3339 date-time. time.Parse alone would refuse a
// leap second and lower case, and accept a comma or a one-digit hour.
func IsDateTime(text string) bool {
	if !dateTime.MatchString(text) {
		return false
	}
	_, err := time.Parse(time.DateOnly, text[:len(time.DateOnly)])
	return err == nil
}

// MediaType splits type/subtype, in lower case, from its parameters.
func MediaType(text string) (base string, params map[string]string, ok bool) {
	base, params, err := mime.ParseMediaType(text)
	return base, params, err == nil && strings.Contains(base, "/") && !strings.Contains(base, "*")
}
