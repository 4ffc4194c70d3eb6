package ard

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// DigestResult is the outcome of checking an entry's digest.
type DigestResult string

// The outcomes.
const (
	DigestAbsent    DigestResult = "absent"
	DigestMatch     DigestResult = "match"
	DigestMismatch  DigestResult = "mismatch"
	DigestMalformed DigestResult = "malformed"
	// DigestUnverifiable is another algorithm, or data that has no canonical form.
	DigestUnverifiable DigestResult = "unverifiable"
)

var digestSyntax = regexp.MustCompile(`^[a-z0-9-]+:[0-9a-f]+$`)

// CheckDigest checks the entry's digest against the RFC 8785 form of its data or, if it has
// none, against the exact bytes served at its URL.
func (f Fields) CheckDigest(served []byte) DigestResult {
	if f.Digest == "" {
		return DigestAbsent
	}
	if f.Data != nil {
		data := jsontext.Value(bytes.Clone(f.Data))
		if err := data.Canonicalize(); err != nil && f.CheckSum([sha256.Size]byte{}) != DigestMalformed {
			return DigestUnverifiable
		}
		served = data
	}
	return f.CheckSum(sha256.Sum256(served))
}

// CheckSum checks the entry's digest against the SHA-256 sum of its artifact.
func (f Fields) CheckSum(sum [sha256.Size]byte) DigestResult {
	want, isSHA256 := strings.CutPrefix(f.Digest, "sha256:")
	switch {
	case f.Digest == "":
		return DigestAbsent
	case !digestSyntax.MatchString(f.Digest), isSHA256 && len(want) != hex.EncodedLen(sha256.Size):
		return DigestMalformed
	case !isSHA256:
		return DigestUnverifiable
	case hex.EncodeToString(sum[:]) != want:
		return DigestMismatch
	default:
		return DigestMatch
	}
}
