package ard

import (
	"bytes"
	"strings"

	"github.com/ardprobe/ardprobe/ard/internal/audit"
	"github.com/ardprobe/ardprobe/ard/internal/jsonview"
)

func (v *validator) trust(m *members, identifier string) {
	if m.misspeltTrust.Exists() {
		v.Add(ruleTrustShape, m.misspeltTrust, `consumers ignore "TrustManifest"; write "trustManifest"`)
		// The tool's schema has the same misspelling, so its trust rules reach only this member.
		schema := v.schema(ruleTrustShape.Failing(audit.Tool))
		trust := schema.Is(m.misspeltTrust, "TrustManifest", jsonview.Object).Index()
		schema.Need(trust, "identity", jsonview.String)
		trustShape(schema, trust)
	}

	rule := ruleTrustIdentity
	if m.trust.Kind() == jsonview.Null {
		rule = rule.Failing(0)
	}
	if !v.schema(rule).Is(m.trust, "trustManifest", jsonview.Object).Exists() {
		return
	}
	schema, trust := v.schema(ruleTrustShape), m.trust.Index()
	trustShape(schema, trust)
	if identity := trust.Get("identity"); isBlank(identity) {
		v.Add(rule, identity.Or(m.trust), `"identity" is missing or empty; give the publisher's did:web, SPIFFE ID or HTTPS URI`)
	} else if schema.Is(identity, "identity", jsonview.String).Exists() {
		v.binding(identity, Publisher(identifier))
	}
}

// isBlank reports whether the tool, in Python, takes v for false.
func isBlank(v jsonview.Value) bool {
	switch v.Kind() {
	case jsonview.Absent, jsonview.String:
		return v.IsEmpty()
	case jsonview.Array, jsonview.Object:
		return len(bytes.TrimSpace(v.Raw[1:len(v.Raw)-1])) == 0
	default:
		text := string(canonical(v.Raw))
		return text == "null" || text == "false" || text == "0"
	}
}

func trustShape(schema audit.Schema, trust jsonview.Index) {
	schema.May(trust, "identityType", jsonview.String)
	schema.May(trust, "signature", jsonview.String)

	framework := schema.May(trust, "trustSchema", jsonview.Object).Index()
	for _, name := range [...]string{"identifier", "version", "governanceUri"} {
		schema.May(framework, name, jsonview.String)
	}
	schema.Strings(schema.May(framework, "verificationMethods", jsonview.Array))

	for attestation := range schema.Objects(schema.May(trust, "attestations", jsonview.Array)) {
		schema.Need(attestation, "type", jsonview.String)
		schema.Need(attestation, "uri", jsonview.String)
		schema.May(attestation, "mediaType", jsonview.String)
		schema.May(attestation, "digest", jsonview.String)
	}
	for link := range schema.Objects(schema.May(trust, "provenance", jsonview.Array)) {
		schema.Need(link, "relation", jsonview.String)
		schema.Need(link, "sourceId", jsonview.String)
		schema.May(link, "sourceDigest", jsonview.String)
	}
}

func (v *validator) binding(at jsonview.Value, publisher string) {
	identity := at.Text()
	host := IdentityHost(identity)
	if host == "" && (!strings.HasPrefix(identity, "did:") || strings.HasPrefix(identity, didWeb)) {
		v.Add(ruleTrustShape, at, "the identity is no DID, SPIFFE ID or HTTPS URI; write it like did:web:example.com")
	}
	switch Align(identity, publisher) {
	case Misaligned:
		v.Add(ruleTrustBinding, at, "the identity belongs to %.80q and the identifier to %.80q; use one domain in both", host, publisher)
	case AlignedSubdomain:
		v.Add(ruleTrustSubdomain, at, "the identity belongs to a subdomain of %.80q, which strict registries reject; use the publisher's own domain", publisher)
	case Aligned, Unverifiable:
	}
}
