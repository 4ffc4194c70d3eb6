package results

import "github.com/ardprobe/ardprobe/results/evidence"

// Claims are the entries that one registry said exist. A run of a registry's publishers keeps them
// as a JSON array, in the body that ListSource.Claims names.
type Claims struct {
	// Registry is the registry's URL, without any secret.
	Registry string `json:"registry"`
	// Referred says that another registry named this one.
	Referred bool `json:"referred,omitempty"`
	// Searched says that the registry has no listing, so that these are only what searches found.
	Searched bool `json:"searched,omitempty"`
	// Identifiers are distinct, and in their normal form.
	Identifiers []string `json:"identifiers"`
	// Canonical says that they are as ard.CanonicalIdentifier gives them, and are to be compared so.
	Canonical bool `json:"canonical,omitempty"`
	// Hosts are the hosts beside the publishers themselves that may serve the entries.
	Hosts []string `json:"hosts,omitempty"`
	// Incomplete says that a page could not be read, so that these are only the earlier ones.
	Incomplete bool `json:"incomplete,omitempty"`
}

// Digests returns the digests of the stored bodies that the list refers to.
func (l *List) Digests() (digests []evidence.Digest) {
	for _, source := range l.Sources {
		if !source.Claims.IsZero() {
			digests = append(digests, source.Claims)
		}
	}
	if !l.AlsoListed.IsZero() {
		digests = append(digests, l.AlsoListed)
	}
	return digests
}
