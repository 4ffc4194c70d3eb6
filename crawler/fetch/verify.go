package fetch

import (
	"crypto/sha256"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"errors"
	"runtime"
	"slices"
	"sync"
	"time"
)

const maxIssuers = 4096

// verifier checks certificates in full, but does not check the same intermediates twice.
type verifier struct {
	roots *x509.CertPool
	// remembers is false under the verifiers of macOS and Windows, whose rules we cannot see.
	remembers bool

	mu sync.RWMutex
	// issuers is keyed by a digest of all the intermediates that a server sent.
	issuers map[[sha256.Size]byte]trustedIssuer
}

// trustedIssuer is an intermediate whose own chain holds from one moment until another.
type trustedIssuer struct {
	pool        *x509.CertPool
	from, until time.Time
}

func newVerifier(roots *x509.CertPool) *verifier {
	return &verifier{
		roots: roots, remembers: roots != nil || runtime.GOOS != "darwin" && runtime.GOOS != "windows",
		issuers: map[[sha256.Size]byte]trustedIssuer{},
	}
}

// verify gives the answer that x509 would give for the certificates a server sent.
func (v *verifier) verify(host string, sent []*x509.Certificate, now time.Time) error {
	if len(sent) == 0 || host == "" {
		return errors.New("no certificate to verify")
	}
	sum := sha256.New()
	for _, intermediate := range sent[1:] {
		sum.Write(intermediate.Raw)
	}
	key := [sha256.Size]byte(sum.Sum(nil))
	v.mu.RLock()
	issuer, known := v.issuers[key]
	v.mu.RUnlock()
	if known && now.After(issuer.from) && now.Before(issuer.until) && !setsLimits(sent[0]) {
		if _, err := sent[0].Verify(x509.VerifyOptions{DNSName: host, Roots: issuer.pool, CurrentTime: now}); err == nil {
			return nil
		}
	}
	intermediates := x509.NewCertPool()
	for _, intermediate := range sent[1:] {
		intermediates.AddCert(intermediate)
	}
	chains, err := sent[0].Verify(x509.VerifyOptions{DNSName: host, Roots: v.roots, Intermediates: intermediates, CurrentTime: now})
	if err == nil && v.remembers {
		v.remember(key, chains[0][1:])
	}
	return err
}

var (
	nameConstraints   = asn1.ObjectIdentifier{2, 5, 29, 30}
	policyMappings    = asn1.ObjectIdentifier{2, 5, 29, 33}
	policyConstraints = asn1.ObjectIdentifier{2, 5, 29, 36}
	inhibitAnyPolicy  = asn1.ObjectIdentifier{2, 5, 29, 54}
)

// setsLimits reports whether a certificate makes demands on the others in its chain.
func setsLimits(c *x509.Certificate) bool {
	limits := []asn1.ObjectIdentifier{nameConstraints, policyMappings, policyConstraints, inhibitAnyPolicy}
	return slices.ContainsFunc(c.Extensions, func(e pkix.Extension) bool { return slices.ContainsFunc(limits, e.Id.Equal) })
}

// remember keeps the issuer of a verified chain, unless the chain limits what it may sign: checking
// a leaf against the issuer alone would lose that.
func (v *verifier) remember(key [sha256.Size]byte, authorities []*x509.Certificate) {
	if len(authorities) < 2 {
		return
	}
	issuer := trustedIssuer{pool: x509.NewCertPool(), from: authorities[0].NotBefore, until: authorities[0].NotAfter}
	issuer.pool.AddCert(authorities[0])
	for _, authority := range authorities {
		if setsLimits(authority) {
			return
		}
		if authority.NotBefore.After(issuer.from) {
			issuer.from = authority.NotBefore
		}
		if authority.NotAfter.Before(issuer.until) {
			issuer.until = authority.NotAfter
		}
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	if len(v.issuers) == maxIssuers {
		clear(v.issuers)
	}
	v.issuers[key] = issuer
}
