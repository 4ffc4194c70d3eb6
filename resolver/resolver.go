// Package resolver asks recursive DNS servers, and tells a broken domain from a server that is
// overloaded, losing queries or denying what it has not looked up.
package resolver

import (
	"errors"
	"fmt"
	"net/netip"
	"sync/atomic"
	"time"

	"github.com/miekg/dns"
)

const dnsPort = 53

// Resolver is safe for concurrent use.
type Resolver struct {
	servers  []*server
	timeout  time.Duration
	governor *governor
	turn     atomic.Uint32
	// auditing takes denials as they come: with no control, and without calling for the next audit.
	auditing bool
}

// New returns a resolver that gives a question up after timeout. It opens no socket until asked, and
// sends no controls: a run needs [Open].
func New(servers []netip.AddrPort, timeout time.Duration) *Resolver {
	r := &Resolver{timeout: timeout, governor: newGovernor()}
	for _, address := range servers {
		r.servers = append(r.servers, &server{address: address})
	}
	return r
}

// WithTimeout returns a resolver that shares this one's sockets and rate limit, and needs no closing.
func (r *Resolver) WithTimeout(timeout time.Duration) *Resolver {
	return &Resolver{servers: r.servers, timeout: timeout, governor: r.governor}
}

// SetRate caps the queries sent a second. 0 lifts the cap.
func (r *Resolver) SetRate(perSecond float64) { r.governor.setCap(perSecond) }

// Waiting returns the number of askers that the rate limit is holding back.
func (r *Resolver) Waiting() int { return int(r.governor.waiting.Load()) }

// Servers returns the addresses of the servers in use.
func (r *Resolver) Servers() (addresses []netip.AddrPort) {
	for _, s := range r.servers {
		addresses = append(addresses, s.address)
	}
	return addresses
}

// LearnedRate returns the queries a second to which the servers' losses and errors have slowed the
// resolver, or 0 if that is not what holds it back just now.
func (r *Resolver) LearnedRate() float64 { return r.governor.learnedRate() }

// Close closes the resolver's sockets.
func (r *Resolver) Close() {
	for _, s := range r.servers {
		s.close()
	}
}

// ParseServer reads IP or IP:PORT.
func ParseServer(text string) (netip.AddrPort, error) {
	if addr, err := netip.ParseAddr(text); err == nil {
		return netip.AddrPortFrom(addr, dnsPort), nil
	}
	server, err := netip.ParseAddrPort(text)
	if err != nil {
		return server, fmt.Errorf("%q is not IP or IP:PORT", text)
	}
	return server, nil
}

// ErrNoServer is wrapped by every error that says there is no DNS server to use.
var ErrNoServer = errors.New("no DNS server works")

// SystemServers returns the servers that /etc/resolv.conf names.
func SystemServers() ([]netip.AddrPort, error) {
	var servers []netip.AddrPort
	if config, err := dns.ClientConfigFromFile("/etc/resolv.conf"); err == nil {
		for _, text := range config.Servers {
			if server, err := ParseServer(text); err == nil {
				servers = append(servers, server)
			}
		}
	}
	if len(servers) == 0 {
		return nil, fmt.Errorf("%w: this system has no /etc/resolv.conf that names one", ErrNoServer)
	}
	return servers, nil
}
