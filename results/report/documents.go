package report

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"

	"github.com/ardprobe/ardprobe/ard"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
)

const (
	// MaxListed is the number of a document's entries that a report lists, so that one huge
	// manifest cannot swell it. All entries are counted.
	MaxListed = 1000
	// maxText is the number of bytes of a site's text that a report repeats.
	maxText = 300
)

// Document is a distinct manifest, with enough of its entries to tell what changed between two reports.
type Document struct {
	SHA256  evidence.Digest `json:"sha256"`
	Entries []Entry         `json:"entries"`
	// Unlisted counts the entries past MaxListed.
	Unlisted int `json:"unlisted,omitzero"`
}

// Entry stands for one entry of a document.
type Entry struct {
	// Identifier and Version are as served, but cut short if very long.
	Identifier string `json:"identifier,omitempty"`
	Version    string `json:"version,omitempty"`
	// Key is the entry's ard.Key: two entries are the same if their keys are.
	Key Hash `json:"key"`
	// Content covers the entry's canonical JSON, so it differs if the entry changed.
	Content Hash `json:"content"`
}

// Hash is the first half of a SHA-256 sum.
type Hash [16]byte

// MarshalText returns the hash in hexadecimal.
func (h Hash) MarshalText() ([]byte, error) { return hex.AppendEncode(nil, h[:]), nil }

// UnmarshalText reads a hash in hexadecimal.
func (h *Hash) UnmarshalText(text []byte) error {
	if len(text) != hex.EncodedLen(len(h)) {
		return fmt.Errorf("%q is no hash of %d bytes", text, len(h))
	}
	_, err := hex.Decode(h[:], text)
	return err
}

// parsed is the document that a source led to.
type parsed struct {
	source  results.Source
	body    []byte
	entries []ard.Entry
}

// documentSet counts distinct documents and entries.
type documentSet struct {
	list    []Document
	digests map[evidence.Digest]struct{}
	keys    map[ard.Key]struct{}
	types   table[string, int]
}

func newDocumentSet() documentSet {
	return documentSet{digests: map[evidence.Digest]struct{}{}, keys: map[ard.Key]struct{}{}}
}

func (s *documentSet) add(doc parsed) {
	if _, known := s.digests[doc.source.SHA256]; known {
		return
	}
	s.digests[doc.source.SHA256] = struct{}{}
	listed := make([]Entry, min(len(doc.entries), MaxListed))
	for i, entry := range doc.entries {
		key, fields := entry.Key(), entry.Fields()
		if _, known := s.keys[key]; !known {
			s.keys[key] = struct{}{}
			*s.types.at(clip(fields.Type))++
		}
		if i < len(listed) {
			listed[i] = describe(entry, key, &fields)
		}
	}
	s.list = append(s.list, Document{SHA256: doc.source.SHA256, Entries: listed, Unlisted: len(doc.entries) - len(listed)})
}

// EntryOf describes an entry as a report lists it.
func EntryOf(entry ard.Entry) Entry { return describe(entry, entry.Key(), new(entry.Fields())) }

func describe(entry ard.Entry, key ard.Key, fields *ard.Fields) Entry {
	sum := sha256.Sum256(entry.Canonical())
	return Entry{Identifier: clip(fields.Identifier), Version: clip(fields.Version), Key: Hash(key), Content: Hash(sum[:])}
}

func clip(text string) string {
	if len(text) > maxText {
		text = text[:maxText] + "…"
	}
	return strings.ToValidUTF8(text, "\uFFFD")
}

func (s *documentSet) fill(r *Report) {
	r.Documents = s.list
	r.Units.Documents, r.Units.Entries = len(s.list), len(s.keys)
	var normal table[string, int]
	for raw, count := range s.types {
		*normal.at(ard.BaseType(raw)) += *count
	}
	r.Types = Types{Raw: commonest(s.types), Normalised: commonest(normal)}
}

func commonest(counts table[string, int]) []Count {
	var all []Count
	for name, count := range counts.sorted() {
		all = append(all, Count{name, *count})
	}
	largestFirst(all, func(c Count) int { return c.Count })
	return foldCounts(all, maxLabels)
}

// foldCounts sums all but the first counts into one.
func foldCounts(counts []Count, keep int) []Count {
	if len(counts) <= keep+1 {
		return counts
	}
	rest := Count{Name: otherLabel}
	for _, c := range counts[keep:] {
		rest.Count += c.Count
	}
	return append(counts[:keep:keep], rest)
}
