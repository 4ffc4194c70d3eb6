package fetch

import (
	"cmp"
	"iter"
	"net/netip"
	"slices"
	"sync/atomic"
	"time"

	"github.com/ardprobe/ardprobe/resolver"
)

// Policy is how one run uses the web. It must not be copied once in use.
type Policy struct {
	Resolver  *resolver.Resolver
	UserAgent string
	// Timeout bounds one request, from dialling to the end of its body.
	Timeout    time.Duration
	ObeyRobots bool
	// Verified, if set, hears of each TLS connection to port 443 whose certificate was verified.
	Verified func(host string, took time.Duration)

	// loopback is the one origin on this machine that passes the guard, if there is any.
	loopback   origin
	politeness atomic.Pointer[Politeness]
	waiting    atomic.Int32
}

// Politeness is the part of a policy that changes during a run.
type Politeness struct {
	// PerAddress is the number of new connections a second to one address; 0 sets no limit.
	PerAddress float64
	// DNSRate is the number of DNS queries a second; 0 sets no limit.
	DNSRate float64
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

// Strictest returns the politeness that satisfies all of these.
func Strictest(all iter.Seq[Politeness]) (strictest Politeness) {
	lower := func(a, b float64) float64 { return min(cmp.Or(a, b), cmp.Or(b, a)) }
	var excluded anyOf
	for p := range all {
		strictest.PerAddress, strictest.DNSRate = lower(strictest.PerAddress, p.PerAddress), lower(strictest.DNSRate, p.DNSRate)
		if p.Excluded != nil {
			excluded = append(excluded, p.Excluded)
		}
	}
	strictest.Excluded = &excluded
	return strictest
}

type anyOf []Exclusions

func (all anyOf) HasName(host string) bool {
	return slices.ContainsFunc(all, func(e Exclusions) bool { return e.HasName(host) })
}

func (all anyOf) HasAddr(address netip.Addr) bool {
	return slices.ContainsFunc(all, func(e Exclusions) bool { return e.HasAddr(address) })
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
