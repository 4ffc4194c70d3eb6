package results

import (
	"maps"
	"slices"

	"github.com/ardprobe/ardprobe/ard"
	"github.com/ardprobe/ardprobe/ard/finding"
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

// Validate judges a manifest that is not inline, as it is served for the row's domain.
func (m *Manifest) Validate(row *Row) finding.Report {
	if m.Depth > 0 {
		// Another host may serve it, under its own name.
		return ard.Validate(m.Document, ard.Origin{})
	}
	legacyOnly := m.Route == AICatalogJSON && (row.Outcomes[ARDJSON] == Absent || row.Outcomes[ARDJSON] == Broken)
	return ard.Validate(m.Document, ard.Origin{Domain: row.Domain, LegacyPathOnly: legacyOnly})
}

// quality grades a serving domain. A registry by itself has no manifest, and stays on the first rung.
func (in *Inspection) quality(deep bool) *Quality {
	row, manifests := &in.Row, in.Manifests
	q := &Quality{NestedEntries: countNested(manifests)}
	q.Ladder[RungServing] = Passed
	if len(manifests) == 0 {
		return q
	}
	valid, own, counts := true, false, map[finding.Code]int{}
	for _, m := range manifests {
		own = own || m.speaksFor(row.Domain)
		for _, end := range m.DeadEnds {
			if end.Outcome == Unknown {
				q.NestedUnseen++
			} else if end.URL != "" {
				counts[CodeNested]++
			}
		}
		if m.Inline || m.Repeats != nil {
			continue
		}
		report := m.Validate(row)
		if m.Depth > 0 {
			counts[CodeNested] += report.Errors + report.Warnings
			continue
		}
		valid = valid && report.Verdicts.Spec == finding.Pass
		for code, n := range report.Counts {
			counts[code] += n
		}
	}
	if deep {
		q.Ladder[RungArtifacts], q.Ladder[RungSignature] = in.gradeArtifacts(q, counts), in.gradeSignatures(q, counts)
	}
	for _, code := range slices.Sorted(maps.Keys(counts)) {
		if counts[code] > 0 {
			q.Findings = append(q.Findings, FindingCount{string(code), counts[code]})
		}
	}
	q.Ladder[RungNotEmpty], q.Ladder[RungValid], q.Ladder[RungOwnDomain] = GradeOf(row.Entries > 0), GradeOf(valid), GradeOf(own)
	return q
}

// gradeArtifacts passes if there are artifacts, and every one passes.
func (in *Inspection) gradeArtifacts(q *Quality, counts map[finding.Code]int) Grade {
	var grades [GradeCount]int
	for i := range in.Artifacts {
		a := &in.Artifacts[i]
		grades[a.Grade()]++
		// The validator has counted what needs no request.
		if a.Lookup != nil && a.Outcome == Broken {
			counts[CodeArtifactMissing]++
		}
		if a.Lookup != nil && a.Digest == ard.DigestMismatch {
			counts[CodeArtifactDigest]++
		}
		for _, disagreement := range a.Disagreements {
			counts[disagreement.Code]++
		}
	}
	if grades[Failed] == 0 && grades[Unverifiable]+q.NestedUnseen > 0 {
		return Unverifiable
	}
	return GradeOf(grades[Failed] == 0 && grades[Passed] > 0)
}

// gradeSignatures passes if any signature of the domain's own verifies.
func (in *Inspection) gradeSignatures(q *Quality, counts map[finding.Code]int) Grade {
	verified, open := false, q.NestedUnseen > 0
	for i := range in.Trust {
		t := &in.Trust[i]
		if code := t.Code(); code != "" {
			counts[code]++
		}
		verified = verified || t.own && t.Stop == StepCount
		open = open || t.own && t.Grade == Unverifiable && t.Signed()
	}
	if open && !verified {
		return Unverifiable
	}
	return GradeOf(verified)
}

// GradeOf returns Passed or Failed.
func GradeOf(passed bool) Grade {
	if passed {
		return Passed
	}
	return Failed
}

// speaksFor reports whether the manifest holds an entry of the domain's own site, and may speak for it.
func (m *Manifest) speaksFor(domain string) bool {
	site, previous := Site(domain), ""
	for _, entry := range m.Document.Entries {
		publisher := ard.Publisher(entry.Fields().Identifier)
		if publisher != previous && Site(publisher) == site && m.Provenance.Standing(publisher).MaySpeak() {
			return true
		}
		previous = publisher
	}
	return false
}

// countNested counts the distinct entries that only nested catalogs hold.
func countNested(manifests []*Manifest) (nested int) {
	if len(manifests) == 0 || manifests[len(manifests)-1].Depth == 0 {
		return 0
	}
	seen := map[ard.Key]bool{}
	for _, m := range manifests {
		if m.Repeats != nil {
			continue
		}
		for _, entry := range m.Document.Entries {
			key := entry.Key()
			if !seen[key] && m.Depth > 0 {
				nested++
			}
			seen[key] = true
		}
	}
	return nested
}
