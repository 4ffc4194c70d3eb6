package simweb_test

import (
	"errors"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/miekg/dns"

	"github.com/ardprobe/ardprobe/internal/simweb"
)

func TestDNSAnswers(t *testing.T) {
	long := strings.Repeat(` "`+strings.Repeat("x", 200)+`"`, 4)
	v := visit(t, simweb.Options{Cases: slices.Concat(simweb.Routes(), simweb.Faults(), parse(t, `
- domain: a.test
  dns: ["alias.{d}. CNAME both.test.", "loop.{d}. CNAME loop.{d}.", 'long.{d}. TXT`+long+`']`))})
	type result struct {
		rcode, records int
		truncated      bool
	}
	for _, c := range []struct {
		network, name string
		qtype         uint16
		want          result
	}{
		{"udp", "BOTH.test", dns.TypeA, result{records: 1}},
		{"udp", "both.test", dns.TypeAAAA, result{}},
		{"udp", ".", dns.TypeNS, result{records: 1}},
		{"udp", "mail-only.test", dns.TypeA, result{}},
		{"udp", "gone.test", dns.TypeA, result{rcode: dns.RcodeNameError}},
		{"udp", "unlisted.test", dns.TypeA, result{rcode: dns.RcodeNameError}},
		{"udp", "servfail.test", dns.TypeA, result{rcode: dns.RcodeServerFailure}},
		{"udp", "_entries._agents.svcb-servfail.test", dns.TypeSVCB, result{rcode: dns.RcodeServerFailure}},
		{"udp", "_entries._agents.svcb.test", dns.TypeSVCB, result{records: 1}},
		{"udp", "_entries._agents.wild-svcb.test", dns.TypeSVCB, result{records: 1}},
		{"udp", "_entries._agents.svcb-tcp.test", dns.TypeSVCB, result{truncated: true}},
		{"tcp", "_entries._agents.svcb-tcp.test", dns.TypeSVCB, result{records: 1}},
		{"udp", "alias.a.test", dns.TypeA, result{records: 2}},
		{"udp", "loop.a.test", dns.TypeA, result{rcode: dns.RcodeServerFailure}},
		{"udp", "long.a.test", dns.TypeTXT, result{truncated: true}},
		{"tcp", "long.a.test", dns.TypeTXT, result{records: 1}},
	} {
		m, err := v.query(c.network, c.name, c.qtype, patience)
		if err != nil {
			t.Fatalf("%s: %v", c.name, err)
		}
		equal(t, c.name+" over "+c.network, result{m.Rcode, len(m.Answer), m.Truncated}, c.want)
	}
}

func TestResolverTroubles(t *testing.T) {
	v := visit(t, simweb.Options{DNSLoss: 100, DNSRate: 1})
	_, err := v.query("udp", ".", dns.TypeNS, moment)
	equal(t, "UDP is lost", errors.Is(err, os.ErrDeadlineExceeded), true)
	v.SetDNSDown(true)
	_, err = v.query("tcp", ".", dns.TypeNS, moment)
	equal(t, "TCP is silent while down", errors.Is(err, os.ErrDeadlineExceeded), true)
	v.SetDNSDown(false)

	var rcodes []int
	for range 10 {
		m, err := v.query("tcp", ".", dns.TypeNS, patience)
		if err != nil {
			t.Fatal(err)
		}
		rcodes = append(rcodes, m.Rcode)
	}
	if rcodes[0] != dns.RcodeSuccess || !slices.Contains(rcodes, dns.RcodeServerFailure) {
		t.Errorf("codes %v, want success and then throttling", rcodes)
	}
}

func TestRTTDelaysAnswers(t *testing.T) {
	v := visit(t, simweb.Options{RTT: patience})
	_, err := v.query("udp", ".", dns.TypeNS, moment)
	equal(t, "the answer is still to come", errors.Is(err, os.ErrDeadlineExceeded), true)
}
