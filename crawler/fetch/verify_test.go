package fetch

import (
	"bytes"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"testing"
	"time"

	"pgregory.net/rapid"
)

var epoch = time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)

type signer struct {
	cert *x509.Certificate
	key  ed25519.PrivateKey
}

// issue makes a leaf for a name that ends in .test, and otherwise an authority.
func issue(t rapid.TB, name string, parent *signer, flaw string) *signer {
	public, key, _ := ed25519.GenerateKey(nil)
	c := &x509.Certificate{
		Subject: pkix.Name{CommonName: name}, NotBefore: epoch.AddDate(-1, 0, 0), NotAfter: epoch.AddDate(1, 0, 0), BasicConstraintsValid: true,
	}
	if c.IsCA = name != "a.test" && name != "b.test"; !c.IsCA {
		c.DNSNames = []string{name}
	}
	switch flaw {
	case "ends early":
		c.NotAfter = epoch.AddDate(0, 0, 1)
	case "begins late":
		c.NotBefore = epoch.AddDate(0, 0, -1)
	case "only a.test":
		c.PermittedDNSDomains = []string{"a.test"}
	case "never b.test":
		c.ExcludedDNSDomains = []string{"b.test"}
	case "clients only":
		c.ExtKeyUsage = []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth}
	case "no authorities below":
		c.MaxPathLenZero = c.IsCA
	case "no authority":
		c.IsCA = false
	case "demands a policy":
		policy, _ := x509.ParseOID("1.2.3")
		c.Policies = []x509.OID{policy}
		c.ExtraExtensions = []pkix.Extension{{Id: policyConstraints, Value: []byte{0x30, 3, 0x80, 1, 0}}}
	}
	if parent == nil {
		parent = &signer{c, key}
	}
	der, err := x509.CreateCertificate(rand.Reader, c, parent.cert, public, parent.key)
	if err == nil {
		c, err = x509.ParseCertificate(der)
	}
	if err != nil {
		t.Fatal(err)
	}
	return &signer{c, key}
}

func poolOf(certs ...*x509.Certificate) *x509.CertPool {
	pool := x509.NewCertPool()
	for _, c := range certs {
		pool.AddCert(c)
	}
	return pool
}

func cacheChangesNoAnswer(t *rapid.T) {
	flaw := func() string {
		if rapid.IntRange(0, 2).Draw(t, "flawed") < 2 {
			return ""
		}
		return rapid.SampledFrom([]string{
			"ends early", "begins late", "only a.test", "never b.test", "clients only", "no authorities below", "no authority", "demands a policy",
		}).Draw(t, "flaw")
	}
	root := issue(t, "root", nil, flaw())
	upper := issue(t, "upper", root, flaw())
	issuer := issue(t, "issuer", upper, flaw())
	namesake := issue(t, "issuer", nil, "")
	roots := poolOf(root.cert)
	v := newVerifier(roots)
	check := func(host string, now time.Time, sent ...*x509.Certificate) {
		_, want := sent[0].Verify(x509.VerifyOptions{DNSName: host, Roots: roots, Intermediates: poolOf(sent[1:]...), CurrentTime: now})
		if got := v.verify(host, sent, now); (got == nil) != (want == nil) {
			t.Fatalf("got %v, and a full check gives %v", got, want)
		}
	}
	check("a.test", epoch, issue(t, "a.test", issuer, "").cert, issuer.cert, upper.cert)
	hosts := rapid.SampledFrom([]string{"a.test", "b.test"})
	for range 8 {
		name := hosts.Draw(t, "name")
		leaf := issue(t, name, rapid.SampledFrom([]*signer{issuer, issuer, issuer, namesake, upper}).Draw(t, "by"), flaw()).cert
		sent := rapid.SampledFrom([][]*x509.Certificate{
			{leaf, issuer.cert, upper.cert}, {leaf, issuer.cert, upper.cert}, {leaf, upper.cert, namesake.cert, issuer.cert},
			{leaf, issuer.cert}, {leaf, namesake.cert, upper.cert}, {leaf},
		}).Draw(t, "sent")
		now := epoch.AddDate(0, 0, rapid.SampledFrom([]int{0, 0, -2, 2, 400}).Draw(t, "day"))
		check(name, now, sent...)
		check(hosts.Draw(t, "host"), now, sent...)
	}
}

func TestCacheChangesNoAnswer(t *testing.T) {
	t.Parallel()
	rapid.Check(t, cacheChangesNoAnswer)
}

func FuzzCacheChangesNoAnswer(f *testing.F) {
	// The generators skip an input that is too short to draw from.
	f.Add(bytes.Repeat([]byte("long enough"), 500))
	f.Fuzz(rapid.MakeFuzz(cacheChangesNoAnswer))
}

func TestKnownIssuerIsNotCheckedAgain(t *testing.T) {
	root := issue(t, "root", nil, "")
	issuer := issue(t, "issuer", root, "")
	v := newVerifier(poolOf(root.cert))
	for _, host := range []string{"a.test", "b.test"} {
		if err := v.verify(host, []*x509.Certificate{issue(t, host, issuer, "").cert, issuer.cert}, epoch); err != nil {
			t.Errorf("%s: %v", host, err)
		}
		v.roots = poolOf()
	}
	if v.verify("a.test", []*x509.Certificate{issue(t, "a.test", issuer, "demands a policy").cert, issuer.cert}, epoch) == nil {
		t.Error("a leaf that makes demands on its chain was checked against the issuer alone")
	}
}
