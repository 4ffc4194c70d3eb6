package check

import (
	"github.com/ardprobe/ardprobe/ard/trust"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/quality"
)

func (r *Report) addArtifacts(artifacts []quality.Artifact) {
	for i := range artifacts {
		a := &artifacts[i]
		r.Artifacts = append(r.Artifacts, Artifact{a.Entry.Identifier, a.URL, a.Grade(), a.Reason, a.Digest})
		for _, f := range a.Findings() {
			r.add(f)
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
		if f, ok := t.Finding(); ok {
			r.add(f)
		}
	}
}
