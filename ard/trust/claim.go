// Package trust checks who a manifest says stands behind it: did:web documents, their keys, and
// detached JWS signatures. It does no I/O.
//
// A check that returns nil has passed. One that could neither pass nor fail returns an Unverifiable.
package trust

import (
	"iter"

	"github.com/ardprobe/ardprobe/ard"
	"github.com/ardprobe/ardprobe/ard/internal/jsonview"
)

// Unverifiable says why a check could neither pass nor fail.
type Unverifiable string

func (u Unverifiable) Error() string { return string(u) }

// Form is the place in which a claim is made, which decides how it is signed.
type Form string

// The forms.
const (
	// Single is ARD's trustManifest, of an entry or of the host.
	Single Form = "trustManifest"
	// Contribution is an element of AI Catalog's trustManifests, which anyone may contribute.
	Contribution Form = "trustManifests"
	// Snapshot is AI Catalog's signature over a whole catalog.
	Snapshot Form = "signature"
)

// Claim is an object that names an identity, and may be signed.
type Claim struct {
	Form Form
	// Identity is empty if the object lacks one.
	Identity string

	object jsonview.Value
	entry  jsonview.Value
}

// Signed reports whether the claim bears a signature, good or bad.
func (c Claim) Signed() bool {
	signature := c.object.Get("signature")
	return !signature.IsEmpty() && signature.Kind() != jsonview.Null
}

// EntryClaims yields the claims of an entry.
func EntryClaims(e ard.Entry) iter.Seq[Claim] {
	return func(yield func(Claim) bool) {
		entry := jsonview.Value{Raw: e.Raw}
		if object := entry.Get("trustManifest"); object.Kind() == jsonview.Object {
			if !yield(Claim{Single, object.Get("identity").Text(), object, entry}) {
				return
			}
		}
		for object := range entry.Get("trustManifests").Elements() {
			if object.Kind() == jsonview.Object && !yield(Claim{Contribution, object.Get("contributor").Text(), object, entry}) {
				return
			}
		}
	}
}

// CatalogClaims returns the claims that a manifest makes outside its entries. The body must be JSON.
func CatalogClaims(body []byte) (claims []Claim) {
	root := jsonview.Body(body)
	if object := root.Get("host").Get("trustManifest"); object.Kind() == jsonview.Object {
		claims = append(claims, Claim{Form: Single, Identity: object.Get("identity").Text(), object: object})
	}
	if signature := root.Get("signature"); signature.Kind() == jsonview.Object {
		claims = append(claims, Claim{Form: Snapshot, Identity: signature.Get("signer").Text(), object: root})
	}
	return claims
}
