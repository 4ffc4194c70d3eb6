package format

import (
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"code.dny.dev/ssrf"
)

var (
	addressGuard   = ssrf.New()
	privateDomains = []string{"localhost", "local", "localdomain", "internal", "intranet", "lan", "home", "corp", "home.arpa"}
	// exampleDomains are those that RFC 2606 keeps for documentation, and those that templates use most.
	exampleDomains = []string{"example.com", "example.net", "example.org", "example", "invalid", "yourdomain.com", "your-domain.com"}
)

// Host returns a URL's host in lower case, with no final dot.
func Host(u *url.URL) string { return strings.ToLower(strings.TrimSuffix(u.Hostname(), ".")) }

// IsPrivateHost reports whether a host, as Host spells it, cannot be reached from the internet.
func IsPrivateHost(host string) bool {
	// Nearly every host is a name, and a failed parse is slow.
	if strings.Contains(host, ":") || strings.Trim(host, "0123456789.") == "" {
		if address, err := netip.ParseAddr(host); err == nil {
			return addressGuard.SafeAddr(address.Unmap().WithZone("")) != nil
		}
	}
	return !strings.Contains(host, ".") || underAny(host, privateDomains)
}

// IsExampleHost reports whether a host, as Host spells it, stands for "your domain here".
func IsExampleHost(host string) bool { return underAny(host, exampleDomains) }

func underAny(host string, domains []string) bool {
	return slices.ContainsFunc(domains, func(domain string) bool {
		labels, ok := strings.CutSuffix(host, domain)
		return ok && (labels == "" || strings.HasSuffix(labels, "."))
	})
}
