package resolver

import (
	"net/netip"
	"slices"
	"strings"

	"github.com/miekg/dns"
)

// Record is one resource record.
type Record struct{ rr dns.RR }

// ParseRecord reads a line of a zone file.
func ParseRecord(line string) (Record, error) {
	rr, err := dns.NewRR(line)
	return Record{rr}, err
}

// String returns the record's data as a zone file writes it.
func (r Record) String() string { return strings.TrimPrefix(r.rr.String(), r.rr.Header().String()) }

// Essence is String without the address hints and ECH keys, which a CDN changes from one answer to the next.
func (r Record) Essence() string {
	var binding dns.SVCB
	switch rr := r.rr.(type) {
	case *dns.HTTPS:
		binding = rr.SVCB
	case *dns.SVCB:
		binding = *rr
	default:
		return r.String()
	}
	binding.Value = slices.DeleteFunc(slices.Clone(binding.Value), func(p dns.SVCBKeyValue) bool {
		return p.Key() == dns.SVCB_IPV4HINT || p.Key() == dns.SVCB_IPV6HINT || p.Key() == dns.SVCB_ECHCONFIG
	})
	return Record{&binding}.String()
}

func (r Record) address() (address netip.Addr) {
	switch rr := r.rr.(type) {
	case *dns.A:
		address, _ = netip.AddrFromSlice(rr.A)
	case *dns.AAAA:
		address, _ = netip.AddrFromSlice(rr.AAAA)
	}
	return address.Unmap()
}

// Service is the content of an SVCB, HTTPS or SRV record.
type Service struct {
	// Alias says that the record is in AliasMode, and only names another.
	Alias    bool
	Priority uint16
	// Target has no final dot. It is empty for the root, which says that there is no such service.
	Target string
	// Port is 0 if the record names none.
	Port      uint16
	Mandatory []uint16
	// Private holds the parameters whose keys are not registered.
	Private map[uint16][]byte
}

// Service returns false for a record of another type.
func (r Record) Service() (Service, bool) {
	switch rr := r.rr.(type) {
	case *dns.SRV:
		return Service{Priority: rr.Priority, Target: hostName(rr.Target), Port: rr.Port}, true
	case *dns.HTTPS:
		return binding(&rr.SVCB), true
	case *dns.SVCB:
		return binding(rr), true
	default:
		return Service{}, false
	}
}

func hostName(target string) string { return strings.ToLower(strings.TrimSuffix(target, ".")) }

func binding(rr *dns.SVCB) Service {
	s := Service{Alias: rr.Priority == 0, Priority: rr.Priority, Target: hostName(rr.Target), Private: map[uint16][]byte{}}
	if s.Target == "" && !s.Alias {
		// RFC 9460, section 2.5.2. After an alias or a CNAME, the owner is an ordinary host.
		s.Target = hostName(rr.Hdr.Name)
	}
	for _, parameter := range rr.Value {
		switch p := parameter.(type) {
		case *dns.SVCBPort:
			s.Port = p.Port
		case *dns.SVCBMandatory:
			for _, key := range p.Code {
				s.Mandatory = append(s.Mandatory, uint16(key))
			}
		case *dns.SVCBLocal:
			s.Private[uint16(p.KeyCode)] = p.Data
		}
	}
	return s
}

// Pointer returns the name that a PTR record holds, and "" for any other record.
func (r Record) Pointer() string {
	if ptr, ok := r.rr.(*dns.PTR); ok {
		return hostName(ptr.Ptr)
	}
	return ""
}

// Text returns the strings of a TXT record, joined.
func (r Record) Text() string { return strings.Join(r.Strings(), "") }

// Strings returns the strings of a TXT record, unescaped, and nil for any other record.
func (r Record) Strings() (texts []string) {
	txt, ok := r.rr.(*dns.TXT)
	if !ok {
		return nil
	}
	// The library keeps the strings escaped, and packing is its only way to undo that.
	wire := make([]byte, dns.Len(txt)+1)
	end, err := dns.PackRR(txt, wire, 0, nil, false)
	if err != nil {
		return nil
	}
	for data := wire[end-int(txt.Hdr.Rdlength) : end]; len(data) > 0; {
		next := 1 + int(data[0])
		texts, data = append(texts, string(data[1:next])), data[next:]
	}
	return texts
}
