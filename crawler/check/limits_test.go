package check_test

import (
	"crypto/ed25519"
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"github.com/ardprobe/ardprobe/ard/finding"
	"github.com/ardprobe/ardprobe/crawler/check"
	"github.com/ardprobe/ardprobe/internal/simweb"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
	"github.com/ardprobe/ardprobe/results/quality"
)

// manyEntries is a site with n entries, each of which may put its number into members.
func manyEntries(domain string, n int, members string, more replies) simweb.Case {
	entries := make([]string, n)
	for i := range entries {
		entries[i] = fmt.Sprintf(`{"identifier":"urn:air:{d}:e%d","displayName":"X","representativeQueries":["a","b"],"type":"application/zip",`+members+`}`, i)
	}
	manifest := &simweb.Reply{Body: `{"specVersion":"1.0","entries":[` + strings.Join(entries, ",") + `]}`}
	return simweb.Case{Domain: domain, Site: simweb.Host{HTTP: with(replies{evidence.ARDPath: manifest}, more)}}
}

func TestSignaturesAndProblemsAreBounded(t *testing.T) {
	t.Parallel()
	const verified = 256
	encode := base64.RawURLEncoding.EncodeToString
	key := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)).Public().(ed25519.PublicKey)
	did := replies{"/.well-known/did.json": {Body: `{"id":"did:web:{d}","verificationMethod":[{"id":"#k","publicKeyJwk":{"kty":"OKP","crv":"Ed25519","x":"` + encode(key) + `"}}]}`}}
	forged := `"data":{},"trustManifest":{"identity":"did:web:{d}","signature":"` + encode([]byte(`{"alg":"EdDSA"}`)) + `..AAAA"}`
	_, config := start(t, manyEntries("at.test", verified, forged, did), manyEntries("past.test", verified+1, forged, did))
	for domain, pastLimit := range map[string]bool{"at.test": false, "past.test": true} {
		report, err := check.Site(t.Context(), config, check.Target{Domain: domain})
		if err != nil {
			t.Fatal(err)
		}
		counted, listed := report.Counts[quality.CodeTrustSignature], strings.Count(codes(report.Problems), string(quality.CodeTrustSignature))
		if shown := text(t, report); counted != verified || listed != finding.MaxPerCode || strings.Contains(shown, "first 256") != pastLimit {
			t.Errorf("%d counted and %d listed in\n%s", counted, listed, shown)
		}
	}
}

func TestArtifactBytesAreBounded(t *testing.T) {
	t.Parallel()
	const artifactSize, fetched = 8 << 20, 8
	archive := replies{"/a.zip": {Type: "application/zip", Body: "PK\x03\x04" + strings.Repeat("x", artifactSize-4)}}
	_, config := start(t, manyEntries("large.test", fetched+1, `"url":"https://{d}/a.zip?%[1]d"`, archive))
	report, err := check.Site(t.Context(), config, check.Target{Domain: "large.test"})
	if err != nil {
		t.Fatal(err)
	}
	if got := report.Artifacts; len(got) != fetched+1 || got[fetched-1].Grade != results.Passed || got[fetched].Grade != results.Unverifiable {
		t.Errorf("the artifacts are %+v", got)
	}
}
