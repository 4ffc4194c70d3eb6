package trust

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/ardprobe/ardprobe/ard/internal/format"
	"github.com/ardprobe/ardprobe/ard/internal/jsonview"
)

const (
	didWebProfile = "did-web-v1"
	clockSkew     = 5 * time.Minute
)

var (
	algorithms = []jose.SignatureAlgorithm{
		jose.EdDSA, jose.ES256, jose.ES384, jose.ES512, jose.RS256, jose.RS384, jose.RS512, jose.PS256, jose.PS384, jose.PS512,
	}
	jwsTypes = map[Form]string{Contribution: "ai-catalog-trust-manifest+jws", Snapshot: "ai-catalog+jws"}

	errMismatch = errors.New("the signature does not match; sign the RFC 8785 form of the object again, with the published key")
	errNoForm   = errors.New("the signed object has no RFC 8785 form; remove repeated member names and invalid text")
)

// Verify checks the claim's signature with the keys of its identity's document, as of a moment.
func (c Claim) Verify(d *Document, at time.Time) error {
	if c.Form != Single {
		return c.verifyProfile(d, at)
	}
	err := c.verifySingle(d)
	if err == nil {
		return c.contradictsEntry()
	}
	if c.object.Get("trustSchema").Kind() == jsonview.Object && !errors.As(err, new(Unverifiable)) {
		return Unverifiable("the signature does not verify as a JWS over the RFC 8785 form, but the framework in trustSchema may sign in another way")
	}
	return err
}

// verifySingle follows the AI Catalog drafts, since ARD leaves the procedure open.
func (c Claim) verifySingle(d *Document) error {
	payload, err := without(c.object.Raw, "signature")
	if err != nil {
		return errNoForm
	}
	jws, err := jose.ParseDetached(c.object.Get("signature").Text(), payload, algorithms)
	if err != nil {
		return Unverifiable("the signature is not a detached JWS with an EdDSA, ECDSA or RSA algorithm")
	}
	id := jws.Signatures[0].Protected.KeyID
	return verify(jws, payload, d, func(k key) bool { return id == "" || k.id == d.relative(id) || k.jwk.KeyID == id })
}

// verifyProfile follows AI Catalog's did:web profile.
func (c Claim) verifyProfile(d *Document, at time.Time) error {
	signature := c.object.Get("signature")
	if profile := signature.Get("profile").Text(); profile != didWebProfile {
		return Unverifiable(fmt.Sprintf("the signature's profile is %.100q, and ardprobe knows only %s", profile, didWebProfile))
	}
	if signature.Get("signer").Text() != c.Identity {
		return errors.New(`"signer" is not the "contributor"; make them the same`)
	}
	payload, err := profilePayload(c.object, signature)
	if err != nil {
		return errNoForm
	}
	jws, err := jose.ParseDetached(signature.Get("jws").Text(), payload, []jose.SignatureAlgorithm{jose.ES256})
	if err != nil {
		return errors.New(`"jws" is not a detached JWS with the algorithm ES256, which the profile demands`)
	}
	header := jws.Signatures[0].Protected
	if header.ExtraHeaders[jose.HeaderType] != jwsTypes[c.Form] || !strings.HasPrefix(header.KeyID, c.Identity+"#") {
		return fmt.Errorf(`the JWS header needs the "typ" %s, and a "kid" that is the signer, # and the key's name`, jwsTypes[c.Form])
	}
	if err := verify(jws, payload, d, func(k key) bool { return k.id == d.relative(header.KeyID) && k.asserts && k.controller == c.Identity }); err != nil {
		return err
	}
	if err := inForce(signature, at); err != nil || c.Form == Snapshot {
		return err
	}
	return c.coversEntry()
}

func verify(jws *jose.JSONWebSignature, payload []byte, d *Document, named func(key) bool) error {
	keys, err := d.usable(named, fmt.Errorf("the DID document has no key %.100q that may sign; publish it, or sign with one that is there", jws.Signatures[0].Protected.KeyID))
	for _, k := range keys {
		switch err = jws.DetachedVerify(payload, k.jwk.Key); {
		case err == nil:
			return nil
		case errors.Is(err, jose.ErrUnsupportedCriticalHeader):
			return Unverifiable("the JWS has a critical header that ardprobe does not know")
		}
		err = errMismatch
	}
	return err
}

func inForce(signature jsonview.Value, at time.Time) error {
	issued, err := time.Parse(time.RFC3339, signature.Get("issuedAt").Text())
	if err != nil || issued.After(at.Add(clockSkew)) {
		return errors.New(`"issuedAt" is no RFC 3339 time in the past; sign again`)
	}
	if expiry := signature.Get("expiresAt"); expiry.Exists() {
		if expires, err := time.Parse(time.RFC3339, expiry.Text()); err != nil || !expires.After(at) {
			return fmt.Errorf("the signature expired at %.40q; sign again", expiry.Text())
		}
	}
	return nil
}

// coversEntry keeps a good signature from vouching for another entry. The subject binds the artifact by its
// digest, by its URL (AI Catalog's ADR-0032) or by both, and each binding that is there must hold.
func (c Claim) coversEntry() error {
	subject := c.object.Get("subject")
	for _, name := range [...]string{"identifier", "type", "digest", "version"} {
		if signed := subject.Get(name).Text(); signed != c.entry.Get(name).Text() || signed == "" && (name == "identifier" || name == "type") {
			return errSubject(name)
		}
	}
	switch url := subject.Get("url"); {
	case !url.Exists() && subject.Get("digest").Text() == "":
		return errors.New(`the signed subject has neither a "digest" nor a "url", so it binds no artifact; add one, and sign again`)
	case !url.Exists():
		return nil
	case url.Text() != c.entry.Get("url").Text():
		return errSubject("url")
	}
	if u := format.WebURL(subject.Get("url").Text()); u == nil || u.Scheme != "https" {
		return errors.New(`the signed subject's "url" is not an HTTPS URL; serve the artifact over HTTPS, or bind it by "digest" alone`)
	}
	return nil
}

// contradictsEntry is coversEntry for the earlier drafts, in which a subject and each of its members are optional.
func (c Claim) contradictsEntry() error {
	for _, name := range [...]string{"identifier", "type", "digest", "version", "url"} {
		signed, listed := c.object.Get("subject").Get(name), c.entry.Get(name)
		if signed.Exists() && listed.Exists() && signed.Text() != listed.Text() {
			return errSubject(name)
		}
	}
	return nil
}

func errSubject(member string) error {
	return fmt.Errorf("the signed subject's %q is missing or not the entry's; sign this release", member)
}

func profilePayload(object, signature jsonview.Value) ([]byte, error) {
	unsigned, err := without(signature.Raw, "jws")
	if err != nil {
		return nil, err
	}
	return edited(object.Raw, func(members map[string]jsontext.Value) {
		members["signature"] = unsigned
		delete(members, "additionalSignatures")
	})
}

func without(object []byte, name string) ([]byte, error) {
	return edited(object, func(members map[string]jsontext.Value) { delete(members, name) })
}

// edited returns the RFC 8785 form of an object after a change to its members.
func edited(object []byte, change func(map[string]jsontext.Value)) ([]byte, error) {
	members := map[string]jsontext.Value{}
	if err := json.Unmarshal(object, &members); err != nil {
		return nil, err
	}
	change(members)
	text, err := json.Marshal(members)
	if err != nil {
		return nil, err
	}
	value := jsontext.Value(text)
	err = value.Canonicalize()
	return value, err
}
