package results

import (
	"slices"

	"github.com/ardprobe/ardprobe/ard"
	"github.com/ardprobe/ardprobe/results/evidence"
)

// MaxNestedFetches bounds the nested catalogs of one domain that are fetched.
const MaxNestedFetches = 64

// Manifest is a manifest that a route led to, or a catalog nested in one.
type Manifest struct {
	// Source of a nested catalog has the route of its outermost manifest. That of an inline one has
	// the URL and digest of the body that holds it.
	Source
	Provenance Provenance
	Document   *ard.Document
	// Depth is 0, and Parent nil, unless the manifest is nested.
	Depth  int
	Parent *Manifest
	Inline bool
	// Repeats is an earlier manifest with the same bytes, under which alone their catalogs are listed.
	Repeats *Manifest
	// DeadEnds are the manifest's entries that promise a catalog, and gave none.
	DeadEnds []DeadEnd
}

// DeadEnd is a nested catalog that is Broken or Unknown.
type DeadEnd struct {
	Identifier string `json:"identifier"`
	// URL is empty for an inline catalog, and for one beyond ard.MaxNesting.
	URL     string          `json:"url,omitempty"`
	Outcome Outcome         `json:"outcome"`
	Reason  evidence.Reason `json:"reason"`
}

// Manifests returns all the manifests of an observation by depth, those of the routes first. It
// fails as Judge does.
func Manifests(o *evidence.Observation, method Method, bodies evidence.Bodies) ([]*Manifest, error) {
	judged, err := Judge(o, method, bodies)
	if err != nil {
		return nil, err
	}
	return judged.Manifests(), nil
}

// FollowNested is Manifests for an observation that is still being made. It calls get once for each
// catalog that is nested by URL, and get must add what it stores to bodies.
func FollowNested(o *evidence.Observation, method Method, bodies evidence.Bodies, get func(url string) *evidence.Fetch) []*Manifest {
	j := &judge{Observation: o, method: method, bodies: bodies}
	return j.manifests(j.routes().Sources, get)
}

// recordedCatalogs looks nested catalogs up in the evidence. In a recount, one may be the manifest of
// a route that the method leaves out.
func (j *judge) recordedCatalogs() func(url string) *evidence.Fetch {
	var recorded map[evidence.Request]*evidence.Lookup
	return func(url string) *evidence.Fetch {
		if recorded == nil {
			recorded = j.CatalogLookups()
		}
		if l := recorded[evidence.Request{URL: url}]; l != nil {
			return &l.Fetch
		}
		return nil
	}
}

// nesting is a walk, breadth first, so that each catalog is met at its least depth.
type nesting struct {
	*judge
	get     func(url string) *evidence.Fetch
	all     []*Manifest
	first   map[evidence.Digest]*Manifest
	visited map[string]bool
	fetches int
}

func (j *judge) manifests(sources []Source, get func(url string) *evidence.Fetch) []*Manifest {
	n := nesting{judge: j, get: get, first: map[evidence.Digest]*Manifest{}, visited: map[string]bool{}}
	// Copies that came over TLS go first, so that nested catalogs are listed under one of them.
	for _, plain := range []bool{false, true} {
		for _, source := range sources {
			if !source.Registry && source.PlainHTTP == plain {
				n.add(&Manifest{Source: source, Provenance: ProvenanceOf(j.Observation, source)})
			}
		}
	}
	for i := 0; i < len(n.all); i++ {
		if n.all[i].Repeats == nil {
			n.descend(n.all[i])
		}
	}
	return n.all
}

// add takes a manifest that is a stored body.
func (n *nesting) add(m *Manifest) {
	_, m.Document = n.classify(evidence.Body{SHA256: m.SHA256}, m.Route == evidence.JSONLD && m.Depth == 0)
	if m.Repeats = n.first[m.SHA256]; m.Repeats == nil {
		n.first[m.SHA256] = m
	}
	// A page is not the catalog that its URL would give.
	if m.Route != evidence.JSONLD || m.Depth > 0 {
		n.visited[m.URL] = true
	}
	n.all = append(n.all, m)
}

func (n *nesting) descend(parent *Manifest) {
	for catalog := range parent.Document.Nested() {
		switch {
		case parent.Depth == ard.MaxNesting:
			parent.DeadEnds = append(parent.DeadEnds, DeadEnd{Identifier: catalog.Identifier, Outcome: Unknown, Reason: evidence.TooDeep})
		case catalog.Data == nil:
			n.follow(parent, catalog.Identifier, evidence.Resolve(parent.URL, catalog.URL))
		default:
			doc := ard.Parse(catalog.Data)
			if !doc.IsManifest() {
				parent.DeadEnds = append(parent.DeadEnds, DeadEnd{Identifier: catalog.Identifier, Outcome: Broken, Reason: evidence.NotManifest})
				continue
			}
			m := &Manifest{Source: parent.Source, Provenance: parent.Provenance, Document: doc, Depth: parent.Depth + 1, Parent: parent, Inline: true}
			m.Entries = len(doc.Entries)
			n.all = append(n.all, m)
		}
	}
}

func (n *nesting) follow(parent *Manifest, identifier, url string) {
	if n.visited[url] {
		return
	}
	n.visited[url] = true
	v := Verdict{Outcome: Unknown, Reason: evidence.NotInMethod}
	var f *evidence.Fetch
	switch n.fetches++; {
	case len(url) > evidence.MaxURL:
		v = Verdict{Outcome: Broken, Reason: evidence.BadURL}
	case n.fetches > MaxNestedFetches:
		v.Reason = evidence.TooManyPointers
	case n.method != Published:
		if f = n.get(url); f != nil {
			v = n.pointer(parent.Route, &evidence.Pointer{Fetch: *f})
		}
	}
	if v.Outcome != Found {
		parent.DeadEnds = append(parent.DeadEnds, DeadEnd{identifier, url, v.Outcome, v.Reason})
		return
	}
	m := &Manifest{Source: v.sources[0], Provenance: parent.delegate(f), Depth: parent.Depth + 1, Parent: parent}
	m.PlainHTTP = m.Provenance.Insecure
	n.add(m)
}

// delegate returns the provenance of a catalog that the manifest points to. A vouching host stands behind
// what its own manifests point to, and not behind a third host that a stranger's catalog names.
func (m *Manifest) delegate(f *evidence.Fetch) Provenance {
	p, outermost := m.Provenance, m
	for outermost.Parent != nil {
		outermost = outermost.Parent
	}
	if p.Host != outermost.Provenance.Host && p.Host != evidence.Host(f.URL()) {
		p.VouchingHosts = slices.DeleteFunc(slices.Clone(p.VouchingHosts), func(host string) bool { return evidence.RegistrableDomain(host) != evidence.RegistrableDomain(p.Host) })
	}
	return p.through(f)
}
