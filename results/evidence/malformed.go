package evidence

import "github.com/ardprobe/ardprobe/ard"

// MalformedBody is a body that holds an ARD identifier, and is no manifest.
type MalformedBody struct {
	URL    string
	SHA256 Digest
	// IsBlock says that it is a JSON-LD script in the page at URL.
	IsBlock bool
	// Garbled is as for Fetch.
	Garbled bool
}

// Parse reads the body as the probe did.
func (m MalformedBody) Parse(bodies Bodies) *ard.Document {
	if m.IsBlock {
		return ard.ParseJSONLD(bodies[m.SHA256])
	}
	return ard.Parse(bodies[m.SHA256])
}

// MalformedBodies returns each distinct one that a route led to or, if asked, that a manifest nests by URL.
func (o *Observation) MalformedBodies(withNested bool) (all []MalformedBody) {
	seen := map[Digest]bool{}
	add := func(f *Fetch, body Body, isBlock bool) {
		if body.Kind == KindMalformed && !seen[body.SHA256] {
			seen[body.SHA256] = true
			all = append(all, MalformedBody{f.Last().URL, body.SHA256, isBlock, !isBlock && f.Garbled()})
		}
	}
	for i := range o.Tries {
		try := &o.Tries[i]
		for route, f := range try.Fetches() {
			if route != NoRoute {
				add(f, f.Body, false)
			}
		}
		for k := 0; withNested && k < len(try.Nested); k++ {
			add(&try.Nested[k], try.Nested[k].Body, false)
		}
		for _, block := range try.Blocks {
			add(try.Home, block, true)
		}
	}
	return all
}
