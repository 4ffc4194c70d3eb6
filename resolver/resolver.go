// Package resolver asks recursive DNS servers, and tells a broken domain from a server that is
// overloaded or losing queries.
package resolver

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/netip"
	"strings"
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
}

// New returns a resolver that gives a question up after timeout. It opens no socket until asked.
func New(servers []netip.AddrPort, timeout time.Duration) *Resolver {
	r := &Resolver{timeout: timeout, governor: newGovernor()}
	for _, address := range servers {
		r.servers = append(r.servers, &server{address: address})
	}
	return r
}

// SetRate caps the queries sent a second. 0 lifts the cap.
func (r *Resolver) SetRate(perSecond float64) { r.governor.setCap(perSecond) }

// Waiting returns the number of askers that the rate limit is holding back.
func (r *Resolver) Waiting() int { return int(r.governor.waiting.Load()) }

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
		return nil, errors.New("this system has no /etc/resolv.conf that names a DNS server: name one with --resolver IP")
	}
	return servers, nil
}

// checkTimeout is short, so that a missing network is reported within seconds.
const checkTimeout = 4 * time.Second

// Working returns the servers that can resolve names just now. If there is none, the error says why.
func Working(ctx context.Context, servers []netip.AddrPort) ([]netip.AddrPort, error) {
	checks := make([]chan error, len(servers))
	for i, server := range servers {
		checks[i] = make(chan error, 1)
		go func() { checks[i] <- check(ctx, server) }()
	}
	var working []netip.AddrPort
	var faults []error
	for i, server := range servers {
		if err := <-checks[i]; err != nil {
			faults = append(faults, fmt.Errorf("the resolver %s %w", server, err))
		} else {
			working = append(working, server)
		}
	}
	if len(working) > 0 {
		return working, nil
	}
	return nil, errors.Join(faults...)
}

func check(ctx context.Context, server netip.AddrPort) error {
	r := New([]netip.AddrPort{server}, checkTimeout)
	defer r.Close()
	// Some servers that are cut off say that no name exists, so one that surely does must be answered too.
	answers, err := r.Ask(ctx, Uncached(), Question{".", dns.TypeNS})
	if err == nil && answers[0].Failure.Conclusive() && len(answers[1].Records) == 0 {
		// Some home routers refuse NS queries.
		answers, err = r.Ask(ctx, Question{"a.root-servers.net", dns.TypeA})
		answers = append(answers, answers...)
	}
	switch {
	case err != nil:
		return fmt.Errorf("cannot be asked: %w", err)
	case answers[0].Failure == Timeout:
		return errors.New("does not answer")
	case !answers[0].Failure.Conclusive():
		return errors.New("answers with errors")
	case len(answers[1].Records) == 0:
		return errors.New("does not know the root servers")
	default:
		return nil
	}
}

// Uncached returns a question that only a server which reaches the internet can answer.
func Uncached() Question { return Question{MadeUpLabel() + ".com", dns.TypeA} }

// MadeUpLabel returns a label that nobody has published and no cache holds.
func MadeUpLabel() string { return "ardprobe-" + strings.ToLower(rand.Text()[:16]) }
