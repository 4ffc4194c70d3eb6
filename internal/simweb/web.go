// Package simweb is a simulated web whose truth is known: real TLS, HTTP and DNS
// on loopback, with sites written as cases or generated in bulk.
//
// Sites have virtual addresses in Network. A client looks them up at Web.Resolver
// and reaches them through Web.Dial or the proxy at Web.ProxyURL. The package
// imports nothing of the product, so it cannot share the product's mistakes.
package simweb

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/miekg/dns"
)

// Options says what a Web holds and how well its network behaves.
type Options struct {
	Cases []Case
	Bulk  Bulk
	// RTT delays each DNS answer and HTTP reply, and each TLS handshake twice.
	RTT time.Duration
	// DNSLoss is the percentage of UDP queries that are dropped.
	DNSLoss int
	// DNSRate is the queries a second beyond which the answer is SERVFAIL; 0 is no limit.
	DNSRate int
	// PublicChains signs sites under the RSA and P-384 chains of public CAs, which cost
	// a client what the real web does but are slow to make. The default is one P-256 chain.
	PublicChains bool
}

// Web is a running simulated web. Its methods are safe for concurrent use.
type Web struct {
	rtt     time.Duration
	listed  []listedCase
	hosts   map[string]*Host
	records map[string][]dns.RR
	bulk    *population
	ca      *authority

	resolver netip.AddrPort
	proxyURL string
	backends backends
	uplink   uplink
	dnsDown  atomic.Bool
	traffic  meter

	ctx     context.Context // ends at Close
	cancel  context.CancelFunc
	running sync.WaitGroup
}

// Start serves a web on ephemeral ports of 127.0.0.1 until Close. It does not
// change or keep state in opts.Cases, so one set of cases can serve many webs.
func Start(opts Options) (*Web, error) {
	return start(opts, func(w *Web) error {
		udp, tcp, err := listenDNS()
		if err != nil {
			return err
		}
		if err := w.serveDNS(udp, tcp, opts); err != nil {
			return err
		}
		if err := w.openBackends(); err != nil {
			return err
		}
		return w.serveProxy()
	})
}

func start(opts Options, serve func(*Web) error) (*Web, error) {
	w, err := build(opts)
	if err != nil {
		return nil, fmt.Errorf("simulated web: %w", err)
	}
	w.ctx, w.cancel = context.WithCancel(context.Background())
	w.SetNetworkDown(false)
	if err := serve(w); err != nil {
		w.Close()
		return nil, fmt.Errorf("simulated web: %w", err)
	}
	return w, nil
}

func build(opts Options) (*Web, error) {
	if opts.RTT < 0 || opts.DNSRate < 0 || opts.DNSLoss < 0 || opts.DNSLoss > 100 {
		return nil, errors.New("RTT and DNSRate must not be negative, and DNSLoss must be from 0 to 100")
	}
	if err := opts.Bulk.validate(); err != nil {
		return nil, err
	}
	cases, plain := opts.Cases, opts.Bulk
	if opts.Bulk.Varied {
		cases, plain = slices.Concat(cases, variedCases(opts.Bulk)), Bulk{}
	}
	w := &Web{rtt: opts.RTT, hosts: map[string]*Host{}, records: map[string][]dns.RR{}, bulk: newPopulation(plain)}
	for _, c := range cases {
		if err := w.install(c); err != nil {
			return nil, fmt.Errorf("case %q: %w", c.Domain, err)
		}
	}
	var err error
	w.ca, err = newAuthority(opts.PublicChains)
	return w, err
}

// Close stops every server, closes every connection and cancels the context of
// every request. It may be called more than once.
func (w *Web) Close() {
	w.cancel()
	w.running.Wait()
}

// Resolver is where the recursive resolver answers, over UDP and TCP.
func (w *Web) Resolver() netip.AddrPort { return w.resolver }

// Roots returns a new pool of the certificates that sites chain to.
func (w *Web) Roots() *x509.CertPool {
	pool := x509.NewCertPool()
	pool.AppendCertsFromPEM(w.ca.rootPEM)
	return pool
}

// RootPEM is Roots as a file for SSL_CERT_FILE.
func (w *Web) RootPEM() []byte { return slices.Clone(w.ca.rootPEM) }

// Domains is the list to probe: the cases in order, then the generated sites.
func (w *Web) Domains() []string {
	domains := make([]string, 0, len(w.listed)+w.bulk.Size)
	for _, c := range w.listed {
		domains = append(domains, c.domain)
	}
	for i := range w.bulk.Size {
		domains = append(domains, w.bulk.name(i))
	}
	return domains
}

// host finds a host by name; nil means that the name does not exist.
func (w *Web) host(name string) *Host {
	if h := w.hosts[name]; h != nil {
		return h
	}
	return w.bulk.host(name)
}

// atClose runs stop when the web closes, and makes Close wait for it.
func (w *Web) atClose(stop func() error) {
	w.running.Go(func() {
		<-w.ctx.Done()
		_ = stop() // Nothing is left to do about a socket that will not close.
	})
}

// listen opens an ephemeral loopback port that lasts until Close.
func (w *Web) listen() (net.Listener, error) {
	l, err := listenLoopback()
	if err == nil {
		w.atClose(l.Close)
	}
	return l, err
}

func listenLoopback() (*net.TCPListener, error) { return net.ListenTCP("tcp4", anyLoopbackPort()) }

func anyLoopbackPort() *net.TCPAddr { return &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)} }

// pause waits for d, or until ctx ends.
func pause(ctx context.Context, d time.Duration) {
	if d == 0 {
		return
	}
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}
