package domains

import (
	"errors"
	"net/netip"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/idna"
)

const (
	maxName  = 253
	maxLabel = 63
)

var (
	errEmpty      = errors.New("no name")
	errOneLabel   = errors.New("not a domain name: it has no dot")
	errEmptyLabel = errors.New("not a domain name: nothing between two dots")
	errCharacter  = errors.New("holds a character that no domain name has")
	errHyphen     = errors.New("a label starts or ends with a hyphen")
	errTooLong    = errors.New("too long for a domain name")
	errEnding     = errors.New("not a domain name: no top-level domain ends it")
	errSpace      = errors.New("holds a space")
	errEmail      = errors.New("an e-mail address")
	errAddress    = errors.New("an IP address")
	errScheme     = errors.New("not a web URL")
	errSeveral    = errors.New("holds more than one URL")
	errLostLetter = errors.New(`a "?" stands for a lost letter; save the list as UTF-8`)
	errEncoding   = errors.New("not UTF-8 text")
	errUnicode    = errors.New("not a valid international domain name")
)

// browserIDNA maps names as browsers do, which allow "_" and "r3---sn".
var browserIDNA = idna.New(idna.MapForLookup(), idna.BidiRule(), idna.StrictDomainName(false), idna.CheckHyphens(false))

// Normalize gives the lower-case ASCII (punycode) name in a domain name or URL. It drops
// the scheme, port, path, a trailing dot and a leading "*.", and keeps subdomains. Any
// well-formed name of two labels or more is accepted, whether or not its ending exists.
func Normalize(text string) (string, error) {
	if name := strings.TrimSuffix(text, "."); checkName(name) == nil {
		return name, nil
	}
	host, err := hostOf(text)
	if err != nil {
		return "", err
	}
	name, err := toASCII(host)
	if err != nil {
		return "", err
	}
	if err := checkName(name); err != nil {
		if _, notAddress := netip.ParseAddr(name); notAddress == nil {
			return "", errAddress
		}
		return "", err
	}
	return name, nil
}

// hostOf cuts a name or URL down to its host, which may be an IP address.
func hostOf(text string) (string, error) {
	text = strings.TrimSpace(text)
	if strings.ContainsFunc(text, unicode.IsSpace) {
		return "", errSpace
	}
	host, isURL := strings.CutPrefix(text, "//")
	if scheme, rest, found := strings.Cut(text, "://"); found && !strings.ContainsAny(scheme, "./") {
		switch strings.ToLower(scheme) {
		case "http", "https", "ws", "wss", "ftp":
			host, isURL = rest, true
		default:
			return "", errScheme
		}
	}
	if end := strings.IndexAny(host, `/?#\`); end >= 0 {
		if err := checkTail(host[end:]); err != nil {
			return "", err
		}
		host = host[:end]
	}
	if at := strings.LastIndexByte(host, '@'); at >= 0 {
		if !isURL {
			return "", errEmail
		}
		host = host[at+1:]
	}
	if colon := strings.LastIndexByte(host, ':'); colon >= 0 && strings.Trim(host[colon+1:], "0123456789") == "" {
		if rest := host[:colon]; !strings.Contains(rest, ":") || strings.HasSuffix(rest, "]") {
			host = rest
		}
	}
	if strings.Contains(host, ":") {
		host = strings.Trim(host, "[]")
	}
	return host, nil
}

// checkTail refuses what follows a host if to drop it would lose a name, or leave half of one.
func checkTail(tail string) error {
	path, query, _ := strings.Cut(tail, "?")
	// A spreadsheet saves café.example as caf?.example when its character set lacks the letter.
	if rest, _, _ := strings.Cut(query, "/"); path == "" && !strings.Contains(rest, "=") {
		if strings.Contains(rest, "?") || strings.Contains(rest, ".") && hasKnownEnding("a"+strings.ToLower(rest)) {
			return errLostLetter
		}
	}
	if before, _, found := strings.Cut(path, "://"); found && strings.LastIndexAny(before, ",;|") > strings.LastIndexAny(before, "/=") {
		return errSeveral
	}
	return nil
}

// toASCII gives host in lower case and punycode, without a wildcard or dots at its ends.
func toASCII(host string) (string, error) {
	if strings.ContainsFunc(host, func(r rune) bool { return r >= utf8.RuneSelf }) {
		if !utf8.ValidString(host) {
			return "", errEncoding
		}
		// Punycode takes quadratic time, so what cannot fit is refused first.
		if len(host) > utf8.UTFMax*maxName {
			return "", errTooLong
		}
		var err error
		if host, err = browserIDNA.ToASCII(host); err != nil {
			return "", errUnicode
		}
	}
	host, wildcard := strings.CutPrefix(host, "*.")
	if !wildcard {
		host = strings.TrimPrefix(host, ".")
	}
	return strings.ToLower(strings.TrimSuffix(host, ".")), nil
}

// checkName says why name is not in the form that Normalize gives.
func checkName(name string) error {
	if err := checkLabels(name); err != nil {
		return err
	}
	dot := strings.LastIndexByte(name, '.')
	if dot < 0 {
		return errOneLabel
	}
	if ending := name[dot+1:]; len(ending) < 2 || ending[0] < 'a' || strings.Contains(ending, "_") {
		return errEnding
	}
	return nil
}

func checkLabels(name string) error {
	if name == "" {
		return errEmpty
	}
	if len(name) > maxName {
		return errTooLong
	}
	start := 0
	for i := 0; i <= len(name); i++ {
		if i < len(name) && name[i] != '.' {
			if c := name[i]; (c < 'a' || c > 'z') && (c < '0' || c > '9') && c != '-' && c != '_' {
				return errCharacter
			}
			continue
		}
		switch {
		case i == start:
			return errEmptyLabel
		case i-start > maxLabel:
			return errTooLong
		case name[start] == '-' || name[i-1] == '-':
			return errHyphen
		}
		start = i + 1
	}
	return nil
}
