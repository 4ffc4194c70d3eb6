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

	"code.dny.dev/ssrf"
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
	issuers   issuerCache
	addresses addressPacer
	memory    memory
	Kept      BodyBudget
}

// NewClient returns a client, or an error if the proxy's URL is of no use.
func NewClient(options Options) (*Client, error) {
	c := &Client{
		allowed: options.AllowNet, guardian: ssrf.New(), dial: options.Dial,
		verifier: newVerifier(options.Roots), memory: newMemory(), Kept: newBodyBudget(sharedBudget, heavyPermits),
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
