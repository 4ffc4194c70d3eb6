package fetch

import (
	"net/netip"
	"strings"
)

// Loopback returns the addresses of a host that is this machine by its spelling alone: a loopback address,
// localhost, or a name under localhost. It returns nil for any other, whatever DNS may say.
func Loopback(host string) []netip.Addr {
	if address, err := netip.ParseAddr(host); err == nil && address.IsLoopback() && address.Zone() == "" {
		return []netip.Addr{address.Unmap()}
	}
	if strings.HasSuffix("."+host, ".localhost") {
		// A development server often listens on just one of the two.
		return []netip.Addr{netip.AddrFrom4([4]byte{127, 0, 0, 1}), netip.IPv6Loopback()}
	}
	return nil
}

// AllowLoopback lets the host and port of a URL that the user named pass the address guard, if that host is
// one of Loopback. Other hosts and ports stay refused. Call it before the policy is in use.
func (p *Policy) AllowLoopback(url string) {
	if u := parseWebURL(url); u != nil && Loopback(originOf(u).host) != nil {
		p.loopback = originOf(u)
	}
}

func (p *Policy) allowsLoopback(o origin) bool {
	return p.loopback.host == o.host && p.loopback.port == o.port
}
