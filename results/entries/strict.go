package entries

import (
	"cmp"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/ardprobe/ardprobe/ard"
	"github.com/ardprobe/ardprobe/ard/finding"
)

// The reasons that hold for catalogs alone.
const (
	Flattened Reason = "flattened"
	TooLarge  Reason = "too_large"
	NotWebURL Reason = "not_a_web_url"
	// Invalid is followed by the validator's code.
	Invalid Reason = "invalid:"
)

const minQueries, maxQueries = 2, 5

// strictEntry has the members that strict importers read. One bad member makes them drop the whole file.
type strictEntry struct {
	Identifier    string         `json:"identifier"`
	DisplayName   string         `json:"displayName"`
	Type          string         `json:"type"`
	URL           string         `json:"url,omitzero"`
	Data          jsontext.Value `json:"data,omitzero"`
	Description   string         `json:"description,omitzero"`
	Version       string         `json:"version,omitzero"`
	UpdatedAt     string         `json:"updatedAt,omitzero"`
	Tags          []string       `json:"tags,omitempty"`
	Capabilities  []string       `json:"capabilities,omitempty"`
	Queries       []string       `json:"representativeQueries,omitempty"`
	Metadata      members        `json:"metadata,omitempty"`
	TrustManifest jsontext.Value `json:"trustManifest,omitzero"`

	// trustStripped says that the entry had a trust manifest which could not stay.
	trustStripped bool
	encoded       []byte
}

// strict drops the optional members that an importer would reject. An entry that is still invalid has a reason.
func strict(e *Entry) (*strictEntry, Reason) {
	f := e.Fields()
	if inlineCatalog(&f) {
		return nil, Flattened
	}
	var published struct {
		Metadata jsontext.Value `json:"metadata"`
	}
	_ = json.Unmarshal(e.Normal, &published, lenient) // Normal is JSON of our own making.
	s := &strictEntry{
		Identifier: ard.CanonicalIdentifier(f.Identifier), DisplayName: cmp.Or(strings.TrimSpace(f.DisplayName), lastSegment(f.Identifier)),
		Type: f.Type, URL: f.URL, Description: f.Description, Version: f.Version,
		Tags: f.Tags, Capabilities: f.Capabilities, Metadata: scalarsOf(published.Metadata),
	}
	if f.URL == "" {
		s.Data = f.Data
	}
	if updated, err := time.Parse(time.RFC3339, f.UpdatedAt); err == nil {
		s.UpdatedAt = updated.Format(time.RFC3339Nano)
	}
	if queries := slices.DeleteFunc(f.RepresentativeQueries, blank); len(queries) >= minQueries {
		s.Queries = queries[:min(len(queries), maxQueries)]
	}
	if strictTrust(f.TrustManifest, e.Publisher) {
		s.TrustManifest = f.TrustManifest
	}
	s.trustStripped = f.TrustManifest != nil && s.TrustManifest == nil
	s.encoded, _ = json.Marshal(s, lenient) // Every raw member is a part of Normal.
	return s, s.fault()
}

func blank(text string) bool { return strings.TrimSpace(text) == "" }

func (s *strictEntry) fault() Reason {
	for _, f := range validate(s.encoded, ard.Origin{}).Findings {
		if f.Severity == finding.Error {
			return Invalid + Reason(f.Code)
		}
	}
	if !numbersFit(s.encoded) {
		return Invalid + "json"
	}
	if s.URL != "" && !isWebURL(s.URL) {
		return NotWebURL
	}
	if len(s.encoded) > maxCatalog-envelopeRoom {
		return TooLarge
	}
	return ""
}

func isWebURL(rawURL string) bool {
	u, err := url.ParseRequestURI(rawURL)
	return err == nil && u.Host != "" && (u.Scheme == "https" || u.Scheme == "http")
}

// scalarsOf returns the members that are neither objects nor arrays, or nil if the value is no object.
func scalarsOf(object jsontext.Value) (scalars members) {
	_ = json.Unmarshal(object, &scalars, lenient)
	maps.DeleteFunc(scalars, func(_ string, value jsontext.Value) bool { return value.Kind() == '{' || value.Kind() == '[' })
	return scalars
}

// lastSegment stands in for a missing display name.
func lastSegment(identifier string) string { return identifier[strings.LastIndex(identifier, ":")+1:] }

// strictTrust reports whether a trust manifest can stay. It is never edited, since it may be signed.
func strictTrust(raw []byte, publisher string) bool {
	type attestation struct {
		Type      string `json:"type"`
		URI       string `json:"uri"`
		MediaType string `json:"mediaType"`
		Digest    string `json:"digest"`
	}
	type link struct {
		Relation     string `json:"relation"`
		SourceID     string `json:"sourceId"`
		SourceDigest string `json:"sourceDigest"`
	}
	var trust struct {
		Identity     string        `json:"identity"`
		IdentityType string        `json:"identityType"`
		Signature    string        `json:"signature"`
		Attestations []attestation `json:"attestations"`
		Provenance   []link        `json:"provenance"`
	}
	return raw != nil && json.Unmarshal(raw, &trust, json.RejectUnknownMembers(true)) == nil &&
		ard.Align(trust.Identity, publisher) == ard.Aligned &&
		!slices.ContainsFunc(trust.Attestations, func(a attestation) bool { return a.Type == "" || a.URI == "" || a.MediaType == "" }) &&
		!slices.ContainsFunc(trust.Provenance, func(l link) bool { return l.Relation == "" || l.SourceID == "" })
}
