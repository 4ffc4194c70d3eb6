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

// Label cuts a site's text to a length that is cheap to keep for every domain.
func Label(text string) string { return excerpt(text, maxLabel) }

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
	all := func(name string) string { return Label(strings.Join(header.Values(name), ", ")) }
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

// provider is a CDN or hosting platform, known by a header or by the start of Server.
type provider struct {
	name string
	// header is a sign if its value holds the word, which may be empty.
	header, word string
	server       string
}

func (p provider) sign() string { return strings.TrimSuffix(strings.ToLower(p.header)+":"+p.word, ":") }

// providers is in the order in which they stand in front of one another. The names and signs are
// part of the evidence's format.
var providers = []provider{
	{"cloudflare", "Cf-Ray", "", "cloudflare"},
	{"akamai", "Akamai-Grn", "", "akamai"},
	{"akamai", "X-Akamai-Transformed", "", ""},
	{"imperva", "X-Iinfo", "", ""},
	{"sucuri", "X-Sucuri-Id", "", "sucuri"},
	{"ddos-guard", "", "", "ddos-guard"},
	{"cloudfront", "X-Amz-Cf-Id", "", "cloudfront"},
	{"azure", "X-Azure-Ref", "", ""},
	{"bunny", "Cdn-Pullzone", "", "bunnycdn"},
	{"alibaba", "Eagleid", "", ""},
	{"edgeone", "Eo-Log-Uuid", "", ""},
	{"vercel", "X-Vercel-Id", "", "vercel"},
	{"netlify", "X-Nf-Request-Id", "", "netlify"},
	{"github", "X-Github-Request-Id", "", "github.com"},
	{"wix", "X-Wix-Request-Id", "", "pepyaka"},
	{"squarespace", "", "", "squarespace"},
	{"shopify", "X-Shopid", "", ""},
	{"automattic", "X-Ac", "", ""},
	{"hostinger", "X-Hcdn-Request-Id", "", "hcdn"},
	{"pantheon", "X-Pantheon-Styx-Hostname", "", ""},
	{"fastly", "X-Served-By", "cache-", ""},
	{"fly", "Fly-Request-Id", "", "fly/"},
	{"heroku", "Via", "heroku", "heroku"},
	{"google", "Via", "google", "google frontend"},
	{"s3", "X-Amz-Request-Id", "", "amazons3"},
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
	return Platform{Label(header.Get("Server")), Label(poweredBy), strings.Join(signs, " ")}
}

// FrontEnd names the CDN or hosting platform that gave the answer, such as "cloudflare", or the
// outermost of several. It is empty if none is known: software such as nginx is no provider.
func (h Hop) FrontEnd() string {
	server, signs := strings.ToLower(h.Platform.Server), strings.Fields(h.Platform.Signs)
	for _, p := range providers {
		if p.server != "" && strings.HasPrefix(server, p.server) || len(signs) > 0 && slices.Contains(signs, p.sign()) {
			return p.name
		}
	}
	return ""
}
