package evidence

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
)

// What this file records bears on no verdict. It is kept because it cannot be had later.

const (
	maxLabel = 100
	maxStart = 256
)

// ShortText cuts a site's text to a length that is cheap to keep for every domain.
func ShortText(text string) string { return excerpt(text, maxLabel) }

// excerpt is valid UTF-8, so that it is the same in a bundle as in the store.
func excerpt(text string, limit int) string {
	return strings.Clone(strings.ToValidUTF8(text[:min(len(text), limit)], "?"))
}

// StartOfJSON returns the beginning of a body that starts as an object or array does, or else "".
func StartOfJSON(body []byte) string {
	if !StartsAsJSON(body) {
		return ""
	}
	body = TrimLead(body)
	return excerpt(string(body[:min(len(body), maxStart)]), maxStart)
}

// TLS is what a connection's handshake showed.
type TLS struct {
	// Issuer is as the certificate names it, whether or not that was trusted.
	Issuer string `cbor:"1,keyasint,omitempty" json:"issuer,omitempty"`
	// IncompleteChain says that an intermediate had to be downloaded.
	IncompleteChain bool `cbor:"2,keyasint,omitempty" json:"incomplete_chain,omitempty"`
	RSAKeyExchange  bool `cbor:"3,keyasint,omitempty" json:"rsa_key_exchange,omitempty"`
	// Renegotiated says that the server began a second handshake, to ask for a client certificate.
	Renegotiated bool `cbor:"4,keyasint,omitempty" json:"renegotiated,omitempty"`
	HTTP2Only    bool `cbor:"5,keyasint,omitempty" json:"http2_only,omitempty"`
	// NoALPN says that the server agreed on no version of HTTP.
	NoALPN bool `cbor:"6,keyasint,omitempty" json:"no_alpn,omitempty"`
}

// DocumentHeaders say whether scripts may read a document, and how long it may be cached.
type DocumentHeaders struct {
	AllowOrigin  string `cbor:"1,keyasint,omitempty" json:"access_control_allow_origin,omitempty"`
	CacheControl string `cbor:"2,keyasint,omitempty" json:"cache_control,omitempty"`
	ETag         string `cbor:"3,keyasint,omitempty" json:"etag,omitempty"`
	LastModified string `cbor:"4,keyasint,omitempty" json:"last_modified,omitempty"`
	Expires      string `cbor:"5,keyasint,omitempty" json:"expires,omitempty"`
	Vary         string `cbor:"6,keyasint,omitempty" json:"vary,omitempty"`
}

// DocumentHeadersOf picks them from an answer.
func DocumentHeadersOf(header http.Header) DocumentHeaders {
	all := func(name string) string { return ShortText(strings.Join(header.Values(name), ", ")) }
	return DocumentHeaders{all("Access-Control-Allow-Origin"), all("Cache-Control"), all("ETag"), all("Last-Modified"), all("Expires"), all("Vary")}
}

// Platform is what an answer's headers say about who serves it.
type Platform struct {
	Server string `cbor:"1,keyasint,omitempty" json:"server,omitempty"`
	// PoweredBy is X-Powered-By, or else Powered-By or X-Generator.
	PoweredBy string `cbor:"2,keyasint,omitempty" json:"powered_by,omitempty"`
	// Signs lists the providers' own headers that were present, such as "cf-ray via:google". Their
	// values are left out, since most differ for each request.
	Signs string `cbor:"3,keyasint,omitempty" json:"signs,omitempty"`
}

// PlatformOf reads an answer's headers.
func PlatformOf(header http.Header) Platform {
	var signs []string
	for _, p := range providers {
		if slices.ContainsFunc(header[p.header], func(value string) bool { return strings.Contains(value, p.word) }) {
			signs = append(signs, p.sign())
		}
	}
	poweredBy := cmp.Or(header.Get("X-Powered-By"), header.Get("Powered-By"), header.Get("X-Generator"))
	return Platform{ShortText(header.Get("Server")), ShortText(poweredBy), strings.Join(signs, " ")}
}
