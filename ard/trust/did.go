package trust

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/go-jose/go-jose/v4"

	"github.com/ardprobe/ardprobe/ard/internal/jsonview"
)

// maxKeys bounds the keys that are read from one document.
const maxKeys = 32

var didWeb = regexp.MustCompile(`^did:web:([A-Za-z0-9.-]+)(?:%3[Aa](\d+))?((?::[\w.%~-]+)*)(?:#.*)?$`)

// DocumentURL returns where a did:web identity is resolved, and "" for any other identity.
func DocumentURL(identity string) string {
	parts := didWeb.FindStringSubmatch(identity)
	if parts == nil {
		return ""
	}
	host, port, path := strings.ToLower(parts[1]), parts[2], strings.ReplaceAll(parts[3], ":", "/")
	if port != "" {
		host += ":" + port
	}
	if path == "" {
		path = "/.well-known"
	}
	return "https://" + host + path + "/did.json"
}

// Document is a DID document.
type Document struct {
	id   string
	keys []key
	// cut says that there were more than maxKeys.
	cut bool
}

type key struct {
	id, controller string
	// asserts says that the document lets the key sign claims.
	asserts bool
	jwk     jose.JSONWebKey
	// fault is why the key cannot be used.
	fault error
}

// ParseDocument returns nil if the body is no DID document.
func ParseDocument(body []byte) *Document {
	root := jsonview.Read(body, nil).Root
	if !strings.HasPrefix(root.Get("id").Text(), "did:") {
		return nil
	}
	d := &Document{id: root.Get("id").Text()}
	assertions, asserting := root.Get("assertionMethod"), map[string]bool{}
	for method := range assertions.Elements() {
		asserting[d.relative(method.Get("id").Or(method).Text())] = true
	}
	for _, list := range []jsonview.Value{assertions, root.Get("verificationMethod")} {
		for method := range list.Elements() {
			if method.Kind() != jsonview.Object {
				continue
			}
			if d.cut = len(d.keys) == maxKeys; d.cut {
				return d
			}
			k := key{id: d.relative(method.Get("id").Text()), controller: method.Get("controller").Text()}
			k.asserts, k.fault = asserting[k.id], readKey(method.Get("publicKeyJwk"), &k.jwk)
			d.keys = append(d.keys, k)
		}
	}
	return d
}

func readKey(value jsonview.Value, jwk *jose.JSONWebKey) error {
	switch curve := value.Get("crv").Text(); {
	case !value.Exists():
		return Unverifiable("the key is not given as publicKeyJwk, the only form that ardprobe reads")
	case value.Get("d").Exists() || value.Get("k").Exists():
		return errors.New("the DID document gives away a private key; revoke it, and publish only the public part of a new one")
	case curve == "secp256k1" || curve == "Ed448" || curve == "X25519" || value.Get("kty").Text() == "AKP":
		return Unverifiable("the key is of a type that ardprobe cannot verify with")
	case jwk.UnmarshalJSON(value.Raw) != nil:
		return errors.New("publicKeyJwk is not a well-formed public key; export the key again as a JWK")
	default:
		return nil
	}
}

// relative writes the id of one of the document's own keys as a fragment. The other way
// round would copy the document's id, whose length a site chooses, for every key.
func (d *Document) relative(id string) string {
	if !strings.HasPrefix(id, "did:") {
		return "#" + strings.TrimPrefix(id, "#")
	}
	if fragment, ok := strings.CutPrefix(id, d.id); ok && strings.HasPrefix(fragment, "#") {
		return fragment
	}
	return id
}

// Describes checks that the document is the identity's own.
func (d *Document) Describes(identity string) error {
	if did, _, _ := strings.Cut(identity, "#"); d.id != did {
		return fmt.Errorf(`the DID document is that of %.100q; make its "id" the identity`, d.id)
	}
	return nil
}

// HasKey checks that the document holds a public key.
func (d *Document) HasKey() error {
	_, err := d.usable(func(key) bool { return true }, errors.New(`the DID document has no key; add one to "verificationMethod" and "assertionMethod"`))
	return err
}

// usable returns the matching keys that can verify or, if there is none, why not.
func (d *Document) usable(matches func(key) bool, none error) ([]key, error) {
	if d.cut {
		none = Unverifiable(fmt.Sprintf("the DID document has more than %d keys", maxKeys))
	}
	var keys []key
	for _, k := range d.keys {
		switch {
		case !matches(k):
		case k.fault == nil:
			keys = append(keys, k)
		case !errors.As(none, new(Unverifiable)):
			none = k.fault
		}
	}
	if keys == nil {
		return nil, none
	}
	return keys, nil
}
