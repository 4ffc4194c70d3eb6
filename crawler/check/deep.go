package check

import (
	"cmp"

	"github.com/ardprobe/ardprobe/ard"
	"github.com/ardprobe/ardprobe/ard/siblings"
	"github.com/ardprobe/ardprobe/ard/trust"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/explain"
	"github.com/ardprobe/ardprobe/results/quality"
)

func nameOf(entry *ard.Fields) string {
	return cmp.Or(entry.Identifier, entry.DisplayName, "an entry with no identifier")
}

func (r *Report) addArtifacts(artifacts []quality.Artifact) {
	for i := range artifacts {
		a := &artifacts[i]
		r.Artifacts = append(r.Artifacts, Artifact{a.Entry.Identifier, a.URL, a.Grade(), a.Reason, a.Digest})
		switch {
		case a.Outcome == results.Broken && a.Lookup != nil:
			r.errorf(quality.CodeArtifactMissing, nameOf(&a.Entry), "%s; serve the artifact at a public URL, or correct the entry", explain.Fetch(&a.Lookup.Fetch))
		case a.Digest == ard.DigestMismatch && a.Lookup != nil:
			r.errorf(quality.CodeArtifactDigest, nameOf(&a.Entry), `%s has the digest sha256:%s; update "digest" if you changed the file`, a.URL, a.Lookup.Sum)
		}
		for _, d := range a.Disagreements {
			report := r.warnf
			if d.Code == siblings.CodeArtifactType {
				report = r.errorf
			}
			report(d.Code, nameOf(&a.Entry), "%s", d.Message)
		}
	}
}

func (r *Report) addTrust(claims []quality.Trust) {
	type group struct {
		identity, why string
		form          trust.Form
	}
	place := map[group]int{}
	for i := range claims {
		t := &claims[i]
		key := group{t.Identity, t.Why, t.Form}
		if at, known := place[key]; known {
			r.Trust[at].Claims++
			// A fault of the identity is one fault, however many entries name it.
			if t.Stop != quality.StepSignature {
				continue
			}
		} else {
			steps := map[quality.TrustStep]results.Grade{}
			for step := range quality.StepCount {
				steps[step] = t.Step(step)
			}
			place[key], r.Trust = len(r.Trust), append(r.Trust, Trust{t.Identity, t.Form, 1, steps, t.Why})
		}
		switch code := t.Code(); code {
		case "":
		case quality.CodeTrustHost:
			r.warnf(code, "the manifest's own "+string(t.Form), "%s", t.Why)
		case quality.CodeTrustSignature:
			r.errorf(code, cmp.Or(t.Identifier, "the manifest's own "+string(t.Form)), "%s", t.Why)
		default:
			r.errorf(code, t.Identity, "%s", t.Why)
		}
	}
}
