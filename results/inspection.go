package results

import "slices"

// Inspection is a row, and the details that it sums up.
type Inspection struct {
	Row       Row
	Manifests []*Manifest
	// Artifacts and Trust are empty unless the observation is deep, and Siblings unless it has them.
	Artifacts []Artifact
	Trust     []Trust
	Siblings  []Sibling
}

// Inspect is Judge with the details.
func Inspect(o *Observation, method Method, bodies Bodies) (Inspection, error) {
	j, err := newJudge(o, method, bodies)
	if err != nil {
		return Inspection{}, err
	}
	in := Inspection{Row: j.routes()}
	deep := slices.ContainsFunc(o.Tries, func(t Try) bool { return t.Deep })
	if in.Row.Status == StatusServing {
		in.Manifests = j.manifests(in.Row.Sources, j.recordedCatalogs())
		if deep {
			lookups := o.lookups()
			in.Artifacts, in.Trust = j.artifacts(in.Manifests, lookups), j.trust(in.Manifests, lookups)
		}
		in.Row.Quality = in.quality(deep)
	}
	if slices.ContainsFunc(o.Tries, func(t Try) bool { return t.Siblings }) {
		in.Siblings = j.siblings(o.lookups())
		in.Row.Siblings = siblingResults(in.Siblings)
	}
	return in, nil
}
