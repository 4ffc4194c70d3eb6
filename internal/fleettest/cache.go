package fleettest

import (
	"net"
	"net/netip"
	"sync/atomic"
	"testing"

	"github.com/miekg/dns"
)

// StartForwarder starts a resolver in front of another, and closes it when the test ends. It passes each
// reply through edit, one at a time and in the order of the queries. If edit returns false, none is sent.
func StartForwarder(tb testing.TB, upstream netip.AddrPort, edit func(reply *dns.Msg) bool) netip.AddrPort {
	conn, err := net.ListenUDP("udp4", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)})
	Check(tb, err)
	tb.Cleanup(func() { _ = conn.Close() })
	_ = conn.SetReadBuffer(1 << 20)
	go func() {
		for buffer := make([]byte, dns.MinMsgSize); ; {
			n, client, err := conn.ReadFromUDPAddrPort(buffer)
			if err != nil {
				return
			}
			var query dns.Msg
			if query.Unpack(buffer[:n]) != nil {
				continue
			}
			if reply, err := dns.Exchange(&query, upstream.String()); err == nil && edit(reply) {
				packet, _ := reply.Pack()
				_, _ = conn.WriteToUDPAddrPort(packet, client)
			}
		}
	}()
	return conn.LocalAddr().(*net.UDPAddr).AddrPort()
}

// Cache is a resolver in front of another. While it is cut off, it answers what it has been asked
// before and denies all else.
type Cache struct {
	Address netip.AddrPort
	CutOff  atomic.Bool
}

// StartCache starts a cache whose false denials have that response code: NXDOMAIN, or success for an
// empty answer.
func StartCache(tb testing.TB, upstream netip.AddrPort, denial int) *Cache {
	c, asked := new(Cache), map[dns.Question]bool{}
	c.Address = StartForwarder(tb, upstream, func(reply *dns.Msg) bool {
		if !c.CutOff.Load() {
			asked[reply.Question[0]] = true
		} else if !asked[reply.Question[0]] {
			reply.Answer, reply.Rcode = nil, denial
		}
		return true
	})
	return c
}
