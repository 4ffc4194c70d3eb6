package check

import (
	"net/http"

	"github.com/ardprobe/ardprobe/crawler/fetch"
	"github.com/ardprobe/ardprobe/results/evidence"
)

// remedy says what a publisher can do about a request that showed nothing.
func remedy(reason evidence.Reason) string {
	switch reason {
	case evidence.RobotsDisallow:
		return "allow the path in robots.txt, for * or " + fetch.Token
	case evidence.RobotsUnreachable:
		return "make /robots.txt answer 200 or 404"
	case evidence.Challenge, http.StatusUnauthorized, http.StatusForbidden, http.StatusTooManyRequests:
		return "let clients that are not browsers through, as registries are shut out too"
	case evidence.Gate:
		return "let /.well-known/ and /robots.txt through without it, as no client can fill in a form"
	case evidence.CertExpired, evidence.CertName, evidence.CertUntrusted, evidence.IssuerUnreachable:
		return "install a valid certificate, with its intermediates"
	case evidence.TLSFailed:
		return "offer TLS 1.2 or 1.3, with an ECDHE cipher suite"
	case evidence.BadEncoding:
		return "make Content-Encoding name the one compression that the body really has"
	case evidence.ForbiddenAddress:
		return "to check a private site, name its range with --allow-net"
	case evidence.Refused, evidence.NXDomain, evidence.NoAddress:
		return "check the name and the port, and that the server is running"
	case evidence.Timeout:
		return "try a longer --timeout, or another network"
	default:
		return "correct that, and check again"
	}
}

// remedy knows what most often goes wrong with a server that is not in production.
func (r *Report) remedy(reason evidence.Reason) string {
	switch {
	case r.target.Named() && reason == evidence.TLSFailed:
		return "if this port speaks plain HTTP, start the URL with http://; otherwise " + remedy(reason)
	case r.target.Named() && reason == evidence.CertUntrusted:
		return "if it comes from an authority of your own, name that one's PEM file in SSL_CERT_FILE; otherwise " + remedy(reason)
	default:
		return remedy(reason)
	}
}
