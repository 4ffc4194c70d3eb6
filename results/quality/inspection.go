// Package quality grades what a serving domain publishes: its rung on the adoption ladder, its
// artifacts, its claims of identity and its sibling documents.
package quality

import (
	"slices"

	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
)

// Version is that of the grades. It changes whenever the same evidence and verdict could get another
// grade, finding or sibling result.
const Version = 3

// Versions returns those under which GradedRow judges.
func Versions() results.Versions { return results.Versions{Rules: results.Rules, Grades: Version} }

// Inspection is a row, and the details that it sums up.
type Inspection struct {
	Row       results.Row
	Manifests []*results.Manifest
	// Artifacts and Trust are empty unless the observation is deep, and Siblings unless it has them.
	Artifacts []Artifact
	Trust     []Trust
	Siblings  []Sibling
}

type grader struct {
	*evidence.Observation
	method results.Method
	bodies evidence.Bodies
}

// GradedRow is results.Judge with the grades added.
func GradedRow(o *evidence.Observation, method results.Method, bodies evidence.Bodies) (results.Row, error) {
	in, err := Inspect(o, method, bodies)
	return in.Row, err
}

// Inspect is GradedRow with the details.
func Inspect(o *evidence.Observation, method results.Method, bodies evidence.Bodies) (Inspection, error) {
	judged, err := results.Judge(o, method, bodies)
	if err != nil {
		return Inspection{}, err
	}
	in, g := Inspection{Row: judged.Row}, grader{o, method, bodies}
	deep := slices.ContainsFunc(o.Tries, func(t evidence.Try) bool { return t.Deep })
	if in.Row.Status == results.StatusServing {
		in.Manifests = judged.Manifests()
		if deep {
			lookups := o.LookupsByRequest()
			in.Artifacts, in.Trust = g.artifacts(in.Manifests, lookups), g.trust(in.Manifests, lookups)
		}
		in.Row.Quality = in.quality(deep)
	}
	if slices.ContainsFunc(o.Tries, func(t evidence.Try) bool { return t.Siblings }) {
		in.Siblings = g.siblings(o.LookupsByRequest())
		in.Row.Siblings = siblingResults(in.Siblings)
	}
	return in, nil
}
