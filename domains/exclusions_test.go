package domains

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestExclusions(t *testing.T) {
	e, err := ParseExclusions(strings.NewReader("\ufeff# opt-outs\r\nA.test. # by mail\nhttps://www.b.test:8443/x, *.Bücher.test\n*.mil\n" +
		"192.0.2.77/24\n192.0.2.8/30\nhttp://198.51.100.1/\n2001:db8::/48\n[2001:db8:1::1]:443\n::ffff:203.0.113.0/120"))
	must(t, err)
	for name, want := range map[string]bool{
		"a.test": true, "x.y.A.test.": true, "www.b.test": true, "xn--bcher-kva.test": true, "api.bücher.test": true, "army.mil": true,
		"ba.test": false, "b.test": false, "test": false, "a.test.c.test": false, "": false,
	} {
		if e.HasName(name) != want {
			t.Errorf("HasName(%q) = %v", name, !want)
		}
	}
	for addr, want := range map[string]bool{
		"192.0.2.0": true, "192.0.2.255": true, "::ffff:192.0.2.9": true, "198.51.100.1": true, "203.0.113.5": true,
		"2001:db8::5%eth0": true, "2001:db8:1::1": true,
		"192.0.1.255": false, "192.0.3.0": false, "198.51.100.2": false, "2001:db8:1::2": false,
	} {
		if e.HasAddr(netip.MustParseAddr(addr)) != want {
			t.Errorf("HasAddr(%s) = %v", addr, !want)
		}
	}
}

func TestNilExcludesNothing(t *testing.T) {
	var e *Exclusions
	if e.HasName("a.test") || e.HasAddr(netip.MustParseAddr("192.0.2.1")) {
		t.Error("nil excluded something")
	}
}

func TestBadExclusionNamesItsLine(t *testing.T) {
	for _, line := range []string{"example", "me@a.test", "192.0.2.0/33", "192.0.2.300", "192.0.2.1-192.0.2.9", "192.0.2/24", "a.test please", "*"} {
		if _, err := ParseExclusions(strings.NewReader("a.test\n\n" + line)); err == nil || !strings.HasPrefix(err.Error(), "line 3:") {
			t.Errorf("%q: %v", line, err)
		}
	}
}

func TestHasAddrAgreesWithEachRange(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		ranges := rapid.SliceOf(rapid.Custom(func(t *rapid.T) netip.Prefix {
			return netip.PrefixFrom(netip.AddrFrom4([4]byte{192, 0, 2, rapid.Byte().Draw(t, "host")}), rapid.IntRange(26, 32).Draw(t, "bits"))
		})).Draw(t, "ranges")
		e, err := ParseExclusions(strings.NewReader(strings.Trim(fmt.Sprint(ranges), "[]")))
		if err != nil {
			t.Fatal(err)
		}
		for host := range 256 {
			addr := netip.AddrFrom4([4]byte{192, 0, 2, byte(host)})
			if want := slices.ContainsFunc(ranges, func(p netip.Prefix) bool { return p.Contains(addr) }); e.HasAddr(addr) != want {
				t.Fatalf("HasAddr(%s) = %v", addr, !want)
			}
		}
	})
}

func BenchmarkExclusions(b *testing.B) {
	var list strings.Builder
	for i := range 500_000 {
		fmt.Fprintf(&list, "site%d.test\n10.%d.%d.%d\n", i, i>>16, byte(i>>8), byte(i))
	}
	var e *Exclusions
	b.Run("parse a million", func(b *testing.B) {
		for b.Loop() {
			var err error
			e, err = ParseExclusions(strings.NewReader(list.String()))
			must(b, err)
		}
	})
	b.Run("name and address", func(b *testing.B) {
		addr := netip.MustParseAddr("10.3.2.1")
		for b.Loop() {
			e.HasName("www.other.test")
			e.HasAddr(addr)
		}
	})
}
