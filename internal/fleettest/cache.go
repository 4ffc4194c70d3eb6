package fleettest

import (
	"net"
	"net/netip"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/miekg/dns"
)

// Denials says how a Cache words the answer that there is no record.
type Denials struct {
	// SOA adds the top-level domain's SOA record to true denials, and ForgedSOA to false ones.
	SOA, ForgedSOA bool
	// Empty makes a false denial an empty answer instead of NXDOMAIN.
	Empty bool
	// ByName counts a name as cached whatever type it was asked with.
	ByName bool
}

// Cache is a resolver in front of another. While it is cut off, it answers what it has been asked
// before and denies all else.
type Cache struct {
	Address netip.AddrPort
	CutOff  atomic.Bool
	// Bare is the number of coming replies that lack the SOA record, as cached denials may.
	Bare atomic.Int32

	denials  Denials
	upstream netip.AddrPort
	asked    sync.Map
}

// StartCache starts a cache that closes when the test ends.
func StartCache(tb testing.TB, upstream netip.AddrPort, denials Denials) *Cache {
	conn, err := net.ListenUDP("udp4", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)})
	Check(tb, err)
	c := &Cache{Address: conn.LocalAddr().(*net.UDPAddr).AddrPort(), denials: denials, upstream: upstream}
	go func() { _ = dns.ActivateAndServe(nil, conn, c) }()
	tb.Cleanup(func() { _ = conn.Close() })
	return c
}

// ServeDNS answers one query.
func (c *Cache) ServeDNS(w dns.ResponseWriter, query *dns.Msg) {
	reply, err := dns.Exchange(query, c.upstream.String())
	if err != nil {
		return
	}
	key, withSOA := query.Question[0], c.denials.SOA
	if c.denials.ByName {
		key.Qtype = dns.TypeANY
	}
	if !c.CutOff.Load() {
		c.asked.Store(key, true)
	} else if _, cached := c.asked.Load(key); !cached {
		reply.Answer, reply.Rcode, withSOA = nil, dns.RcodeNameError, c.denials.ForgedSOA
		if c.denials.Empty {
			reply.Rcode = dns.RcodeSuccess
		}
	}
	if top, _ := dns.PrevLabel(key.Name, 1); withSOA && len(reply.Answer) == 0 && c.Bare.Add(-1) < 0 {
		header := dns.RR_Header{Name: key.Name[top:], Rrtype: dns.TypeSOA, Class: dns.ClassINET}
		reply.Ns = []dns.RR{&dns.SOA{Hdr: header, Ns: "ns.test.", Mbox: "admin.test."}}
	}
	_ = w.WriteMsg(reply)
}
