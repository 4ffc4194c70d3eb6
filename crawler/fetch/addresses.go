package fetch

import (
	"hash/crc32"
	"net/netip"
	"slices"

	"github.com/ardprobe/ardprobe/resolver"
	"github.com/ardprobe/ardprobe/results/evidence"
)

type hostAddresses struct {
	addresses []netip.Addr
	failure   evidence.Reason
	cnames    []string
}

// AddressQuestions returns what to ask for a host's addresses, for a caller that has more to ask at
// the same time. The answers go to Learn.
func (s *Session) AddressQuestions(host string) []resolver.Question {
	questions := []resolver.Question{{Name: host, Type: resolver.TypeA}}
	if s.Second {
		questions = append(questions, resolver.Question{Name: host, Type: resolver.TypeAAAA})
	}
	return questions
}

// Learn takes the answers to AddressQuestions, and returns the host's addresses.
func (s *Session) Learn(host string, answers []resolver.Answer) []netip.Addr {
	known := hostAddresses{addresses: answers[0].Addresses(), failure: DNSReason(answers[0].Failure), cnames: answers[0].CNAMEs}
	if n := len(known.addresses); n > 1 {
		// Resolvers rotate addresses, so the order must be ours for a second try to reverse it. It
		// depends on the name, so that hosts which share addresses spread over them.
		slices.SortFunc(known.addresses, netip.Addr.Compare)
		first := crc32.ChecksumIEEE([]byte(host)) % uint32(n)
		known.addresses = slices.Concat(known.addresses[first:], known.addresses[:first])
	}
	empty := len(known.addresses) == 0 && known.failure == evidence.NoReason
	if empty && len(answers) == 1 {
		answers = append(answers[:1:1], s.Ask(resolver.Question{Name: host, Type: resolver.TypeAAAA})...)
	}
	if len(answers) > 1 {
		slices.Reverse(known.addresses)
		// IPv6 comes second, so that it is tried however many IPv4 addresses hang.
		ipv6 := answers[1].Addresses()
		known.addresses = slices.Insert(known.addresses, min(1, len(known.addresses)), ipv6[:min(len(ipv6), 2)]...)
		if empty && !answers[1].Failure.Conclusive() {
			known.failure = DNSReason(answers[1].Failure)
		}
	}
	if len(known.addresses) > 0 {
		known.failure = evidence.NoReason
	} else if known.failure == evidence.NoReason {
		known.failure = evidence.NoAddress
	}
	s.hosts[host] = known
	return known.addresses
}

// AddressFailure returns why a host that was looked up has no address.
func (s *Session) AddressFailure(host string) evidence.Reason { return s.hosts[host].failure }

func (s *Session) addressesOf(host string) hostAddresses {
	if literal, err := netip.ParseAddr(host); err == nil {
		return hostAddresses{addresses: []netip.Addr{literal.Unmap()}}
	}
	if s.policy.loopback.host != "" && Loopback(host) != nil {
		return hostAddresses{addresses: Loopback(host)}
	}
	if _, known := s.hosts[host]; !known {
		s.Learn(host, s.Ask(s.AddressQuestions(host)...))
	}
	return s.hosts[host]
}
