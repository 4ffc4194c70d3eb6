package simweb

import (
	"hash/fnv"
	"net/netip"
	"strings"
)

// Network holds the address of every simulated site.
var Network = netip.MustParsePrefix("127.16.0.0/12")

// The second byte of an address says how it treats connections, so a case's own
// A records can choose: 127.17.x.x hangs, 127.18.x.x resets, 127.20.x.x refuses.
const (
	netNormal = 16 + iota
	netHang
	netReset
	netCrowd
	netRefused
	_ // for tests' own records
	netPlain
	netForbidden = 66
)

func subnet(addr netip.Addr) byte { return addr.As4()[1] }

// address gives a domain and its www host the same address.
func address(name string, kind Addr) netip.Addr {
	h := hash(strings.TrimPrefix(name, "www."))
	ip := [4]byte{127, netNormal, byte(h >> 8), byte(h%254 + 1)}
	switch kind {
	case AddrHang:
		ip[1] = netHang
	case AddrReset:
		ip[1] = netReset
	case AddrRefused:
		ip[1] = netRefused
	case AddrPlain:
		ip[1] = netPlain
	case AddrCrowd:
		ip = [4]byte{127, netCrowd, 0, 1}
	case AddrForbidden:
		ip = [4]byte{127, netForbidden, 0, 1}
	}
	return netip.AddrFrom4(ip)
}

// hash is the same in every process, and mixed so that its low bits are usable.
func hash(s string) uint64 {
	h := fnv.New64a()
	_, _ = h.Write([]byte(s))
	x := h.Sum64()
	x ^= x >> 33
	x *= 0xff51afd7ed558ccd
	return x ^ x>>33
}
