package results

import (
	"slices"

	"github.com/ardprobe/ardprobe/internal/enum"
)

// Outcome is what one route gave. Among several pointers of a route, the greatest counts.
type Outcome uint8

// The outcomes.
const (
	Skipped Outcome = iota
	Absent
	Broken
	Unknown
	Found
	OutcomeCount
)

var outcomeNames = []string{"skipped", "absent", "broken", "unknown", "found"}

func (o Outcome) String() string { return enum.Name(outcomeNames, o) }

// Conclusive reports whether we could look.
func (o Outcome) Conclusive() bool { return o != Skipped && o != Unknown }

// MarshalText returns the outcome's name.
func (o Outcome) MarshalText() ([]byte, error) { return []byte(o.String()), nil }

// UnmarshalText reads an outcome's name.
func (o *Outcome) UnmarshalText(text []byte) error {
	return enum.Parse("outcome", outcomeNames, text, o)
}

// Status is the verdict on a domain.
type Status uint8

// The statuses.
const (
	StatusUnknown Status = iota
	StatusServing
	StatusNotServing
	StatusNoSite
	StatusOptedOut
	StatusCount
)

var statusNames = []string{"unknown", "serving", "not_serving", "no_site", "opted_out"}

// StatusNames returns the name of every status.
func StatusNames() []string { return slices.Clone(statusNames) }

func (s Status) String() string { return enum.Name(statusNames, s) }

// MarshalText returns the status's name.
func (s Status) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText reads a status's name.
func (s *Status) UnmarshalText(text []byte) error { return enum.Parse("status", statusNames, text, s) }
