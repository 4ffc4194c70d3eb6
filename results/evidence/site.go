package evidence

import (
	"net/netip"
	"net/url"
	"strings"

	"golang.org/x/net/publicsuffix"
)

// RegistrableDomain returns the part of a host that its owner registered. Customers of a hosting platform on the public
// suffix list are separate sites. An address, or a public suffix, is its own site.
func RegistrableDomain(host string) string {
	if _, err := netip.ParseAddr(host); err == nil {
		return host
	}
	if site, err := publicsuffix.EffectiveTLDPlusOne(host); err == nil {
		return site
	}
	return host
}

// Twin returns www for a registrable domain and the other way round, and "" for any other host.
func Twin(host string) string {
	site := RegistrableDomain(host)
	switch www := "www." + site; {
	case host == www:
		return site
	case host == site && RegistrableDomain(www) == site:
		return www
	default:
		return ""
	}
}

// OwnsURL reports whether a URL belongs to the listed name. A registrable domain, or its www, owns every
// host of that domain. Any other host stands alone, and owns only itself and the names under it.
func (o *Observation) OwnsURL(rawURL string) bool {
	host := Host(rawURL)
	return RegistrableDomain(host) == RegistrableDomain(o.Domain) && (Twin(o.Domain) != "" || strings.HasSuffix("."+host, "."+o.Domain))
}

// Path returns the path of a URL, or "" if it has none.
func Path(rawURL string) string {
	if u, err := url.Parse(rawURL); err == nil {
		return u.Path
	}
	return ""
}

// Host returns the host of a URL in lower case, or "" if it has none.
func Host(rawURL string) string {
	u, err := url.Parse(rawURL)
	if err != nil {
		return ""
	}
	return strings.TrimSuffix(strings.ToLower(u.Hostname()), ".")
}
