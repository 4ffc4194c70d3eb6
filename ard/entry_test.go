package ard_test

import (
	"fmt"
	"reflect"
	"testing"

	"github.com/ardprobe/ardprobe/ard"
)

func TestFields(t *testing.T) {
	got := ard.Entry{Raw: []byte(`{"identifier":"urn:ai:a.test:\u0078","displayName":7,"mediaType":"a/b","data":{"a":1},
		"tags":["a",1,"b"],"version":"2","trustManifest":{"identity":"did:web:a.test"}}`)}.Fields()
	want := ard.Fields{
		Identifier: "urn:ai:a.test:x", Type: "a/b", Data: []byte(`{"a":1}`), Tags: []string{"a", "b"}, Version: "2",
		TrustManifest: []byte(`{"identity":"did:web:a.test"}`), Identity: "did:web:a.test",
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
	if got := (ard.Entry{Raw: []byte(`[1]`)}).Fields(); !reflect.DeepEqual(got, ard.Fields{}) {
		t.Errorf("an array gives %+v", got)
	}
}

func TestIdentifiers(t *testing.T) {
	for _, c := range []struct {
		identifier, normal, publisher string
		form                          ard.Form
	}{
		{"urn:air:A.test:x", "urn:air:A.test:x", "a.test", ard.FormStandard},
		{"urn:ai:a.test:x", "urn:air:a.test:x", "a.test", ard.FormRetired},
		{"urn:air:a.test:x::y", "urn:air:a.test:x::y", "a.test", ard.FormEmptySegment},
		{"urn:air:a.test:@b/c%20:mcp", "urn:air:a.test:@b/c%20:mcp", "a.test", ard.FormProposed},
		{"urn:air:a.test:@b:c:d", "urn:air:a.test:@b:c:d", "a.test", ard.FormOther},
		{"URN:AIR:a.test:X", "urn:air:a.test:X", "a.test", ard.FormOther},
		{"urn:acme:a.test:x", "urn:acme:a.test:x", "", ard.FormOther},
	} {
		normal, publisher, form := ard.NormalIdentifier(c.identifier), ard.Publisher(c.identifier), ard.FormOf(c.identifier)
		if normal != c.normal || publisher != c.publisher || form != c.form {
			t.Errorf("%s gives %q, %q, %q", c.identifier, normal, publisher, form)
		}
	}
}

func TestNormalType(t *testing.T) {
	for old, want := range map[string]string{
		"application/mcp-server":           ard.MCPCardType,
		"Application/MCP-Server+json; v=1": ard.MCPCardType + "; v=1",
		"application/ai-registry":          ard.RegistryType,
		"Text/HTML":                        "Text/HTML",
	} {
		if got := ard.NormalType(old); got != want {
			t.Errorf("%q gives %q", old, got)
		}
	}
}

func TestAlign(t *testing.T) {
	for identity, want := range map[string]ard.Alignment{
		"did:web:A.test%3A8443:users:x#key": ard.Aligned,
		"https://a.test.:8443/x":            ard.Aligned,
		"spiffe://id.a.test/x":              ard.AlignedSubdomain,
		"https://nota.test":                 ard.Misaligned,
		"https://a.test@b.test":             ard.Misaligned,
		"did:web:test":                      ard.Misaligned,
		"did:key:z6Mk":                      ard.Unverifiable,
		"http://a.test":                     ard.Unverifiable,
	} {
		if got := ard.Align(identity, "a.test"); got != want {
			t.Errorf("%s is %s, want %s", identity, got, want)
		}
	}
}

func TestCheckDigest(t *testing.T) {
	for _, c := range []struct {
		digest, data string
		want         ard.DigestResult
	}{
		{"", "", ard.DigestAbsent},
		{digestOf("{ }"), "", ard.DigestMatch},
		{digestOf("{}"), "", ard.DigestMismatch},
		{digestOf(`{"a":1e+30,"é":"<"}`), `{"\u00e9":"\u003c", "a":1E30}`, ard.DigestMatch},
		{digestOf(`{"a":1}`), `{"a":1,"a":1}`, ard.DigestUnverifiable},
		{"sha512:ab", "", ard.DigestUnverifiable},
		{"sha256:ab", "", ard.DigestMalformed},
		{digestOf("{ }")[len("sha256:"):], "", ard.DigestMalformed},
	} {
		f := ard.Fields{Digest: c.digest}
		if c.data != "" {
			f.Data = []byte(c.data)
		}
		if got := f.CheckDigest([]byte("{ }")); got != c.want {
			t.Errorf("%s of %q is %s, want %s", c.digest, c.data, got, c.want)
		}
	}
}

func TestNested(t *testing.T) {
	byURL := `{"identifier":"urn:air:a.test:more","mediaType":"application/ai-catalog+json; v=1","url":"more.json"}`
	d := ard.Parse([]byte(manifest(entry(sound), byURL, inline(manifest(byURL)), inline(`{}`))))
	got := ""
	for c := range d.Nested() {
		got += fmt.Sprintf("%s/%d ", c.URL, len(ard.Parse(c.Data).Entries))
	}
	if want := "more.json/0 /1 /0 "; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
