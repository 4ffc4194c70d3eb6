package check

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/ardprobe/ardprobe/crawler/fetch"
	"github.com/ardprobe/ardprobe/internal/plain"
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
	case evidence.CertExpired, evidence.CertName, evidence.CertUntrusted:
		return "install a valid certificate, with its intermediates"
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

func entries(n int) string { return plain.Count(n, "entry") }

func words(name fmt.Stringer) string { return strings.ReplaceAll(name.String(), "_", " ") }
