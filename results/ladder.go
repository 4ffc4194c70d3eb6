package results

import (
	"maps"
	"slices"

	"github.com/ardprobe/ardprobe/ard"
	"github.com/ardprobe/ardprobe/ard/finding"
)

// codeNested is the validator's code for a fault in a nested catalog.
const codeNested = "nested"

// Validate judges a manifest that is not inline, as it is served for the row's domain.
func (m *Manifest) Validate(row *Row) finding.Report {
	legacyOnly := m.Depth == 0 && m.Route == AICatalogJSON && (row.Outcomes[ARDJSON] == Absent || row.Outcomes[ARDJSON] == Broken)
	return ard.Validate(m.Document, ard.Origin{Domain: row.Domain, LegacyPathOnly: legacyOnly})
}

// quality grades what can be told from the manifests alone. A registry by itself has none.
func quality(row *Row, manifests []*Manifest) *Quality {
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
				counts[codeNested]++
			}
		}
		if m.Inline || m.Repeats != nil {
			continue
		}
		report := m.Validate(row)
		if m.Depth > 0 {
			counts[codeNested] += report.Errors + report.Warnings
			continue
		}
		valid = valid && report.Verdicts.Spec == finding.Pass
		for code, n := range report.Counts {
			counts[code] += n
		}
	}
	for _, code := range slices.Sorted(maps.Keys(counts)) {
		if counts[code] > 0 {
			q.Findings = append(q.Findings, FindingCount{string(code), counts[code]})
		}
	}
	q.Ladder[RungNotEmpty], q.Ladder[RungValid], q.Ladder[RungOwnDomain] = gradeOf(row.Entries > 0), gradeOf(valid), gradeOf(own)
	return q
}

func gradeOf(passed bool) Grade {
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
