package trust_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/ardprobe/ardprobe/ard"
	"github.com/ardprobe/ardprobe/ard/trust"
)

var (
	encode = base64.RawURLEncoding.EncodeToString
	now    = time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)
)

// signer signs without the libraries that verify. The payloads below are written in RFC 8785 form.
type signer struct{ *ecdsa.PrivateKey }

func newSigner() signer {
	key, _ := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	return signer{key}
}

func (k signer) document() string {
	point, _ := k.PublicKey.Bytes()
	return `{"id":"did:web:a.test","assertionMethod":["#k"],"verificationMethod":[{"id":"did:web:a.test#k","controller":"did:web:a.test",` +
		`"publicKeyJwk":{"kty":"EC","crv":"P-256","x":"` + encode(point[1:33]) + `","y":"` + encode(point[33:]) + `"}}]}`
}

func (k signer) sign(header, payload string) string {
	sum := sha256.Sum256([]byte(encode([]byte(header)) + "." + encode([]byte(payload))))
	r, s, _ := ecdsa.Sign(rand.Reader, k.PrivateKey, sum[:])
	return encode([]byte(header)) + ".." + encode(append(r.FillBytes(make([]byte, 32)), s.FillBytes(make([]byte, 32))...))
}

func (k signer) single(members string) string {
	jws := k.sign(`{"alg":"ES256","kid":"did:web:a.test#k","b64":true,"crit":["b64"]}`, "{"+members+"}")
	return `{"trustManifest": { "signature":"` + jws + `", ` + members + `}}`
}

func (k signer) profile(typ, object string) string {
	jws := k.sign(`{"alg":"ES256","kid":"did:web:a.test#k","typ":"`+typ+`"}`, object)
	return strings.Replace(object, `"signature":{`, `"additionalSignatures":[],"signature":{"jws":"`+jws+`",`, 1)
}

const (
	release   = `"digest":"sha256:00","identifier":"urn:air:a.test:x","type":"a/b"`
	signature = `"signature":{"expiresAt":"2028-01-01T00:00:00Z","issuedAt":"2026-01-01T00:00:00Z","profile":"did-web-v1","signer":"did:web:a.test"}`
)

func (k signer) contribution(edits ...string) string {
	object := strings.NewReplacer(edits...).Replace(`{"contributor":"did:web:a.test",` + signature + `,"subject":{` + release + `}}`)
	return `{` + release + `,"trustManifests":[` + k.profile("ai-catalog-trust-manifest+jws", object) + `]}`
}

// binding signs a subject that binds its artifact in one way, for an entry that gives it in another.
func (k signer) binding(digest, url, entry string) string {
	return strings.Replace(k.contribution(`"digest":"sha256:00",`, digest, `"a/b"`, `"a/b"`+url), `"digest":"sha256:00",`, entry, 1)
}

func claimsOf(text string) []trust.Claim {
	return slices.AppendSeq(trust.CatalogClaims([]byte(text)), trust.EntryClaims(ard.Entry{Raw: []byte(text)}))
}

func describe(err error) string {
	switch {
	case err == nil:
		return "passed"
	case errors.As(err, new(trust.Unverifiable)):
		return "unverifiable: " + err.Error()
	default:
		return "failed: " + err.Error()
	}
}

func TestVerify(t *testing.T) {
	k, edit := newSigner(), func(s, from, to string) string { return strings.Replace(s, from, to, 1) }
	const identity = `"identity":"did:web:a.test","n":1`
	const digest, url, here, there = `"digest":"sha256:00",`, `,"url":"https://a.test/x"`, `"url":"https://a.test/x",`, `"url":"https://b.test/x",`
	subject := identity + `,"subject":{"url":"https://a.test/x"}`
	snapshot := k.profile("ai-catalog+jws", `{"entries":[],`+signature+`}`)
	for name, c := range map[string]struct{ claim, document, want string }{
		"single":            {claim: k.single(identity), want: "passed"},
		"spelt another way": {claim: edit(k.single(identity), `"n":1`, `"\u006e": 1.0`), want: "passed"},
		"altered":           {claim: edit(k.single(identity), `"n":1`, `"n":2`), want: "failed: the signature does not match"},
		"repeated member":   {claim: edit(k.single(identity), `"n":1`, `"n":2,"n":1`), want: "failed: the signed object has no"},
		"another key":       {claim: newSigner().single(identity), want: "failed: the signature does not match"},
		"another framework": {claim: newSigner().single(identity + `,"trustSchema":{}`), want: "unverifiable"},
		"no algorithm":      {claim: `{"trustManifest":{"signature":"` + encode([]byte(`{"alg":"none"}`)) + `.."}}`, want: "unverifiable"},
		"key withdrawn":     {k.single(identity), edit(k.document(), "test#k", "test#new"), "failed: the DID document has no key"},
		"multibase key":     {k.single(identity), edit(k.document(), "publicKeyJwk", "publicKeyMultibase"), "unverifiable"},
		"private key":       {k.single(identity), edit(k.document(), `"kty"`, `"d":"AA","kty"`), "failed: the DID document gives away"},
		"contribution":      {claim: k.contribution(), want: "passed"},
		"another release":   {claim: edit(k.contribution(), "{", `{"version":"2",`), want: `failed: the signed subject's "version"`},
		"bound by URL":      {claim: k.binding("", url, here), want: "passed"},
		"bound by both":     {claim: k.binding(digest, url, digest+here), want: "passed"},
		"a mirror":          {claim: k.binding(digest, "", digest+there), want: "passed"},
		"another URL":       {claim: k.binding("", url, there), want: `failed: the signed subject's "url"`},
		"both, and moved":   {claim: k.binding(digest, url, digest+there), want: `failed: the signed subject's "url"`},
		"URL, but inline":   {claim: k.binding("", url, `"data":{},`), want: `failed: the signed subject's "url"`},
		"unsigned digest":   {claim: k.binding("", url, digest+here), want: `failed: the signed subject's "digest"`},
		"digest dropped":    {claim: k.binding(digest, url, here), want: `failed: the signed subject's "digest"`},
		"no binding":        {claim: k.binding("", "", here), want: "failed: the signed subject has neither"},
		"plain HTTP":        {claim: k.binding("", `,"url":"http://a.test/x"`, `"url":"http://a.test/x",`), want: `failed: the signed subject's "url" is not an HTTPS`},
		"single, its URL":   {claim: edit(k.single(subject), "{", "{"+here), want: "passed"},
		"single, moved":     {claim: edit(k.single(subject+`,"trustSchema":{}`), "{", "{"+there), want: `failed: the signed subject's "url"`},
		"expired":           {claim: k.contribution("2028", "2026"), want: "failed: the signature expired"},
		"not yet issued":    {claim: k.contribution("2026-01", "2027-06"), want: `failed: "issuedAt"`},
		"another profile":   {claim: k.contribution("did-web-v1", "x"), want: "unverifiable"},
		"another signer":    {claim: k.contribution(`"signer":"did:web:a`, `"signer":"did:web:b`), want: `failed: "signer"`},
		"not for signing":   {k.contribution(), edit(k.document(), "assertionMethod", "authentication"), "failed: the DID document has no key"},
		"snapshot":          {claim: snapshot, want: "passed"},
		"snapshot altered":  {claim: edit(snapshot, `"entries":[]`, `"entries":[1]`), want: "failed: the signature does not match"},
		"wrong typ":         {claim: k.profile("JWT", `{"entries":[],`+signature+`}`), want: "failed: the JWS header"},
	} {
		if c.document == "" {
			c.document = k.document()
		}
		if got := describe(claimsOf(c.claim)[0].Verify(trust.ParseDocument([]byte(c.document)), now)); !strings.HasPrefix(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestDocumentURL(t *testing.T) {
	for identity, want := range map[string]string{
		"did:web:A.test":            "https://a.test/.well-known/did.json",
		"did:web:a.test#key":        "https://a.test/.well-known/did.json",
		"did:web:a.test%3A8443:u:v": "https://a.test:8443/u/v/did.json",
		"did:web:a.test%3A1@b.test": "",
		"did:web:a.test/x":          "",
		"https://a.test":            "",
	} {
		if got := trust.DocumentURL(identity); got != want {
			t.Errorf("%s: got %q, want %q", identity, got, want)
		}
	}
}

func TestAnyAddedMemberBreaksTheSignature(t *testing.T) {
	k := newSigner()
	signed, document := k.contribution(), trust.ParseDocument([]byte(k.document()))
	rapid.Check(t, func(t *rapid.T) {
		before := rapid.SampledFrom([]string{`"contributor"`, `"issuedAt"`, `"subject"`}).Draw(t, "before")
		member := rapid.StringMatching(`"[a-z]{1,6}":(null|\[\]|[1-9]|"[a-z]*"),`).Draw(t, "member")
		if claimsOf(strings.Replace(signed, before, member+before, 1))[0].Verify(document, now) == nil {
			t.Fatal("it still verifies")
		}
	})
}

func TestALongIDIsNotCopiedForEachKey(t *testing.T) {
	body := []byte(`{"id":"did:web:` + strings.Repeat("a", 100_000) + `","assertionMethod":[` + strings.Repeat(`"#k",`, 5000) + `"#k"]}`)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	document := trust.ParseDocument(body)
	runtime.ReadMemStats(&after)
	if used := after.TotalAlloc - before.TotalAlloc; document == nil || used > 100*uint64(len(body)) {
		t.Errorf("%d bytes allocated for a body of %d", used, len(body))
	}
}

func FuzzVerify(f *testing.F) {
	k := newSigner()
	f.Add(k.contribution(), k.document())
	f.Add(k.single(`"identity":"did:web:a.test"`), k.document())
	f.Fuzz(func(t *testing.T, entry, body string) {
		document := trust.ParseDocument([]byte(body))
		if document == nil || !ard.Parse([]byte(entry)).IsJSON {
			return
		}
		for _, claim := range claimsOf(strings.TrimSpace(entry)) {
			if claim.Verify(document, now) == nil && (!claim.Signed() || document.HasKey() != nil) {
				t.Error("a claim verifies without a signature or a key")
			}
		}
	})
}

func TestASignedSubjectFitsOnlyItsOwnEntry(t *testing.T) {
	k := newSigner()
	document := trust.ParseDocument([]byte(k.document()))
	digests, urls := rapid.SampledFrom([]string{"", "sha256:00", "sha256:01"}), rapid.SampledFrom([]string{"", "https://a.test/x", "https://a.test/X", "http://a.test/x"})
	member := func(format, value string) string {
		if value == "" {
			return ""
		}
		return fmt.Sprintf(format, value)
	}
	rapid.Check(t, func(t *rapid.T) {
		signedDigest, signedURL, digest, url := digests.Draw(t, "signed digest"), urls.Draw(t, "signed URL"), digests.Draw(t, "digest"), urls.Draw(t, "URL")
		entry := k.binding(member(`"digest":%q,`, signedDigest), member(`,"url":%q`, signedURL), member(`"digest":%q,`, digest)+member(`"url":%q,`, url))
		holds := signedDigest == digest && (signedURL == "" && digest != "" || signedURL == url && strings.HasPrefix(url, "https:"))
		if err := claimsOf(entry)[0].Verify(document, now); (err == nil) != holds {
			t.Fatalf("%s gave the error %v", entry, err)
		}
	})
}
