// Package finding holds the result of validating a document, a manifest or one of its siblings.
package finding

// MaxPerCode is the most findings of one code that a report lists. The limit is by code so
// that a flood of one fault hides no other.
const MaxPerCode = 100

// Code is the stable name of a rule. docs/validation.md lists them all.
type Code string

// Severity says how much a finding matters.
type Severity string

// An Error fails the spec verdict. A Note concerns only the AI Catalog format.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
	Note    Severity = "note"
)

// Verdict is a document's result under one standard. It is empty where that does not apply.
type Verdict string

// The verdicts.
const (
	Pass Verdict = "pass"
	Fail Verdict = "fail"
)

// Standard names one of the three verdicts.
type Standard string

// The standards.
const (
	Spec      Standard = "spec"
	Tool      Standard = "tool"
	AICatalog Standard = "ai_catalog"
)

// Verdicts holds a document's result under each standard. A sibling document has only Spec.
type Verdicts struct {
	// Spec follows the document's own specification: for a manifest, the ARD v0.91 text.
	Spec Verdict `json:"spec"`
	// Tool is what the official conformance tool says, with its schema check on.
	Tool Verdict `json:"tool,omitempty"`
	// AICatalog follows the AI Catalog format, which ARD grew from.
	AICatalog Verdict `json:"ai_catalog,omitempty"`
}

// Finding is one fault and its place.
type Finding struct {
	Code     Code     `json:"code"`
	Severity Severity `json:"severity"`
	// Pointer is the RFC 6901 pointer to the value at fault, or to the object that lacks a member.
	Pointer string `json:"pointer"`
	// Line and Column count from 1, the column in Unicode code points.
	Line    int    `json:"line"`
	Column  int    `json:"column"`
	Message string `json:"message"`
	// Fails lists the verdicts that this finding fails.
	Fails []Standard `json:"fails,omitempty"`
}

// Report is the result of validating one document.
type Report struct {
	Verdicts Verdicts `json:"verdicts"`
	// Errors, Warnings and Counts cover every finding, listed or not.
	Errors   int          `json:"errors"`
	Warnings int          `json:"warnings"`
	Counts   map[Code]int `json:"counts"`
	// Findings is in document order.
	Findings []Finding `json:"findings"`
	// Omitted counts the findings that MaxPerCode kept out of Findings.
	Omitted int `json:"omitted"`
}
