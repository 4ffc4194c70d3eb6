package report

import (
	"github.com/ardprobe/ardprobe/ard/siblings"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/quality"
)

// Trust says how far the publishers' claims of identity could be followed. As on the ladder, only a claim
// in the publisher's own name counts.
type Trust struct {
	// Checked counts the publishers that have a manifest.
	Checked int         `json:"publishers_checked"`
	Steps   []TrustStep `json:"steps"`
	// OthersClaims counts the claims that were left out, since they are in another site's name.
	OthersClaims int `json:"claims_for_other_sites"`
}

// TrustStep counts what passed one step, and all those before it.
type TrustStep struct {
	Step string `json:"step"`
	// Publishers have a claim that passed. Its denominator is Checked less Unverifiable.
	Publishers Share `json:"publishers"`
	// Unverifiable counts the other publishers for which a claim could neither pass nor fail.
	Unverifiable int `json:"unverifiable_publishers"`
	// Claims counts a claim once for each publisher that serves it.
	Claims int `json:"claims"`
}

// Drift compares the paid routes of the domains that have both an x402 list and an OpenAPI file.
type Drift struct {
	// Domains differ in some route, of those compared. TooLarge counts those past the comparison's limits.
	Domains     Share     `json:"domains"`
	TooLarge    int       `json:"too_large"`
	OnlyX402    DriftSide `json:"only_x402"`
	OnlyOpenAPI DriftSide `json:"only_openapi"`
}

// DriftSide counts the paid routes that one document has and the other lacks, and their domains.
type DriftSide struct {
	Domains Share `json:"domains"`
	Routes  int   `json:"routes"`
}

// inspectedTally counts what a row only sums up, from the evidence of the few rows that have any.
type inspectedTally struct {
	checked, othersClaims int
	steps                 [quality.StepCount]struct {
		publishers           ratio
		unverifiable, claims int
	}

	drifting, onlyX402, onlyOpenAPI     ratio
	x402Routes, openAPIRoutes, tooLarge int
}

func (t *inspectedTally) add(row *results.Row, observe Observer, method results.Method, source BodySource) error {
	paymentFiles := 0
	for _, s := range row.Siblings {
		if s.Outcome == results.Found && (s.Kind == string(siblings.X402) || s.Kind == string(siblings.OpenAPI)) {
			paymentFiles++
		}
	}
	deep := grade(row, results.RungSignature) != results.NotMeasured
	if !deep && paymentFiles < 2 {
		return nil
	}
	o, bodies, err := observe.withBodies(source)
	if err != nil {
		return err
	}
	in, err := quality.Inspect(o, method, bodies)
	if deep {
		t.addTrust(in.Trust, row.Quality.NestedUnseen > 0)
	}
	t.addDrift(in.Siblings)
	return err
}

// addTrust takes one publisher. hidden says that it has a nested catalog whose claims we could not see.
func (t *inspectedTally) addTrust(claims []quality.Trust, hidden bool) {
	t.checked++
	for i := range claims {
		if !claims[i].Own() {
			t.othersClaims++
		}
	}
	for step := range quality.StepCount {
		passed, open := 0, hidden
		for i := range claims {
			switch c := &claims[i]; {
			case !c.Own():
			case c.Stop > step:
				passed++
			case c.Grade == results.Unverifiable && (step != quality.StepSignature || c.Signed()):
				open = true
			}
		}
		count := &t.steps[step]
		count.claims += passed
		if open && passed == 0 {
			count.unverifiable++
		} else {
			count.publishers.add(passed > 0)
		}
	}
}

func (t *inspectedTally) addDrift(all []quality.Sibling) {
	found := map[siblings.Kind]*siblings.Document{}
	for _, s := range all {
		if s.Outcome == results.Found {
			found[s.Kind] = s.Document
		}
	}
	if found[siblings.X402] == nil || found[siblings.OpenAPI] == nil {
		return
	}
	drift, err := siblings.CompareRoutes(found[siblings.X402], found[siblings.OpenAPI])
	if err != nil {
		t.tooLarge++
		return
	}
	t.drifting.add(len(drift.OnlyX402)+len(drift.OnlyOpenAPI) > 0)
	t.onlyX402.add(len(drift.OnlyX402) > 0)
	t.onlyOpenAPI.add(len(drift.OnlyOpenAPI) > 0)
	t.x402Routes, t.openAPIRoutes = t.x402Routes+len(drift.OnlyX402), t.openAPIRoutes+len(drift.OnlyOpenAPI)
}

func (t *inspectedTally) fill(r *Report) {
	if r.Run.Settings.Deep {
		r.Trust = &Trust{Checked: t.checked, OthersClaims: t.othersClaims}
		for step, count := range t.steps {
			r.Trust.Steps = append(r.Trust.Steps, TrustStep{quality.TrustStep(step).String(), count.publishers.share(), count.unverifiable, count.claims})
		}
	}
	if r.Run.Settings.Siblings {
		r.Drift = &Drift{t.drifting.share(), t.tooLarge, DriftSide{t.onlyX402.share(), t.x402Routes}, DriftSide{t.onlyOpenAPI.share(), t.openAPIRoutes}}
	}
}
