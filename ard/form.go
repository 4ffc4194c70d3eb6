package ard

import (
	"regexp"
	"strings"
)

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
