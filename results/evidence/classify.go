package evidence

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"

	json "github.com/go-json-experiment/json/v1"
	"golang.org/x/text/encoding/unicode"

	"github.com/ardprobe/ardprobe/ard"
	"github.com/ardprobe/ardprobe/internal/enum"
)

// Body records a response's body, or a JSON-LD block.
type Body struct {
	Kind Kind `cbor:"1,keyasint" json:"kind"`
	// Size is the number of decoded bytes that were read.
	Size int `cbor:"2,keyasint,omitempty" json:"size"`
	// SHA256 is set if the bytes are stored.
	SHA256 Digest `cbor:"3,keyasint,omitzero" json:"sha256,omitzero"`
	// Start is the beginning of JSON that is not stored, to show later what a rule may have missed.
	Start string `cbor:"4,keyasint,omitempty" json:"start,omitempty"`
}

// Digest is a SHA-256 sum.
type Digest [sha256.Size]byte

// IsZero reports whether there is no digest.
func (d Digest) IsZero() bool { return d == Digest{} }

func (d Digest) String() string { return hex.EncodeToString(d[:]) }

// MarshalText returns the digest in hexadecimal.
func (d Digest) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText reads a digest in hexadecimal.
func (d *Digest) UnmarshalText(text []byte) error {
	if len(text) != hex.EncodedLen(len(d)) {
		return fmt.Errorf("%q is no SHA-256 sum", text)
	}
	_, err := hex.Decode(d[:], text)
	return err
}

// Bodies holds stored bodies by their digests.
type Bodies map[Digest][]byte

// Kind is what a body turned out to be.
type Kind uint8

// The kinds.
const (
	// KindUnread is a body that was not read to its end, or of which only a part matters.
	KindUnread Kind = iota
	KindEmpty
	KindMarkup
	KindOther
	KindTooDeep
	// KindMalformed holds an ARD identifier or names ARD's schema, and is no manifest that a client could
	// read. Where a sibling document should be, it starts as an object and is not JSON.
	KindMalformed
	// KindLoose has an entries array with nothing ARD-like in it; only the method Published counts it.
	KindLoose
	// KindUnmarked is a manifest with no ARD identifier in it, which a catch-all API could also give.
	KindUnmarked
	KindManifest
	KindRegistry
	// KindSibling bears the marks of some kind of sibling document. KindUnmarkedSibling only has the
	// shape of one, which a catch-all API could also give.
	KindSibling
	KindUnmarkedSibling
	// KindIdentity is a DID document.
	KindIdentity
)

var kindNames = []string{
	"unread", "empty", "markup", "other", "too_deep", "malformed", "loose", "unmarked_manifest", "manifest", "registry",
	"sibling", "unmarked_sibling", "identity",
}

func (k Kind) String() string { return enum.Name(kindNames, k) }

// MarshalText returns the kind's name.
func (k Kind) MarshalText() ([]byte, error) { return []byte(k.String()), nil }

// UnmarshalText reads a kind's name.
func (k *Kind) UnmarshalText(text []byte) error { return enum.Parse("kind", kindNames, text, k) }

// Stored reports whether a body of this kind is kept as evidence.
func (k Kind) Stored() bool { return k >= KindMalformed }

// NeedsControl reports whether a sibling document of this kind counts only if a made-up path gives
// nothing like it.
func (k Kind) NeedsControl() bool { return k == KindUnmarkedSibling || k == KindMalformed }

// IsMarkup reports whether a body, or its beginning, is HTML or XML.
func IsMarkup(body []byte) bool { return bytes.HasPrefix(TrimLead(body), []byte("<")) }

// StartsAsJSON reports whether a body begins as an object or an array.
func StartsAsJSON(body []byte) bool {
	body = TrimLead(body)
	return len(body) > 0 && (body[0] == '{' || body[0] == '[')
}

// IsGzip reports whether a body begins as a gzip file.
func IsGzip(body []byte) bool { return bytes.HasPrefix(body, []byte("\x1f\x8b")) }

// TrimLead drops a byte-order mark and white space from the start of a body.
func TrimLead(body []byte) []byte {
	return bytes.TrimLeft(bytes.TrimPrefix(body, []byte("\ufeff")), " \t\r\n\f")
}

// Classifier tells what a body is. The document is nil unless the body was parsed as one.
type Classifier func(body []byte) (Kind, *ard.Document)

// Classify tells what a body that should be a manifest is.
func Classify(body []byte) (Kind, *ard.Document) {
	switch {
	case len(TrimLead(body)) == 0:
		return KindEmpty, nil
	case IsMarkup(body):
		return KindMarkup, nil
	}
	kind, doc := kindOf(ard.Parse(body))
	if kind == KindOther && !doc.IsJSON && (identifiesInUTF16(body) || identifiesInGzip(body)) {
		kind = KindMalformed
	}
	return kind, doc
}

// beginning is how much of a body is searched for an identifier in another encoding.
const beginning = 64 << 10

// identifiesInGzip reports whether a body is a gzipped manifest that came without its Content-Encoding.
func identifiesInGzip(body []byte) bool {
	if !IsGzip(body) {
		return false
	}
	unzipped, err := gzip.NewReader(bytes.NewReader(body))
	if err != nil {
		return false
	}
	text, _ := io.ReadAll(io.LimitReader(unzipped, beginning))
	return StartsAsJSON(text) && ard.Parse(text).HasIdentifier
}

// identifiesInUTF16 reports whether a body begins as a manifest that was saved as UTF-16. JSON must
// be UTF-8, so it is none, but its site means to publish.
func identifiesInUTF16(body []byte) bool {
	text, err := unicode.UTF16(unicode.LittleEndian, unicode.ExpectBOM).NewDecoder().Bytes(body[:min(len(body), beginning)])
	return err == nil && !IsMarkup(text) && ard.Parse(text).HasIdentifier
}

// ClassifyGarbled tells what the readable part of a body with a false or damaged Content-Encoding is.
func ClassifyGarbled(part []byte) (Kind, *ard.Document) {
	if StartsAsJSON(part) {
		if doc := ard.Parse(part); doc.HasIdentifier || doc.NamesSchema() {
			return KindMalformed, nil
		}
	}
	return KindUnread, nil
}

// ClassifyBlock tells what the text of a JSON-LD script is.
func ClassifyBlock(block []byte) (Kind, *ard.Document) { return kindOf(ard.ParseJSONLD(block)) }

// ClassifySearch tells whether the answer to POST /search is a registry's.
func ClassifySearch(body []byte) (Kind, *ard.Document) {
	var answer struct {
		Results json.RawMessage `json:"results"`
	}
	if json.Unmarshal(TrimLead(body), &answer) == nil && bytes.HasPrefix(answer.Results, []byte("[")) {
		return KindRegistry, nil
	}
	return KindOther, nil
}

func kindOf(doc *ard.Document) (Kind, *ard.Document) {
	_, loose := doc.LooseEntries()
	switch {
	case doc.TooDeep:
		return KindTooDeep, doc
	case doc.IsManifest() && doc.HasIdentifier:
		return KindManifest, doc
	case doc.IsManifest():
		return KindUnmarked, doc
	case doc.HasIdentifier, doc.NamesSchema(), doc.HasEscapedQuotes():
		return KindMalformed, doc
	case loose:
		return KindLoose, doc
	default:
		return KindOther, doc
	}
}
