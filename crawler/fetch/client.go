// Package fetch is the only way to the web. It checks every address, verifies every certificate,
// obeys robots.txt and exclusions, paces each address and bounds every read.
package fetch

import (
	"context"
	"crypto/x509"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"sync/atomic"
	"time"

	"code.dny.dev/ssrf"

	"github.com/ardprobe/ardprobe/resolver"
)

// DialFunc opens a TCP connection.
type DialFunc func(ctx context.Context, to netip.AddrPort) (net.Conn, error)

// Options are a machine's own. Nothing that a run or a site says can change them.
type Options struct {
	// AllowNet names private or special ranges that may be dialled.
	AllowNet []netip.Prefix
	// Proxy is an http, https or socks5 proxy that is asked for the address we resolved and checked.
	Proxy *url.URL
	// Roots are the trusted certificates; nil means the system's.
	Roots *x509.CertPool
	// Dial stands in for the operating system's network when the web is simulated.
	Dial DialFunc
}

// Client holds what all requests of a process share. It is safe for concurrent use.
type Client struct {
	allowed   []netip.Prefix
	guardian  *ssrf.Guardian
	dial      DialFunc
	verifier  *verifier
	addresses addressPacer
	memory    memory
}

// NewClient returns a client, or an error if the proxy's URL is of no use.
func NewClient(options Options) (*Client, error) {
	c := &Client{
		allowed: options.AllowNet, guardian: ssrf.New(), dial: options.Dial,
		verifier: newVerifier(options.Roots), memory: newMemory(),
	}
	var err error
	switch {
	case options.Proxy != nil:
		c.dial, err = throughProxy(options.Proxy, options.Roots)
	case c.dial == nil:
		c.dial = dialDirect
	}
	return c, err
}

func dialDirect(ctx context.Context, to netip.AddrPort) (net.Conn, error) {
	// Connections last seconds, so keep-alive probes would only cost system calls.
	dialer := net.Dialer{KeepAlive: -1}
	conn, err := dialer.DialTCP(ctx, "tcp", netip.AddrPort{}, to)
	if err != nil {
		return nil, err
	}
	return conn, nil
}

// mayDial is the address guard.
func (c *Client) mayDial(address netip.Addr) bool {
	if !address.IsValid() || address.Zone() != "" {
		return false
	}
	return slices.ContainsFunc(c.allowed, func(p netip.Prefix) bool { return p.Contains(address) }) ||
		c.guardian.SafeAddr(address) == nil
}

// Policy is how one run uses the web. It must not be copied once in use.
type Policy struct {
	Resolver  *resolver.Resolver
	UserAgent string
	// Timeout bounds one request, from dialling to the end of its body.
	Timeout    time.Duration
	ObeyRobots bool
	// Verified, if set, hears of each TLS connection to port 443 whose certificate was verified.
	Verified func(host string, took time.Duration)

	politeness atomic.Pointer[Politeness]
	waiting    atomic.Int32
}

// Politeness are the parts of a policy that change during a run.
type Politeness struct {
	// PerAddress is the number of new connections a second to one address; 0 sets no limit.
	PerAddress float64
	// MostWaiting is how many sessions may wait for an address before those that have not begun give
	// way at once; 0 sets no limit.
	MostWaiting int
	Excluded    Exclusions
}

// Exclusions names the hosts and addresses to which nothing may be sent.
type Exclusions interface {
	HasName(host string) bool
	HasAddr(address netip.Addr) bool
}

// SetPoliteness takes effect from the next request on.
func (p *Policy) SetPoliteness(politeness Politeness) { p.politeness.Store(&politeness) }

// ExcludesName reports whether the host has opted out.
func (p *Policy) ExcludesName(host string) bool {
	m := p.politeness.Load()
	return m != nil && m.Excluded != nil && m.Excluded.HasName(host)
}

// ExcludesAddress reports whether the address has opted out.
func (p *Policy) ExcludesAddress(address netip.Addr) bool {
	m := p.politeness.Load()
	return m != nil && m.Excluded != nil && m.Excluded.HasAddr(address)
}

func (p *Policy) enoughWaiting() bool {
	m := p.politeness.Load()
	return m != nil && m.MostWaiting > 0 && int(p.waiting.Load()) >= m.MostWaiting
}

func (p *Policy) addressInterval() time.Duration {
	if m := p.politeness.Load(); m != nil && m.PerAddress > 0 {
		return time.Duration(float64(time.Second) / m.PerAddress)
	}
	return 0
}
