package simweb

import (
	"crypto/tls"
	"io"
	"net/http"
	"slices"
)

// configure applies the quirks of a handshake.
func (q Quirk) configure(config *tls.Config, hello *tls.ClientHelloInfo) {
	switch q {
	case QuirkTLS12:
		config.MaxVersion = tls.VersionTLS12
	case QuirkRSAExchange:
		config.MaxVersion, config.CipherSuites = tls.VersionTLS12, []uint16{tls.TLS_RSA_WITH_AES_128_GCM_SHA256}
	case QuirkCBC:
		config.MaxVersion, config.CipherSuites = tls.VersionTLS12, []uint16{tls.TLS_ECDHE_ECDSA_WITH_AES_128_CBC_SHA256}
	case QuirkP521:
		config.CurvePreferences = []tls.CurveID{tls.CurveP521}
	case QuirkH2Alert, QuirkH2Frames, QuirkH2Silent:
		config.NextProtos = []string{"h2"}
		if q == QuirkH2Alert && !slices.Contains(hello.SupportedProtos, "h2") {
			// Go lets HTTP/1.1 through to a server that lists h2, and refuses it only for other names.
			config.NextProtos = []string{"none"}
		}
	}
}

// intercept answers the requests that a quirk keeps from the site.
func (q Quirk) intercept(rw http.ResponseWriter, req *http.Request) (answered bool) {
	const emptySettings = "\x00\x00\x00\x04\x00\x00\x00\x00\x00"
	switch {
	case (q == QuirkH2Frames || q == QuirkH2Silent) && req.TLS != nil && req.ProtoMajor == 1:
		if conn, _, err := http.NewResponseController(rw).Hijack(); err == nil {
			if q == QuirkH2Frames {
				_, _ = io.WriteString(conn, emptySettings)
			}
			_ = conn.Close()
		}
		return true
	case q == QuirkCookieGate && len(req.CookiesNamed("seen")) == 0:
		http.SetCookie(rw, &http.Cookie{Name: "seen", Value: "1", Path: "/"})
		http.Redirect(rw, req, req.URL.RequestURI(), http.StatusFound)
		return true
	}
	return false
}
