package check

import (
	"cmp"

	"github.com/ardprobe/ardprobe/ard"
	"github.com/ardprobe/ardprobe/ard/finding"
	"github.com/ardprobe/ardprobe/ard/siblings"
	"github.com/ardprobe/ardprobe/ard/trust"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
	"github.com/ardprobe/ardprobe/results/quality"
)

// Report is the result of checking a site or a manifest.
type Report struct {
	Domain string `json:"domain"`
	// URL is the origin or manifest that was checked, and empty for a whole domain.
	URL           string          `json:"url,omitempty"`
	Status        results.Status  `json:"status"`
	Reason        evidence.Reason `json:"reason,omitempty"`
	Entries       int             `json:"entries"`
	NestedEntries int             `json:"nested_entries"`
	ProbedAt      evidence.Time   `json:"probed_at"`
	Problems
	Routes map[evidence.Route]Route `json:"routes"`
	// SameEntries is nil unless two routes or more lead to a manifest.
	SameEntries *bool                          `json:"same_entries,omitempty"`
	Manifests   []Manifest                     `json:"manifests,omitempty"`
	Ladder      map[results.Rung]results.Grade `json:"ladder,omitempty"`
	Artifacts   []Artifact                     `json:"artifacts,omitempty"`
	Trust       []Trust                        `json:"trust,omitempty"`
	Siblings    []Sibling                      `json:"siblings"`
	// Elsewhere is empty if the domain is serving.
	Elsewhere []Neighbour `json:"elsewhere,omitempty"`
	Asked     Asked       `json:"asked"`

	target Target
}

// Route is one route's outcome, and a line for each thing that it asked.
type Route struct {
	Outcome results.Outcome `json:"outcome"`
	Reason  evidence.Reason `json:"reason,omitempty"`
	URL     string          `json:"url,omitempty"`
	Entries int             `json:"entries,omitempty"`
	Steps   []string        `json:"steps,omitempty"`
}

// Manifest is one distinct document.
type Manifest struct {
	URL      string           `json:"url"`
	SHA256   evidence.Digest  `json:"sha256"`
	Routes   []evidence.Route `json:"routes"`
	Depth    int              `json:"depth"`
	Entries  int              `json:"entries"`
	Verdicts finding.Verdicts `json:"verdicts"`
}

// Artifact is what one entry holds or points at.
type Artifact struct {
	Identifier string           `json:"identifier"`
	URL        string           `json:"url,omitempty"`
	Grade      results.Grade    `json:"grade"`
	Reason     evidence.Reason  `json:"reason,omitempty"`
	Digest     ard.DigestResult `json:"digest,omitempty"`
}

// Trust groups the claims of one identity that stopped at the same step.
type Trust struct {
	Identity string                              `json:"identity"`
	Form     trust.Form                          `json:"form"`
	Claims   int                                 `json:"claims"`
	Steps    map[quality.TrustStep]results.Grade `json:"steps"`
	// Why explains the first step that did not pass.
	Why string `json:"why,omitempty"`
}

// Sibling is a usual path, or a document that an entry points at.
type Sibling struct {
	Kind    siblings.Kind   `json:"kind"`
	URL     string          `json:"url"`
	Outcome results.Outcome `json:"outcome"`
	Reason  evidence.Reason `json:"reason,omitempty"`
	// Checks is nil unless there is a document.
	Checks *Checks `json:"checks,omitempty"`
}

// Checks are the grades of one sibling document.
type Checks struct {
	Schema      results.Grade `json:"schema"`
	ContentType results.Grade `json:"content_type"`
	CORS        results.Grade `json:"cors"`
	Head        results.Grade `json:"head"`
}

// Neighbour is another host that was tried because the domain serves no manifest.
type Neighbour struct {
	Domain  string          `json:"domain"`
	Status  results.Status  `json:"status"`
	Reason  evidence.Reason `json:"reason,omitempty"`
	Entries int             `json:"entries,omitempty"`
	URL     string          `json:"url,omitempty"`
}

// fill adds the parts in the order in which their problems should be fixed.
func (r *Report) fill(o *evidence.Observation, in *quality.Inspection, bodies evidence.Bodies, documents []evidence.Lookup) {
	row := &in.Row
	r.target, r.URL = Target{o.Domain, o.Place}, cmp.Or(o.Place.Manifest, o.Place.Base)
	r.Domain, r.Status, r.Reason, r.Entries, r.ProbedAt = row.Domain, row.Status, row.Reason(), row.Entries, row.ProbedAt
	if q := row.Quality; q != nil {
		r.NestedEntries, r.Ladder = q.NestedEntries, map[results.Rung]results.Grade{}
		for rung := range results.RungCount {
			r.Ladder[rung] = q.Ladder[rung]
		}
		if r.target.Named() {
			// A staging copy is not yet on the domain that it speaks for.
			r.Ladder[results.RungOwnDomain] = results.NotMeasured
		}
	}
	r.addRoutes(o, row, bodies)
	r.addManifests(in)
	r.addDraftClient(o, row)
	r.addManifestHeaders(documents)
	r.addArtifacts(in.Artifacts)
	r.addTrust(in.Trust)
	r.addSiblings(in)
	r.finish()
}
