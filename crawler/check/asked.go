package check

import (
	"net/url"
	"slices"

	"github.com/ardprobe/ardprobe/results/evidence"
)

// Asked holds the paths that were asked for, by host. It leaves out what was never sent.
type Asked map[string][]string

func (a Asked) observation(o *evidence.Observation) {
	for f := range o.Fetches() {
		a.fetch(f)
	}
}

func (a Asked) fetch(f *evidence.Fetch) {
	for _, hop := range f.Hops {
		u, err := url.Parse(hop.URL)
		// A hop has an address once its host has been dialled, if only for robots.txt.
		if err != nil || !hop.Address.IsValid() {
			continue
		}
		paths := []string{"/robots.txt"}
		if hop.Status != 0 || f.Failure == evidence.Timeout || f.Failure == evidence.Reset {
			paths = append(paths, u.RequestURI())
		}
		for _, path := range paths {
			if !slices.Contains(a[u.Host], path) {
				a[u.Host] = append(a[u.Host], path)
			}
		}
	}
}
