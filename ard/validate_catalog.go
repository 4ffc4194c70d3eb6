package ard

import "github.com/ardprobe/ardprobe/ard/internal/jsonview"

// This file holds what the AI Catalog format adds to ARD: a few members, and nesting.

func (v *validator) catalogRoot(root jsonview.Index) {
	specVersion := root.Get("specVersion")
	// The format was renumbered, and nearly every catalog in use has the drafts' number.
	if version := specVersion.Text(); version != "0.9" && version != "1.0" {
		v.Add(ruleCatalogVersion, specVersion.Or(root.Value), `ARD ignores "specVersion", but an AI Catalog needs it; write "0.9" (the release candidate) or "1.0" (the earlier drafts)`)
	}
	schema := v.schema(ruleCatalogShape)
	schema.Need(schema.May(root, "host", jsonview.Object).Index(), "displayName", jsonview.String)
}

func (v *validator) catalogEntry(m *members) {
	schema := v.schema(ruleCatalogShape)
	schema.Is(m.publisher, "publisher", jsonview.Object)
	schema.Is(m.extensions, "extensions", jsonview.Object)
	for trust := range schema.Objects(schema.Is(m.trustManifests, "trustManifests", jsonview.Array)) {
		if trust.Get("contributor").IsEmpty() {
			v.Add(ruleCatalogShape, trust.Value, `"contributor" is missing or empty; say who makes these claims`)
		}
	}

	if !schema.Is(m.digest, "digest", jsonview.String).Exists() {
		return
	}
	switch result := (Fields{Digest: m.digest.Text(), Data: m.data.Raw}).CheckDigest(nil); {
	case result == DigestMalformed:
		v.Add(ruleDigest, m.digest, `"digest" is malformed; write sha256: and 64 lower-case hex digits`)
	case result == DigestMismatch && m.data.Exists():
		v.Add(ruleDigest, m.digest, `"digest" does not match "data"; take the SHA-256 of its RFC 8785 canonical form`)
	}
}

// nested turns each fault in an inline catalog into a warning about the outer one.
func (v *validator) nested(data jsonview.Value) {
	if v.depth == MaxNesting {
		v.Add(ruleNested, data, "catalogs nest more than %d deep here, so consumers stop; move this one up", MaxNesting)
		return
	}
	outer := v.Nested
	v.Nested = &ruleNested
	newValidator(v.Log, v.domain, v.depth+1).catalog(data.Index())
	v.Nested = outer
}
