package resolver

import (
	"encoding/binary"
	"net/netip"
	"strings"
	"time"

	"github.com/miekg/dns"
)

// The record types that ardprobe asks for.
const (
	TypeA     = dns.TypeA
	TypeAAAA  = dns.TypeAAAA
	TypeSVCB  = dns.TypeSVCB
	TypeHTTPS = dns.TypeHTTPS
	TypeTXT   = dns.TypeTXT
	TypeSRV   = dns.TypeSRV
	TypePTR   = dns.TypePTR
)

// Question is a name and a record type.
type Question struct {
	Name string
	Type uint16
}

// TypeName returns the type as a zone file writes it.
func (q Question) TypeName() string { return dns.TypeToString[q.Type] }

// Failure says why an answer is not a plain list of records.
type Failure uint8

// The failures.
const (
	NoFailure Failure = iota
	NoSuchName
	ServerFailure
	Timeout
	// Refused covers every other error code, and a server that will not recurse.
	Refused
	// Filtered says that the server withheld the true answer as a matter of policy.
	Filtered
	// Malformed says that some record could not be read. The others are in the answer.
	Malformed
)

// Conclusive reports whether the answer tells what the name holds.
func (f Failure) Conclusive() bool { return f == NoFailure || f == NoSuchName }

// transient reports whether asking again may give an answer.
func (f Failure) transient() bool { return f == ServerFailure || f == Timeout || f == Refused }

// Answer holds the records of the type asked for, after any CNAME.
type Answer struct {
	Failure Failure
	Records []Record
	// CNAMEs are the targets of the CNAME records that led to them, in order.
	CNAMEs []string
	// Took is how long the servers kept us waiting, without our own pauses.
	Took time.Duration
}

// denial reports whether the answer says that there is no such record.
func (a Answer) denial() bool { return a.Failure.Conclusive() && len(a.Records) == 0 }

// Addresses returns the addresses among the records.
func (a Answer) Addresses() []netip.Addr {
	var addresses []netip.Addr
	for _, record := range a.Records {
		if address := record.address(); address.IsValid() {
			addresses = append(addresses, address)
		}
	}
	return addresses
}

// reply is a packet read as the answer to a question.
type reply struct {
	Answer
	truncated bool
}

// readReply returns false for a packet that answers another question.
func readReply(q Question, packet []byte) (reply, bool) {
	var msg dns.Msg
	err := msg.Unpack(packet)
	refusal := msg.Rcode != dns.RcodeSuccess && msg.Rcode != dns.RcodeNameError
	// A refusal need not repeat the question.
	if !msg.Response || !q.echoedBy(&msg) && (!refusal || len(msg.Question) > 0) {
		return reply{}, false
	}
	r := reply{truncated: msg.Truncated}
	records := msg.Answer
	// Unpack takes a packet that ends early for one with fewer records.
	promised := int(binary.BigEndian.Uint16(packet[answerCountOffset:]))
	if (err != nil && len(records) == 0 || len(records) < promised) && msg.Rcode == dns.RcodeSuccess {
		records, r.Failure = salvage(packet, promised), Malformed
	}
	for _, rr := range records {
		if rr.Header().Rrtype == q.Type {
			r.Records = append(r.Records, Record{rr})
		}
	}
	switch {
	case filtered(&msg):
		r.Answer = Answer{Failure: Filtered}
	case msg.Rcode == dns.RcodeServerFailure:
		r.Answer = Answer{Failure: ServerFailure}
	case refusal, len(records) == 0 && !msg.RecursionAvailable && !msg.Authoritative:
		r.Answer = Answer{Failure: Refused}
	case msg.Rcode == dns.RcodeNameError:
		r.Answer = Answer{Failure: NoSuchName}
	}
	for _, rr := range records {
		if cname, ok := rr.(*dns.CNAME); ok {
			r.CNAMEs = append(r.CNAMEs, strings.ToLower(strings.TrimSuffix(cname.Target, ".")))
		}
	}
	return r, true
}

func (q Question) echoedBy(msg *dns.Msg) bool {
	return len(msg.Question) == 1 && msg.Question[0].Qtype == q.Type &&
		strings.EqualFold(strings.TrimSuffix(msg.Question[0].Name, "."), strings.TrimSuffix(q.Name, "."))
}

func filtered(msg *dns.Msg) bool {
	// Quad9, and Unbound if told to, mark a blocked name so.
	if msg.Rcode == dns.RcodeNameError && !msg.RecursionAvailable && !msg.Authoritative {
		return true
	}
	edns := msg.IsEdns0()
	if edns == nil {
		return false
	}
	for _, option := range edns.Option {
		if extended, ok := option.(*dns.EDNS0_EDE); ok {
			switch extended.InfoCode {
			case dns.ExtendedErrorCodeForgedAnswer, dns.ExtendedErrorCodeBlocked,
				dns.ExtendedErrorCodeCensored, dns.ExtendedErrorCodeFiltered:
				return true
			}
		}
	}
	return false
}

const (
	headerSize        = 12
	answerCountOffset = 6
	typeAndClassSize  = 4
)

// salvage reads the answers one by one, since Msg.Unpack drops them all over one bad record.
func salvage(packet []byte, count int) []dns.RR {
	_, offset, err := dns.UnpackDomainName(packet, headerSize)
	if err != nil {
		return nil
	}
	offset += typeAndClassSize
	var records []dns.RR
	for range count {
		if offset >= len(packet) {
			break
		}
		var rr dns.RR
		if rr, offset, err = dns.UnpackRR(packet, offset); err == nil {
			records = append(records, rr)
		}
	}
	return records
}
