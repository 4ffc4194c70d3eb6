package quality

import (
	"crypto/sha256"
	"fmt"
	"iter"
	"net/http"
	"net/url"
	"strings"

	"github.com/ardprobe/ardprobe/ard"
	"github.com/ardprobe/ardprobe/ard/registry"
	"github.com/ardprobe/ardprobe/ard/siblings"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
)

// maxCompared bounds the bytes parsed to compare entries with artifacts, as many may name one.
const maxCompared = 256 << 20

// Artifact is what an entry holds or points at.
type Artifact struct {
	Entry ard.Fields
	// Raw is the entry as served.
	Raw []byte
	// URL is what was to be asked for. It is empty if the entry has data, or no URL.
	URL string
	// Outcome is Found, Broken or Unknown.
	Outcome results.Outcome
	Reason  evidence.Reason
	// Lookup is nil if nothing was asked for, and Body if it is neither inline nor stored.
	Lookup        *evidence.Lookup
	Body          []byte
	Digest        ard.DigestResult
	Disagreements []siblings.Disagreement
}

// Grade says whether the artifact is there, and is what the entry promises.
func (a *Artifact) Grade() results.Grade {
	wrongType := len(a.Disagreements) > 0 && a.Disagreements[0].Code == siblings.CodeArtifactType
	switch {
	case a.Outcome == results.Broken || a.Digest == ard.DigestMismatch || wrongType:
		return results.Failed
	case a.Outcome == results.Unknown || a.Digest == ard.DigestUnverifiable || a.Digest == ard.DigestMalformed:
		return results.Unverifiable
	default:
		return results.Passed
	}
}

// distinctEntries yields each entry once, however many manifests spell it the same way.
func distinctEntries(manifests []*results.Manifest) iter.Seq2[*results.Manifest, ard.Entry] {
	return func(yield func(*results.Manifest, ard.Entry) bool) {
		seen := map[evidence.Digest]bool{}
		for _, m := range manifests {
			if m.Repeats != nil {
				continue
			}
			for _, entry := range m.Document.Entries {
				sum := evidence.Digest(sha256.Sum256(entry.Raw))
				if !seen[sum] && !yield(m, entry) {
					return
				}
				seen[sum] = true
			}
		}
	}
}

// DeepTargets yields the DID documents and then the artifacts that the manifests name, perhaps repeatedly.
func DeepTargets(o *evidence.Observation, manifests []*results.Manifest, bodies evidence.Bodies) iter.Seq[Target] {
	return func(yield func(Target) bool) {
		for _, t := range claims(o, manifests, bodies) {
			if t.URL != "" && !yield(Target{evidence.Request{URL: t.URL}, evidence.ClassifyIdentity}) {
				return
			}
		}
		known := o.CatalogLookups()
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
func artifactTarget(m *results.Manifest, entry ard.Fields) (Target, bool) {
	if entry.Data != nil || entry.URL == "" {
		return Target{}, false
	}
	target := Target{evidence.Request{URL: evidence.Resolve(m.URL, entry.URL)}, evidence.ClassifySibling(siblings.KindOfType(entry.Type))}
	switch ard.BaseType(entry.Type) {
	case ard.RegistryType:
		target = Target{evidence.Request{URL: registry.Base(target.URL) + registry.SearchPath, Search: true}, evidence.ClassifySearch}
	case ard.CatalogType:
		target.Classify = evidence.Classify
	}
	onWeb := strings.HasPrefix(target.URL, "https://") || strings.HasPrefix(target.URL, "http://")
	return target, onWeb && len(target.URL) <= evidence.MaxURL
}

type comparison struct {
	sum                evidence.Digest
	mediaType, version string
}

func (g *grader) artifacts(manifests []*results.Manifest, lookups map[evidence.Request]*evidence.Lookup) (all []Artifact) {
	catalogs, compared, budget := g.CatalogLookups(), map[comparison][]siblings.Disagreement{}, maxCompared
	for m, entry := range distinctEntries(manifests) {
		a := g.artifact(m, entry.Fields(), catalogs, lookups)
		a.Raw = entry.Raw
		switch {
		case a.Outcome != results.Found:
		case a.Lookup == nil:
			a.Disagreements = siblings.CompareArtifact(a.Entry, a.Body)
		case a.Lookup.Search || a.Body == nil:
			a.compareKind()
		default:
			key := comparison{a.Lookup.Sum, a.Entry.Type, a.Entry.Version}
			if _, done := compared[key]; !done {
				if budget -= len(a.Body); budget < 0 {
					a.Outcome, a.Reason = results.Unknown, evidence.TooManyPointers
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

func (g *grader) artifact(m *results.Manifest, entry ard.Fields, catalogs, lookups map[evidence.Request]*evidence.Lookup) Artifact {
	a := Artifact{Entry: entry, Outcome: results.Found, Body: entry.Data}
	if entry.Data != nil {
		a.Digest = entry.CheckDigest(nil)
		return a
	}
	target, ok := artifactTarget(m, entry)
	a.URL = target.URL
	if !ok {
		a.Outcome, a.Reason = results.Broken, evidence.BadURL
		if u, err := url.Parse(a.URL); err == nil && u.IsAbs() && u.Scheme != "https" && u.Scheme != "http" {
			a.Outcome, a.Reason = results.Unknown, evidence.OtherScheme
		}
		return a
	}
	if a.Lookup = catalogs[target.Request]; a.Lookup == nil {
		a.Lookup = lookups[target.Request]
	}
	v := pointedAt(a.Lookup)
	a.Outcome, a.Reason = v.Outcome, v.Reason
	if a.Outcome != results.Found {
		return a
	}
	a.Body, a.Digest = g.bodies[a.Lookup.Fetch.Body.SHA256], entry.CheckSum(a.Lookup.Sum)
	if a.Digest == ard.DigestMismatch && (a.Lookup.Sum.IsZero() || a.Lookup.Search) {
		a.Digest = ard.DigestUnverifiable
	}
	return a
}

// compareKind checks the entry's type against a body of which only the kind is known.
func (a *Artifact) compareKind() {
	base, f := ard.BaseType(a.Entry.Type), &a.Lookup.Fetch
	structured := base == ard.CatalogType || base == ard.RegistryType || siblings.KindOfType(base) != siblings.Unknown
	isPage := f.Body.Kind == evidence.KindMarkup && strings.Contains(strings.ToLower(f.Last().ContentType), "html")
	var got string
	switch kind := f.Body.Kind; {
	case kind == evidence.KindRegistry:
	case structured && kind == evidence.KindTooDeep:
		a.Outcome, a.Reason = results.Unknown, evidence.TooDeep
	case structured && kind == evidence.KindUnread:
		a.Outcome, a.Reason = results.Unknown, evidence.TooLarge
	case isPage && base != "" && !strings.Contains(base, "html"):
		got = "a web page"
	case kind == evidence.KindEmpty:
		got = "an empty body"
	case structured:
		got = "something else"
	}
	if got != "" {
		message := fmt.Sprintf("the entry's type is %.80q, but its URL gives %s; correct the type or the URL", a.Entry.Type, got)
		a.Disagreements = []siblings.Disagreement{{Code: siblings.CodeArtifactType, Message: message}}
	}
}

// pointedAt judges the lookup of a URL that a manifest names: Found if it gave a body with status 200,
// even one too large to read.
func pointedAt(l *evidence.Lookup) results.Verdict {
	if l == nil {
		return results.Verdict{Outcome: results.Unknown, Reason: evidence.TooManyPointers}
	}
	trouble := l.Fetch.Trouble()
	if trouble == evidence.NoReason || trouble == evidence.TooLarge && l.Fetch.Last().Status == http.StatusOK {
		return results.Verdict{Outcome: results.Found}
	}
	return results.VerdictOnPointer(&evidence.Pointer{Fetch: l.Fetch}, results.VerdictOnFailure(trouble))
}

// Target is something to look up.
type Target struct {
	evidence.Request
	Classify evidence.Classifier
}
