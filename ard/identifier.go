package ard

import (
	"bytes"
	"encoding/hex"
	"regexp"
	"strings"

	"github.com/ardprobe/ardprobe/ard/internal/jsonview"
)

const (
	urnPrefix     = "urn:air:"
	retiredPrefix = "urn:ai:"
)

// cutPrefix returns what follows either prefix, in any letter case.
func cutPrefix(identifier string) (rest string, ok bool) {
	for _, prefix := range [...]string{urnPrefix, retiredPrefix} {
		if len(identifier) >= len(prefix) && strings.EqualFold(identifier[:len(prefix)], prefix) {
			return identifier[len(prefix):], true
		}
	}
	return "", false
}

// NormalIdentifier spells the prefix of an ARD identifier urn:air:, and changes nothing else.
func NormalIdentifier(identifier string) string {
	if rest, ok := cutPrefix(identifier); ok && !strings.HasPrefix(identifier, urnPrefix) {
		return urnPrefix + rest
	}
	return identifier
}

// CanonicalIdentifier is NormalIdentifier with the publisher as Publisher returns it.
func CanonicalIdentifier(identifier string) string {
	segments := strings.SplitN(NormalIdentifier(identifier), ":", 4)
	if publisher := Publisher(identifier); publisher != "" {
		segments[2] = publisher
	}
	return strings.Join(segments, ":")
}

// Publisher returns the publisher of an ARD identifier in lower case, and "" for any other text.
func Publisher(identifier string) string {
	rest, _ := cutPrefix(identifier)
	publisher, _, _ := strings.Cut(rest, ":")
	return normalHost(publisher)
}

func normalHost(host string) string { return strings.ToLower(strings.TrimSuffix(host, ".")) }

func isIdentifier(v jsonview.Value) bool {
	return v.Kind() == jsonview.String && startsAsIdentifier(v.Raw[1:])
}

// startsAsIdentifier looks at the text after an opening quote. It undoes escapes itself,
// because the string may be huge, or never end.
func startsAsIdentifier(text []byte) bool {
	if len(text) == 0 || text[0] != 'u' && text[0] != 'U' && text[0] != '\\' {
		return false
	}
	const escape = `\u00`
	var head [len(urnPrefix)]byte
	for i := 0; i < len(head) && len(text) > 0; i++ {
		if digits, ok := bytes.CutPrefix(text, []byte(escape)); ok && len(digits) >= 2 {
			if _, err := hex.Decode(head[i:], digits[:2]); err != nil {
				break
			}
			text = digits[2:]
		} else {
			head[i], text = text[0], text[1:]
		}
	}
	_, ok := cutPrefix(string(head[:]))
	return ok
}

// quotesIdentifier reports whether text, JSON or not, has a quoted value that starts as an
// identifier. A quote that is escaped, or follows a word on its line, is inside a sentence.
func quotesIdentifier(text []byte) bool {
	for _, quote := range []byte(`"'`) {
		for at := 0; ; at++ {
			next := bytes.IndexByte(text[at:], quote)
			if next < 0 {
				break
			}
			at += next
			if startsAsIdentifier(text[at+1:]) && !endsInSentence(text[:at]) {
				return true
			}
		}
	}
	return false
}

func endsInSentence(text []byte) bool {
	text = bytes.TrimRight(text, " \t")
	if len(text) == 0 {
		return false
	}
	last := text[len(text)-1]
	return last == '\\' || isAlphanumeric(last)
}

func isAlphanumeric(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9'
}

// Form is the grammar that an identifier follows.
type Form string

// The forms. Only FormStandard is valid in v0.91.
const (
	FormStandard Form = "standard"
	// FormEmptySegment passes the conformance tool's pattern, but not the schema's.
	FormEmptySegment Form = "empty_segment"
	// FormRetired starts with urn:ai:.
	FormRetired Form = "retired"
	// FormProposed fits only the grammar of ADR-0011.
	FormProposed Form = "proposed"
	FormOther    Form = "other"
)

const proposedSegment = `:(?:[a-zA-Z0-9._~!$&'()*+,;=@/-]|%[0-9a-fA-F]{2})+`

var (
	schemaURN   = regexp.MustCompile(`^urn:air:[a-zA-Z0-9.-]+(?::[a-zA-Z0-9._-]+)+$`)
	toolURN     = regexp.MustCompile(`^urn:air:[a-zA-Z0-9.-]+(?::[a-zA-Z0-9._:-]+)?:[a-zA-Z0-9._-]+$`)
	proposedURN = regexp.MustCompile(`^urn:air:[a-zA-Z0-9.-]+(?:` + proposedSegment + `){1,2}$`)
)

// FormOf returns the form of an identifier.
func FormOf(identifier string) Form {
	switch {
	case strings.HasPrefix(identifier, retiredPrefix):
		return FormRetired
	case schemaURN.MatchString(identifier):
		return FormStandard
	case strings.Contains(identifier, "::") && toolURN.MatchString(identifier):
		return FormEmptySegment
	case proposedURN.MatchString(identifier):
		return FormProposed
	default:
		return FormOther
	}
}
