package report

import (
	"crypto/ed25519"
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"github.com/ardprobe/ardprobe/ard/siblings"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
	"github.com/ardprobe/ardprobe/results/store/storetest"
)

func lookingUp(s *site, path string, status int, body string, classify evidence.Classifier) *site {
	f := s.Answer("https://"+s.Domain+path, status, "")
	f.Body = s.Keep(body, classify)
	s.Tries[0].Lookups = append(s.Tries[0].Lookups, evidence.Lookup{Fetch: *f})
	return s
}

func TestStepsOfTrust(t *testing.T) {
	key, encode := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)), base64.RawURLEncoding.EncodeToString
	keys := `,"verificationMethod":[{"id":"#k","publicKeyJwk":{"kty":"OKP","crv":"Ed25519","x":"` + encode(key.Public().(ed25519.PublicKey)) + `"}}]`
	signedAs := func(domain string) string {
		header := encode([]byte(`{"alg":"EdDSA","kid":"#k"}`))
		return `"identity":"did:web:{d}","signature":"` + header + ".." + encode(ed25519.Sign(key, []byte(header+"."+encode([]byte(`{"identity":"did:web:`+domain+`"}`))))) + `"`
	}
	const unsigned = `"identity":"did:web:{d}"`
	claiming := func(domain, publisher string, didStatus int, didMembers string, claims ...string) *site {
		var entries []string
		for i, claim := range claims {
			entries = append(entries, fmt.Sprintf(`{"identifier":"urn:air:{d}:e%d","displayName":"X","type":"application/zip","data":{},"trustManifest":{%s}}`, i, claim))
		}
		s := storetest.Publisher(domain, strings.ReplaceAll(`{"entries":[`+strings.Join(entries, ",")+`]}`, "{d}", publisher))
		s.Tries[0].Deep = true
		return lookingUp(s, "/.well-known/did.json", didStatus, `{"id":"did:web:`+domain+`"`+didMembers+`}`, evidence.ClassifyIdentity)
	}
	run := record(results.Full)
	run.Settings.Deep = true
	r := reportOn(t, run, storetest.Plain("plain.test"),
		claiming("sound.test", "sound.test", 200, keys, signedAs("sound.test"), unsigned),
		claiming("forged.test", "forged.test", 200, keys, signedAs("sound.test")),
		claiming("keyless.test", "keyless.test", 200, "", unsigned),
		claiming("gone.test", "gone.test", 404, keys, unsigned),
		claiming("walled.test", "walled.test", 403, keys, signedAs("walled.test")),
		claiming("shy.test", "shy.test", 403, keys, unsigned),
		claiming("borrowed.test", "borrowed.test", 200, keys, `"identity":"did:web:sound.test"`),
		claiming("nameless.test", "nameless.test", 200, keys, ``),
		claiming("copy.test", "sound.test", 200, keys, signedAs("sound.test")))
	equal(t, "trust", *r.Trust, Trust{Checked: 9, OthersClaims: 1, Steps: []TrustStep{
		{"declared", newShare(7, 9), 0, 8},
		{"aligned", newShare(6, 9), 0, 7},
		{"resolves", newShare(3, 7), 2, 4},
		{"has_key", newShare(2, 7), 2, 3},
		{"signature_verifies", newShare(1, 8), 1, 1},
	}})
	equal(t, "the ladder's last rung", r.Quality.Ladder[results.RungSignature].Share, r.Trust.Steps[4].Publishers)
	contains(t, written(t, WriteText, r), "It resolves 4 2 3 of 7", "Left out: 1 claim in another site's name.")
	contains(t, written(t, WriteHTML, r), "Steps of trust")
	contains(t, written(t, WriteJSON, r), `"publishers_checked": 9`)
	if r = reportOn(t, record(results.Full), publisher("a.test", "a")); r.Trust != nil || r.Drift != nil {
		t.Errorf("a run that did not look gives %v and %v", r.Trust, r.Drift)
	}
}

func TestDriftBetweenX402AndOpenAPI(t *testing.T) {
	selling := func(domain, listed, sold string) *site {
		var resources, paths []string
		for path := range strings.FieldsSeq(listed) {
			resources = append(resources, `"https://`+domain+path+`"`)
		}
		for path := range strings.FieldsSeq(sold) {
			paths = append(paths, `"`+path+`":{"post":{"x-payment-info":{"protocols":["x402"]}}}`)
		}
		s := storetest.Plain(domain)
		s.Tries[0].Siblings = true
		lookingUp(s, "/.well-known/x402", 200, `{"version":1,"resources":[`+strings.Join(resources, ",")+`]}`, evidence.ClassifySibling(siblings.X402))
		s.Tries[0].Lookups[0].Fetch.Control = s.Answer("https://"+domain+"/.well-known/made-up", 404, "")
		if sold == "" {
			return lookingUp(s, "/openapi.json", 403, "", evidence.Classify)
		}
		return lookingUp(s, "/openapi.json", 200, `{"openapi":"3.1.0","info":{},"paths":{`+strings.Join(paths, ",")+`}}`, evidence.ClassifySibling(siblings.OpenAPI))
	}
	run := record(results.Full)
	run.Settings.Siblings = true
	r := reportOn(t, run, selling("same.test", "/a", "/a"), selling("more.test", "/a /b /c", "/a"), selling("other.test", "/a", "/b"),
		selling("walled.test", "/a", ""), selling("huge.test", strings.Repeat("/a ", siblings.MaxRoutes+1), "/a"))
	equal(t, "drift", *r.Drift, Drift{newShare(2, 3), 1, DriftSide{newShare(2, 3), 3}, DriftSide{newShare(1, 3), 1}})
	contains(t, written(t, WriteText, r), "In only one of the files 4 2 of 3", "Left out: 1 site with files too large")
	contains(t, written(t, WriteHTML, r), "Only in the OpenAPI file")
	contains(t, written(t, WriteText, reportOn(t, run, selling("walled.test", "/a", ""))), "No site had both files.")
}
