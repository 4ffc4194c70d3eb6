package ard

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ardprobe/ardprobe/ard/internal/jsonview"
)

// Entry is one element of a manifest, as served. It need not be valid, or even an object.
type Entry struct {
	// Raw is the element's JSON, a slice of the body.
	Raw []byte
}

// Fields holds an entry's members. One that is absent, or of the wrong JSON type, is zero.
type Fields struct {
	Identifier  string
	DisplayName string
	// Type is the type member or, lacking that, the older mediaType.
	Type string
	URL  string
	// Data is the JSON of the inline artifact.
	Data                  []byte
	Version               string
	Description           string
	UpdatedAt             string
	Digest                string
	Tags                  []string
	Capabilities          []string
	RepresentativeQueries []string
	// TrustManifest is the JSON of the trustManifest object, and Identity its identity member.
	TrustManifest []byte
	Identity      string
}

// Fields reads the entry's members. It parses Raw on each call.
func (e Entry) Fields() Fields {
	m := e.members()
	f := Fields{
		Identifier:            m.identifier.Text(),
		DisplayName:           m.displayName.Text(),
		Type:                  m.anyType().Text(),
		URL:                   m.url.Text(),
		Version:               m.version.Text(),
		Description:           m.description.Text(),
		UpdatedAt:             m.updatedAt.Text(),
		Digest:                m.digest.Text(),
		Tags:                  texts(m.tags),
		Capabilities:          texts(m.capabilities),
		RepresentativeQueries: texts(m.queries),
	}
	if m.data.Kind() != jsonview.Null {
		f.Data = m.data.Raw
	}
	if m.trust.Kind() == jsonview.Object {
		f.TrustManifest, f.Identity = m.trust.Raw, m.trust.Get("identity").Text()
	}
	return f
}

// Key is equal for two entries that are the same.
type Key [16]byte

// Key identifies the entry by its normal identifier and its version or, lacking an
// identifier, by its canonical JSON.
func (e Entry) Key() Key {
	m := e.members()
	if identifier := m.identifier.Text(); identifier != "" {
		return m.key(identifier)
	}
	return hashKey("", canonical(e.Raw))
}

// Canonical returns the entry in the form of RFC 8785, which its layout does not change.
func (e Entry) Canonical() []byte { return canonical(e.Raw) }

// members holds the members of an entry that any rule reads, found in one pass.
type members struct {
	identifier, displayName, typ, mediaType, url, data jsonview.Value
	version, description, updatedAt, digest            jsonview.Value
	tags, capabilities, queries, metadata, trust       jsonview.Value
	context, id, misspeltTrust                         jsonview.Value
	publisher, extensions, trustManifests              jsonview.Value
}

func (e Entry) members() (m members) {
	for name, value := range (jsonview.Value{Raw: e.Raw}).Members() {
		m.set(name, value)
	}
	return m
}

func (m *members) set(name []byte, value jsonview.Value) {
	switch string(name) {
	case "identifier":
		m.identifier = value
	case "displayName":
		m.displayName = value
	case "type":
		m.typ = value
	case "mediaType":
		m.mediaType = value
	case "url":
		m.url = value
	case "data":
		m.data = value
	case "version":
		m.version = value
	case "description":
		m.description = value
	case "updatedAt":
		m.updatedAt = value
	case "digest":
		m.digest = value
	case "tags":
		m.tags = value
	case "capabilities":
		m.capabilities = value
	case "representativeQueries":
		m.queries = value
	case "metadata":
		m.metadata = value
	case "trustManifest":
		m.trust = value
	case "TrustManifest":
		m.misspeltTrust = value
	case "@context":
		m.context = value
	case "@id":
		m.id = value
	case "publisher":
		m.publisher = value
	case "extensions":
		m.extensions = value
	case "trustManifests":
		m.trustManifests = value
	}
}

func (m *members) anyType() jsonview.Value {
	if len(m.typ.Bytes()) > 0 {
		return m.typ
	}
	return m.mediaType
}

func (m *members) key(identifier string) Key {
	version := m.version.Bytes()
	if kind := m.version.Kind(); kind != jsonview.Absent && kind != jsonview.Null && kind != jsonview.String {
		version = canonical(m.version.Raw)
	}
	return hashKey(NormalIdentifier(identifier), version)
}

func hashKey(identifier string, rest []byte) Key {
	var scratch [128]byte
	input := binary.AppendUvarint(scratch[:0], uint64(len(identifier)))
	sum := sha256.Sum256(append(append(input, identifier...), rest...))
	return Key(sum[:])
}

// canonical returns the RFC 8785 form of raw, or raw itself if that is not JSON.
func canonical(raw []byte) []byte {
	value := jsontext.Value(bytes.Clone(raw))
	if err := value.Canonicalize(jsonview.Lenient...); err != nil {
		return raw
	}
	return value
}

func texts(list jsonview.Value) []string {
	var all []string
	for element := range list.Elements() {
		if element.Kind() == jsonview.String {
			all = append(all, element.Text())
		}
	}
	return all
}
