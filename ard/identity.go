package ard

import (
	"net/url"
	"strings"
)

const didWeb = "did:web:"

// Alignment is how a trust manifest's identity relates to the entry's publisher. A match is
// a precondition of trust, and no proof.
type Alignment string

// The alignments.
const (
	Aligned Alignment = "aligned"
	// AlignedSubdomain is an identity at a subdomain of the publisher.
	AlignedSubdomain Alignment = "subdomain"
	Misaligned       Alignment = "misaligned"
	// Unverifiable means that the identity or the identifier names no domain.
	Unverifiable Alignment = "unverifiable"
)

// Align compares an identity with a publisher as Publisher returns it.
func Align(identity, publisher string) Alignment {
	switch host := IdentityHost(identity); {
	case host == "" || publisher == "":
		return Unverifiable
	case host == publisher:
		return Aligned
	case strings.HasSuffix(host, "."+publisher):
		return AlignedSubdomain
	default:
		return Misaligned
	}
}

// IdentityHost returns the host of an https, spiffe or did:web identity in lower case, and
// "" for any other.
func IdentityHost(identity string) string {
	if rest, ok := strings.CutPrefix(identity, didWeb); ok {
		if end := strings.IndexAny(rest, ":/?#"); end >= 0 {
			rest = rest[:end]
		}
		host, _, _ := strings.Cut(normalHost(rest), "%3a") // a port's colon is escaped
		return host
	}
	if u, err := url.Parse(identity); err == nil && (u.Scheme == "https" || u.Scheme == "spiffe") {
		return normalHost(u.Hostname())
	}
	return ""
}
