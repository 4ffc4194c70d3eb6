package fetch

import (
	"bytes"
	"crypto/x509"
	"encoding/asn1"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/ardprobe/ardprobe/results/evidence"
)

func TestIssuerFormats(t *testing.T) {
	t.Parallel()
	a, b := issue(t, "a", nil, "").cert, issue(t, "b", nil, "").cert
	inPEM := func(kind string, der []byte) []byte { return pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}) }
	node := func(class, tag int, parts ...[]byte) []byte {
		der, _ := asn1.Marshal(asn1.RawValue{Class: class, Tag: tag, IsCompound: true, Bytes: slices.Concat(parts...)})
		return der
	}
	data, _ := asn1.Marshal(asn1.ObjectIdentifier{1, 2, 840, 113549, 1, 7, 1})
	signedData, _ := asn1.Marshal(asn1.ObjectIdentifier{1, 2, 840, 113549, 1, 7, 2})
	version, empty := []byte{asn1.TagInteger, 1, 1}, node(0, asn1.TagSet)
	pkcs7 := node(0, asn1.TagSequence, signedData, node(asn1.ClassContextSpecific, 0,
		node(0, asn1.TagSequence, version, empty, node(0, asn1.TagSequence, data), node(asn1.ClassContextSpecific, 0, a.Raw, b.Raw), empty)))
	files := [][]byte{pkcs7, inPEM("PKCS7", pkcs7), slices.Concat(a.Raw, b.Raw), slices.Concat(inPEM("CERTIFICATE", a.Raw), inPEM("CERTIFICATE", b.Raw))}
	for i, file := range files {
		if got := parseIssuers(file); !slices.EqualFunc(got, []*x509.Certificate{a, b}, (*x509.Certificate).Equal) {
			t.Errorf("form %d gave %d certificates", i, len(got))
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		file := slices.Clone(rapid.SampledFrom(files).Draw(t, "file"))
		file[rapid.IntRange(0, len(file)-1).Draw(t, "at")] = rapid.Byte().Draw(t, "byte")
		if got := parseIssuers(file); len(got) > 2 || slices.Contains(got, nil) {
			t.Fatalf("a damaged file gave %v", got)
		}
	})
}

func TestChainsAreCompletedToABoundedDepth(t *testing.T) {
	t.Parallel()
	for missing, want := range map[int]bool{2: true, maxIssuerURLs: true, maxIssuerURLs + 1: false} {
		parent := issue(t, "root", nil, "")
		c := &Client{verifier: newVerifier(poolOf(parent.cert))}
		served := map[string][]*x509.Certificate{}
		var urls []string
		for i := range missing {
			parent = issue(t, fmt.Sprint("issuer", i), parent, "")
			parent.cert.IssuingCertificateURL, urls = urls, []string{"ldap://ca.test/", fmt.Sprint("http://ca.test/", i)}
			served[urls[1]] = []*x509.Certificate{parent.cert}
		}
		leaf := issue(t, "a.test", parent, "").cert
		leaf.IssuingCertificateURL = urls
		if got, err := c.verifyChain("a.test", []*x509.Certificate{leaf}, func(url string) []*x509.Certificate { return served[url] }, epoch); got != want || (err == nil) != want {
			t.Errorf("%d missing gave %v, %v", missing, got, err)
		}
	}
}

func TestMadeUpURLsPushOutNoIssuer(t *testing.T) {
	t.Parallel()
	var cache issuerCache
	certificates := []*x509.Certificate{issue(t, "issuer", nil, "").cert}
	for i := range 3 * maxDownloads {
		_, _ = cache.get(t.Context(), fmt.Sprint(i), func(string) ([]*x509.Certificate, evidence.Reason, error) {
			return certificates, evidence.NoReason, nil
		})
		cache.prove([]string{"0"})
	}
	if cache.known("0") == nil || len(cache.byURL) > maxDownloads {
		t.Errorf("the cache has %d URLs, and %v for the real one", len(cache.byURL), cache.known("0"))
	}
}

func TestAnIssuerFileGivesABoundedNumberOfCertificates(t *testing.T) {
	t.Parallel()
	der := issue(t, "a", nil, "").cert.Raw
	for _, n := range []int{maxCertificatesInFile, maxCertificatesInFile + 1} {
		if got := parseIssuers(bytes.Repeat(der, n)); len(got) != maxCertificatesInFile {
			t.Errorf("%d gave %d", n, len(got))
		}
	}
}

func TestAnIssuerFileHasABoundedSize(t *testing.T) {
	t.Parallel()
	file := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: issue(t, "a", nil, "").cert.Raw}))
	for over, want := range []evidence.Reason{evidence.NoReason, evidence.TooLarge} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, padded(file, "", maxIssuerFile+over)) }))
		defer server.Close()
		client, _ := NewClient(Options{})
		policy := &Policy{Timeout: time.Minute}
		policy.AllowLoopback(server.URL)
		if got, failure, fault := client.Session(t.Context(), policy).downloadIssuer(server.URL); len(got) != 1-over || failure != want || fault != nil {
			t.Errorf("%d over the limit gave %d certificates, %q, %v", over, len(got), failure, fault)
		}
	}
}

func TestTheIssuerCacheIsClearedOnlyWhenFull(t *testing.T) {
	t.Parallel()
	var cache issuerCache
	for i := range maxDownloads + 1 {
		_, _ = cache.get(t.Context(), fmt.Sprint(i), func(string) ([]*x509.Certificate, evidence.Reason, error) { return nil, http.StatusNotFound, nil })
		if len(cache.byURL) != i%maxDownloads+1 {
			t.Fatalf("%d URLs left %d", i+1, len(cache.byURL))
		}
	}
}
