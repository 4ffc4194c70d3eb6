package quality

import (
	"maps"
	"slices"

	"github.com/ardprobe/ardprobe/ard"
	"github.com/ardprobe/ardprobe/ard/finding"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
)

// quality grades a serving domain. A registry by itself has no manifest, and stays on the first rung.
func (in *Inspection) quality(deep bool) *results.Quality {
	row, manifests := &in.Row, in.Manifests
	q := &results.Quality{NestedEntries: countNested(manifests)}
	q.Ladder[results.RungServing] = results.Passed
	if len(manifests) == 0 {
		return q
	}
	valid, own, counts := true, false, map[finding.Code]int{}
	for _, m := range manifests {
		own = own || speaksFor(m, row.Domain)
		for _, end := range m.DeadEnds {
			if end.Outcome == results.Unknown {
				q.NestedUnseen++
			} else if end.URL != "" {
				counts[CodeNested]++
			}
		}
		if m.Inline || m.Repeats != nil {
			continue
		}
		report := Validate(m, row)
		if m.Depth > 0 {
			counts[CodeNested] += report.Counts[CodeNested]
			continue
		}
		valid = valid && report.Verdicts.Spec == finding.Pass
		for code, n := range report.Counts {
			counts[code] += n
		}
	}
	if deep {
		q.Ladder[results.RungArtifacts], q.Ladder[results.RungSignature] = in.gradeArtifacts(q, counts), in.gradeSignatures(q, counts)
	}
	for _, code := range slices.Sorted(maps.Keys(counts)) {
		if counts[code] > 0 {
			q.Findings = append(q.Findings, results.FindingCount{Code: string(code), Count: counts[code]})
		}
	}
	q.Ladder[results.RungNotEmpty], q.Ladder[results.RungValid], q.Ladder[results.RungOwnDomain] = GradeOf(row.Entries > 0), GradeOf(valid), GradeOf(own)
	return q
}

// gradeArtifacts passes if there are artifacts, and every one passes.
func (in *Inspection) gradeArtifacts(q *results.Quality, counts map[finding.Code]int) results.Grade {
	var grades [results.GradeCount]int
	for i := range in.Artifacts {
		a := &in.Artifacts[i]
		grades[a.Grade()]++
		for _, f := range a.Findings() {
			counts[f.Code]++
		}
	}
	if grades[results.Failed] == 0 && grades[results.Unverifiable]+q.NestedUnseen > 0 {
		return results.Unverifiable
	}
	return GradeOf(grades[results.Failed] == 0 && grades[results.Passed] > 0)
}

// gradeSignatures passes if any signature of the domain's own verifies.
func (in *Inspection) gradeSignatures(q *results.Quality, counts map[finding.Code]int) results.Grade {
	verified, open := false, q.NestedUnseen > 0
	for i := range in.Trust {
		t := &in.Trust[i]
		if f, ok := t.Finding(); ok {
			counts[f.Code]++
		}
		verified = verified || t.own && t.Stop == StepCount
		open = open || t.own && t.Grade == results.Unverifiable && t.Signed()
	}
	if open && !verified {
		return results.Unverifiable
	}
	return GradeOf(verified)
}

// GradeOf returns Passed or Failed.
func GradeOf(passed bool) results.Grade {
	if passed {
		return results.Passed
	}
	return results.Failed
}

// speaksFor reports whether the manifest holds an entry of the domain's own site, and may speak for it.
func speaksFor(m *results.Manifest, domain string) bool {
	site, previous := evidence.RegistrableDomain(domain), ""
	for _, entry := range m.Document.Entries {
		publisher := ard.Publisher(entry.Fields().Identifier)
		if publisher != previous && evidence.RegistrableDomain(publisher) == site && m.Provenance.Authority(publisher).MaySpeak() {
			return true
		}
		previous = publisher
	}
	return false
}

// countNested counts the distinct entries that only nested catalogs hold.
func countNested(manifests []*results.Manifest) (nested int) {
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
