package fetch

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"net"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/ardprobe/ardprobe/results/evidence"
)

// Without the post-quantum key share, a handshake takes less time and fits one packet. What we read
// is public, so nothing needs protecting from a future computer.
var curves = []tls.CurveID{tls.X25519, tls.CurveP256, tls.CurveP384, tls.CurveP521}

var rsaKeyExchange = []uint16{
	tls.TLS_RSA_WITH_AES_128_GCM_SHA256, tls.TLS_RSA_WITH_AES_256_GCM_SHA384,
	tls.TLS_RSA_WITH_AES_128_CBC_SHA, tls.TLS_RSA_WITH_AES_256_CBC_SHA, tls.TLS_RSA_WITH_AES_128_CBC_SHA256,
}

// cipherSuites is all that Go has but RC4 and 3DES, which browsers refuse too. The old suites go last
// in the one hello: a second hello would miss the servers that just hang up when they share none.
var cipherSuites = func() []uint16 {
	suites := append(slices.Clone(rsaKeyExchange), tls.TLS_ECDHE_RSA_WITH_AES_128_CBC_SHA256, tls.TLS_ECDHE_ECDSA_WITH_AES_128_CBC_SHA256)
	for _, suite := range tls.CipherSuites() {
		suites = append(suites, suite.ID)
	}
	return suites
}()

// handshake is what TLS showed of a server.
type handshake struct {
	seen evidence.TLS
	// names are those of the verified certificate, if the session wants them.
	names []string
	// ended and renegotiated are also used by the goroutine that reads the connection.
	ended, renegotiated atomic.Bool
}

func (h *handshake) evidence() evidence.TLS {
	if h == nil {
		return evidence.TLS{}
	}
	seen := h.seen
	seen.Renegotiated = h.renegotiated.Load()
	return seen
}

func (s *Session) handshake(ctx context.Context, raw net.Conn, o origin) (net.Conn, *handshake, error) {
	h, offer := new(handshake), s.offers[o]
	conn := tls.Client(raw, &tls.Config{
		ServerName: o.host, CurvePreferences: curves, CipherSuites: cipherSuites, NextProtos: offer.protocols(),
		// Go refuses a renegotiation that changes the server's certificate.
		Renegotiation: tls.RenegotiateFreelyAsClient,
		GetClientCertificate: func(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
			h.renegotiated.Store(h.ended.Load())
			return new(tls.Certificate), nil
		},
		// VerifyConnection makes the whole check in the library's place.
		InsecureSkipVerify: true,
		VerifyConnection: func(state tls.ConnectionState) (err error) {
			sent := state.PeerCertificates
			if len(sent) > 0 {
				h.seen.Issuer = issuerName(sent[0])
			}
			h.seen.NoALPN, h.seen.HTTP2Only = state.NegotiatedProtocol == "", offer == onlyHTTP2 || state.NegotiatedProtocol == "h2"
			h.seen.RSAKeyExchange = slices.Contains(rsaKeyExchange, state.CipherSuite)
			if h.seen.IncompleteChain, err = s.client.verifyChain(o.host, sent, s.client.issuers.known, time.Now()); err != nil {
				return certificateError{err, sent}
			}
			if s.Certified != nil && !h.ended.Load() {
				h.names = sent[0].DNSNames
			}
			return nil
		},
	})
	err := conn.HandshakeContext(ctx)
	h.ended.Store(true)
	return conn, h, err
}

// issuerName has the organisation too, since many a common name is as short as "R11".
func issuerName(leaf *x509.Certificate) string {
	name := leaf.Issuer.CommonName
	if organisations := leaf.Issuer.Organization; len(organisations) > 0 && !strings.HasPrefix(name, organisations[0]) {
		name = strings.TrimSpace(organisations[0] + " " + name)
	}
	return evidence.ShortText(name)
}
