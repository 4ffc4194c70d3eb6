package results

import (
	"github.com/ardprobe/ardprobe/internal/enum"
	"github.com/ardprobe/ardprobe/results/evidence"
)

// Quality is the judgement of what a serving domain publishes.
type Quality struct {
	Ladder [RungCount]Grade `cbor:"1,keyasint"`
	// Findings counts the validator's findings over the domain's distinct documents, by code.
	Findings []FindingCount `cbor:"2,keyasint,omitempty"`
	// NestedEntries counts the entries of nested catalogs, which Row.Entries leaves out.
	NestedEntries int `cbor:"3,keyasint,omitempty"`
	// NestedUnseen counts the nested catalogs that we could not look into.
	NestedUnseen int `cbor:"4,keyasint,omitempty"`
}

// FindingCount is how often one finding occurs.
type FindingCount struct {
	Code  string `cbor:"1,keyasint" json:"code"`
	Count int    `cbor:"2,keyasint" json:"count"`
}

// Rung is a step of the adoption ladder.
type Rung uint8

// The rungs, from the bottom. Each is graded by itself.
const (
	RungServing Rung = iota
	RungNotEmpty
	RungValid
	RungOwnDomain
	RungArtifacts
	RungSignature
	RungCount
)

var rungNames = []string{"serving", "not_empty", "valid", "speaks_for_own_domain", "artifacts_resolve", "signature_verifies"}

func (r Rung) String() string { return enum.Name(rungNames, r) }

// MarshalText returns the rung's name.
func (r Rung) MarshalText() ([]byte, error) { return []byte(r.String()), nil }

// UnmarshalText reads a rung's name.
func (r *Rung) UnmarshalText(text []byte) error { return enum.Parse("rung", rungNames, text, r) }

// Grade is the result of one check.
type Grade uint8

// The grades.
const (
	NotMeasured Grade = iota
	Passed
	Failed
	// Unverifiable says that the check was tried, and could neither pass nor fail.
	Unverifiable
	GradeCount
)

var gradeNames = []string{"not_measured", "passed", "failed", "unverifiable"}

func (g Grade) String() string { return enum.Name(gradeNames, g) }

// MarshalText returns the grade's name.
func (g Grade) MarshalText() ([]byte, error) { return []byte(g.String()), nil }

// UnmarshalText reads a grade's name.
func (g *Grade) UnmarshalText(text []byte) error { return enum.Parse("grade", gradeNames, text, g) }

// SiblingResult is what the usual paths of one kind of sibling document gave.
type SiblingResult struct {
	// Kind is the stable name of the kind of document.
	Kind    string          `cbor:"1,keyasint" json:"kind"`
	Outcome Outcome         `cbor:"2,keyasint" json:"outcome"`
	Reason  evidence.Reason `cbor:"3,keyasint,omitempty" json:"reason,omitempty"`
	URL     string          `cbor:"4,keyasint,omitempty" json:"url,omitempty"`
}
