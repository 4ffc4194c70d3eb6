package entries

import (
	"github.com/ardprobe/ardprobe/ard"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
	"github.com/ardprobe/ardprobe/results/quality"
)

// Checks are what a deep run found out about an entry. They are zero if none has seen the entry as it is now.
type Checks struct {
	CheckedAt evidence.Time  `cbor:"1,keyasint" json:"checked_at,omitzero"`
	Artifact  *ArtifactCheck `cbor:"2,keyasint" json:"artifact,omitempty"`
	Trust     *TrustCheck    `cbor:"3,keyasint" json:"trust,omitempty"`
}

// ArtifactCheck says whether an entry's artifact resolved.
type ArtifactCheck struct {
	// Outcome is Found, Broken or Unknown.
	Outcome results.Outcome `cbor:"1,keyasint" json:"outcome"`
	Reason  evidence.Reason `cbor:"2,keyasint,omitempty" json:"reason,omitzero"`
	// Grade also fails an artifact that is there, and has another digest or type than the entry says.
	Grade results.Grade `cbor:"3,keyasint" json:"grade"`
}

// TrustCheck says how far an entry's claim of identity was verified.
type TrustCheck struct {
	// Reached names the last quality.TrustStep that passed, or is "none".
	Reached string `cbor:"1,keyasint" json:"reached"`
	// Grade is Passed for a verified signature, and otherwise that of the next step. Why explains it.
	Grade results.Grade `cbor:"2,keyasint,omitempty" json:"grade"`
	Why   string        `cbor:"3,keyasint,omitempty" json:"why,omitempty"`
	// OfManifest says that the claim is that of the whole manifest, as the entry makes none.
	OfManifest bool `cbor:"4,keyasint,omitempty" json:"of_manifest,omitzero"`
}

// checksOf returns the checks of the entries in each body, those of inline catalogs included.
func checksOf(in *quality.Inspection) map[evidence.Digest]map[ard.Key]Checks {
	artifacts, furthest := map[ard.Key]*ArtifactCheck{}, map[ard.Key]*quality.Trust{}
	for i := range in.Artifacts {
		a := &in.Artifacts[i]
		artifacts[hashOf(a.Raw)] = &ArtifactCheck{a.Outcome, a.Reason, a.Grade()}
	}
	for i := range in.Trust {
		t := &in.Trust[i]
		if key := hashOf(t.Raw); furthest[key] == nil || t.Stop > furthest[key].Stop {
			furthest[key] = t
		}
	}
	all := map[evidence.Digest]map[ard.Key]Checks{}
	for _, m := range in.Manifests {
		if all[m.SHA256] == nil {
			all[m.SHA256] = map[ard.Key]Checks{}
		}
		whole := furthest[ard.Key(m.SHA256[:])]
		for _, entry := range m.Document.Entries {
			key := hashOf(entry.Raw)
			claim := furthest[key]
			if claim == nil && whole != nil && results.Under(ard.IdentityHost(whole.Identity), ard.Publisher(entry.Fields().Identifier)) {
				claim = whole
			}
			all[m.SHA256][key] = Checks{in.Row.ProbedAt, artifacts[key], trustCheckOf(claim, claim == whole)}
		}
	}
	return all
}

func trustCheckOf(claim *quality.Trust, ofManifest bool) *TrustCheck {
	check := &TrustCheck{Reached: "none"}
	if claim == nil {
		return check
	}
	check.Grade, check.Why, check.OfManifest = claim.Grade, claim.Why, ofManifest
	if claim.Stop > 0 {
		check.Reached = (claim.Stop - 1).String()
	}
	if claim.Stop == quality.StepCount {
		check.Grade = results.Passed
	}
	return check
}
