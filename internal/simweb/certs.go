package simweb

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"sync"
	"time"
)

// authority gives every host a leaf of its own, under an intermediate and a root.
type authority struct {
	issuers   []issuer
	untrusted issuer
	leafKey   crypto.Signer
	rootPEM   []byte
}

type issuer struct {
	cert *x509.Certificate
	key  crypto.Signer
}

type keyMaker func() (crypto.Signer, error)

func p256() (crypto.Signer, error)    { return ecdsa.GenerateKey(elliptic.P256(), rand.Reader) }
func p384() (crypto.Signer, error)    { return ecdsa.GenerateKey(elliptic.P384(), rand.Reader) }
func rsa2048() (crypto.Signer, error) { return rsa.GenerateKey(rand.Reader, 2048) }

// rsaLeafKey is slow to make, and few hosts need it.
var rsaLeafKey = sync.OnceValues(rsa2048)

// newAuthority makes one quick chain, or the three shapes that public CAs use:
// RSA under RSA, P-256 under P-384, and P-384 under RSA.
func newAuthority(publicChains bool) (*authority, error) {
	a := new(authority)
	var err error
	if a.leafKey, err = p256(); err != nil {
		return nil, fmt.Errorf("make a key: %w", err)
	}
	issue := func(name string, newKey keyMaker, parent *issuer) (made issuer) {
		if err == nil {
			made, err = newIssuer("simweb "+name, newKey, parent)
		}
		return made
	}
	var roots []issuer
	if publicChains {
		roots = []issuer{issue("RSA root", rsa2048, nil), issue("EC root", p384, nil)}
		a.issuers = []issuer{issue("R", rsa2048, &roots[0]), issue("W", p256, &roots[1]), issue("E", p384, &roots[0])}
	} else {
		roots = []issuer{issue("EC root", p256, nil)}
		a.issuers = []issuer{issue("W", p256, &roots[0])}
	}
	a.untrusted = issue("W", p256, nil)
	if err != nil {
		return nil, fmt.Errorf("make a certificate authority: %w", err)
	}
	for _, root := range roots {
		a.rootPEM = append(a.rootPEM, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: root.cert.Raw})...)
	}
	return a, nil
}

// newIssuer makes a CA, self-signed if parent is nil.
func newIssuer(name string, newKey keyMaker, parent *issuer) (issuer, error) {
	key, err := newKey()
	if err != nil {
		return issuer{}, err
	}
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: name}, IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
		NotBefore: time.Now().AddDate(-1, 0, 0), NotAfter: time.Now().AddDate(1, 0, 0),
	}
	if parent == nil {
		parent = &issuer{template, key}
	}
	der, err := x509.CreateCertificate(rand.Reader, template, parent.cert, key.Public(), parent.key)
	if err != nil {
		return issuer{}, err
	}
	cert, err := x509.ParseCertificate(der)
	return issuer{cert, key}, err
}

// leaf signs on every call, so that memory does not grow with the number of sites.
func (a *authority) leaf(name string, h *Host) (tls.Certificate, error) {
	by := a.issuers[hash(name)%uint64(len(a.issuers))]
	template := &x509.Certificate{
		DNSNames: append([]string{name}, h.Also...), KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
		NotBefore: time.Now().AddDate(0, -2, 0), NotAfter: time.Now().AddDate(0, 1, 0),
	}
	if h.IssuerURL != "" {
		template.IssuingCertificateURL = []string{h.IssuerURL}
	}
	key := a.leafKey
	if h.Quirk == QuirkRSAExchange {
		var err error
		if key, err = rsaLeafKey(); err != nil {
			return tls.Certificate{}, err
		}
	}
	switch h.Cert {
	case CertLeafOnly:
		by = a.issuers[0]
	case CertExpired:
		template.NotAfter = time.Now().AddDate(0, -1, 0)
	case CertWrongName:
		template.DNSNames = []string{"elsewhere.test"}
	case CertUntrusted:
		by = a.untrusted
	}
	der, err := x509.CreateCertificate(rand.Reader, template, by.cert, key.Public(), by.key)
	chain := [][]byte{der, by.cert.Raw}
	if h.Cert == CertLeafOnly {
		chain = chain[:1]
	}
	return tls.Certificate{Certificate: chain, PrivateKey: key}, err
}
