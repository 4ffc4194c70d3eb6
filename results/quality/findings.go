package quality

import (
	"cmp"
	"fmt"

	"github.com/ardprobe/ardprobe/ard"
	"github.com/ardprobe/ardprobe/ard/finding"
	"github.com/ardprobe/ardprobe/ard/siblings"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
	"github.com/ardprobe/ardprobe/results/explain"
)

// The codes of faults that take a request to find. CodeNested is the validator's too.
const (
	CodeNested          finding.Code = "nested"
	CodeArtifactMissing finding.Code = "artifact-missing"
	CodeArtifactDigest  finding.Code = "artifact-digest"
	CodeTrustUnresolved finding.Code = "trust-unresolved"
	CodeTrustKey        finding.Code = "trust-key"
	CodeTrustSignature  finding.Code = "trust-signature"
	CodeTrustHost       finding.Code = "trust-host"
)

// Finding is something that a publisher should fix. A row counts findings by code, and check lists them.
type Finding struct {
	Severity finding.Severity `json:"severity"`
	Code     finding.Code     `json:"code"`
	// Where is a URL or, for a fault of one entry, its identifier.
	Where string `json:"where"`
	// Line, Column and Pointer are set for a fault inside a document.
	Line    int    `json:"line,omitempty"`
	Column  int    `json:"column,omitempty"`
	Pointer string `json:"pointer,omitempty"`
	Message string `json:"message"`
}

// Findingf returns a finding that has no place inside a document.
func Findingf(severity finding.Severity, code finding.Code, where, format string, args ...any) Finding {
	return Finding{Severity: severity, Code: code, Where: where, Message: fmt.Sprintf(format, args...)}
}

// Validate judges a manifest that is not inline, as it is served for the row's domain. Each error or
// warning in a nested catalog becomes a warning with CodeNested, as it does in an inline one.
func Validate(m *results.Manifest, row *results.Row) finding.Report {
	if m.Depth == 0 {
		legacyOnly := m.Route == evidence.AICatalogJSON && (row.Outcomes[evidence.ARDJSON] == results.Absent || row.Outcomes[evidence.ARDJSON] == results.Broken)
		return ard.Validate(m.Document, ard.Origin{Domain: row.Domain, LegacyPathOnly: legacyOnly})
	}
	// Another host may serve it, under its own name.
	report := ard.Validate(m.Document, ard.Origin{})
	for i := range report.Findings {
		if f := &report.Findings[i]; f.Severity != finding.Note {
			delete(report.Counts, f.Code)
			f.Severity, f.Code, f.Message = finding.Warning, CodeNested, "in a nested catalog ("+string(f.Code)+"): "+f.Message
		}
	}
	report.Errors, report.Warnings = 0, report.Errors+report.Warnings
	report.Counts[CodeNested] = report.Warnings
	return report
}

// Name names the artifact's entry in a message.
func (a *Artifact) Name() string {
	return cmp.Or(a.Entry.Identifier, a.Entry.DisplayName, "an entry with no identifier")
}

// Findings leaves out a bad URL and the digest of inline data, which the validator reports.
func (a *Artifact) Findings() (all []Finding) {
	switch {
	case a.Lookup == nil:
	case a.Outcome == results.Broken:
		all = append(all, Findingf(finding.Error, CodeArtifactMissing, a.Name(), "%s; serve the artifact at a public URL, or correct the entry", explain.Fetch(&a.Lookup.Fetch)))
	case a.Digest == ard.DigestMismatch:
		all = append(all, Findingf(finding.Error, CodeArtifactDigest, a.Name(), `%s has the digest sha256:%s; update "digest" if you changed the file`, a.URL, a.Lookup.Sum))
	}
	for _, d := range a.Disagreements {
		severity := finding.Warning
		if d.Code == siblings.CodeArtifactType {
			severity = finding.Error
		}
		all = append(all, Findingf(severity, d.Code, a.Name(), "%s", d.Message))
	}
	return all
}

// Finding describes the step that failed. It reports false if none did, or if the validator reports it.
func (t *Trust) Finding() (Finding, bool) {
	if t.Grade != results.Failed || t.Stop <= StepAligned && t.Identifier != "" {
		return Finding{}, false
	}
	f := Finding{Severity: finding.Error, Where: cmp.Or(t.Identifier, "the manifest's own "+string(t.Form)), Message: t.Why}
	switch t.Stop {
	case StepDeclared, StepAligned:
		f.Severity, f.Code = finding.Warning, CodeTrustHost
	case StepResolves:
		f.Code, f.Where = CodeTrustUnresolved, t.Identity
	case StepKey:
		f.Code, f.Where = CodeTrustKey, t.Identity
	default:
		f.Code = CodeTrustSignature
	}
	return f, true
}
