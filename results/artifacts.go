package results

import (
	"crypto/sha256"
	"fmt"
	"iter"
	"net/url"
	"strings"

	"github.com/ardprobe/ardprobe/ard"
	"github.com/ardprobe/ardprobe/ard/registry"
	"github.com/ardprobe/ardprobe/ard/siblings"
)

// maxCompared bounds the bytes parsed to compare entries with artifacts, as many may name one.
const maxCompared = 256 << 20

// Artifact is what an entry holds or points at.
type Artifact struct {
	Entry ard.Fields
	// URL is what was to be asked for. It is empty if the entry has data, or no URL.
	URL string
	// Outcome is Found, Broken or Unknown.
	Outcome Outcome
	Reason  Reason
	// Lookup is nil if nothing was asked for, and Body if it is neither inline nor stored.
	Lookup        *Lookup
	Body          []byte
	Digest        ard.DigestResult
	Disagreements []siblings.Disagreement
}

// Grade says whether the artifact is there, and is what the entry promises.
func (a *Artifact) Grade() Grade {
	wrongType := len(a.Disagreements) > 0 && a.Disagreements[0].Code == siblings.CodeArtifactType
	switch {
	case a.Outcome == Broken || a.Digest == ard.DigestMismatch || wrongType:
		return Failed
	case a.Outcome == Unknown || a.Digest == ard.DigestUnverifiable || a.Digest == ard.DigestMalformed:
		return Unverifiable
	default:
		return Passed
	}
}

// distinctEntries yields each entry once, however many manifests spell it the same way.
func distinctEntries(manifests []*Manifest) iter.Seq2[*Manifest, ard.Entry] {
	return func(yield func(*Manifest, ard.Entry) bool) {
		seen := map[Digest]bool{}
		for _, m := range manifests {
			if m.Repeats != nil {
				continue
			}
			for _, entry := range m.Document.Entries {
				sum := Digest(sha256.Sum256(entry.Raw))
				if !seen[sum] && !yield(m, entry) {
					return
				}
				seen[sum] = true
			}
		}
	}
}

// DeepTargets yields the DID documents and then the artifacts that the manifests name, perhaps repeatedly.
func (o *Observation) DeepTargets(manifests []*Manifest, bodies Bodies) iter.Seq[Target] {
	return func(yield func(Target) bool) {
		for _, t := range o.claims(manifests, bodies) {
			if t.URL != "" && !yield(Target{Request{URL: t.URL}, ClassifyIdentity}) {
				return
			}
		}
		known := o.catalogLookups()
		for m, entry := range distinctEntries(manifests) {
			target, ok := artifactTarget(m, entry.Fields())
			if ok && known[target.Request] == nil && !yield(target) {
				return
			}
		}
	}
}

// artifactTarget reports false unless the entry has a URL on the web and no data. A registry's URL
// is only a base, so a search stands in for it.
func artifactTarget(m *Manifest, entry ard.Fields) (Target, bool) {
	if entry.Data != nil || entry.URL == "" {
		return Target{}, false
	}
	target := Target{Request{URL: Resolve(m.URL, entry.URL)}, ClassifySibling(siblings.KindOfType(entry.Type))}
	switch ard.BaseType(entry.Type) {
	case ard.RegistryType:
		target = Target{Request{URL: RegistryBase(target.URL) + registry.SearchPath, Search: true}, ClassifySearch}
	case ard.CatalogType:
		target.Classify = Classify
	}
	onWeb := strings.HasPrefix(target.URL, "https://") || strings.HasPrefix(target.URL, "http://")
	return target, onWeb && len(target.URL) <= MaxURL
}

// RegistryBase returns a registry's base URL, given that or its search endpoint.
func RegistryBase(url string) string {
	return strings.TrimSuffix(strings.TrimRight(url, "/"), registry.SearchPath)
}

type comparison struct {
	sum                Digest
	mediaType, version string
}

func (j *judge) artifacts(manifests []*Manifest, lookups map[Request]*Lookup) (all []Artifact) {
	catalogs, compared, budget := j.catalogLookups(), map[comparison][]siblings.Disagreement{}, maxCompared
	for m, entry := range distinctEntries(manifests) {
		a := j.artifact(m, entry.Fields(), catalogs, lookups)
		switch {
		case a.Outcome != Found:
		case a.Lookup == nil:
			a.Disagreements = siblings.CompareArtifact(a.Entry, a.Body)
		case a.Lookup.Search || a.Body == nil:
			a.compareKind()
		default:
			key := comparison{a.Lookup.Sum, a.Entry.Type, a.Entry.Version}
			if _, done := compared[key]; !done {
				if budget -= len(a.Body); budget < 0 {
					a.Outcome, a.Reason = Unknown, TooManyPointers
					break
				}
				compared[key] = siblings.CompareArtifact(a.Entry, a.Body)
			}
			a.Disagreements = compared[key]
		}
		all = append(all, a)
	}
	return all
}

func (j *judge) artifact(m *Manifest, entry ard.Fields, catalogs, lookups map[Request]*Lookup) Artifact {
	a := Artifact{Entry: entry, Outcome: Found, Body: entry.Data}
	if entry.Data != nil {
		a.Digest = entry.CheckDigest(nil)
		return a
	}
	target, ok := artifactTarget(m, entry)
	if a.URL = target.URL; !ok {
		a.Outcome, a.Reason = Broken, BadURL
		if u, err := url.Parse(a.URL); err == nil && u.IsAbs() && u.Scheme != "https" && u.Scheme != "http" {
			a.Outcome, a.Reason = Unknown, OtherScheme
		}
		return a
	}
	if a.Lookup = catalogs[target.Request]; a.Lookup == nil {
		a.Lookup = lookups[target.Request]
	}
	v := pointedAt(a.Lookup)
	if a.Outcome, a.Reason = v.outcome, v.reason; a.Outcome != Found {
		return a
	}
	a.Body, a.Digest = j.bodies[a.Lookup.Fetch.Body.SHA256], entry.CheckSum(a.Lookup.Sum)
	if a.Digest == ard.DigestMismatch && (a.Lookup.Sum.IsZero() || a.Lookup.Search) {
		a.Digest = ard.DigestUnverifiable
	}
	return a
}

// compareKind checks the entry's type against a body of which only the kind is known.
func (a *Artifact) compareKind() {
	base, f := ard.BaseType(a.Entry.Type), &a.Lookup.Fetch
	structured := base == ard.CatalogType || base == ard.RegistryType || siblings.KindOfType(base) != siblings.Unknown
	isPage := f.Body.Kind == KindMarkup && strings.Contains(strings.ToLower(f.Last().ContentType), "html")
	var got string
	switch kind := f.Body.Kind; {
	case kind == KindRegistry:
	case structured && kind == KindTooDeep:
		a.Outcome, a.Reason = Unknown, TooDeep
	case structured && kind == KindUnread:
		a.Outcome, a.Reason = Unknown, TooLarge
	case isPage && base != "" && !strings.Contains(base, "html"):
		got = "a web page"
	case kind == KindEmpty:
		got = "an empty body"
	case structured:
		got = "something else"
	}
	if got != "" {
		message := fmt.Sprintf("the entry's type is %.80q, but its URL gives %s; correct the type or the URL", a.Entry.Type, got)
		a.Disagreements = []siblings.Disagreement{{Code: siblings.CodeArtifactType, Message: message}}
	}
}
