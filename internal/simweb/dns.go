package simweb

import (
	"fmt"
	"math/rand/v2"
	"net"
	"strings"
	"time"

	"github.com/miekg/dns"
	"golang.org/x/time/rate"
)

const (
	ttl           = 300
	ednsSize      = 1232
	maxCNAMEChain = 8
	// portTries bounds the search for a port number that is free for UDP and TCP alike.
	portTries = 50
	// udpBuffer holds a burst of queries that the default buffer would drop.
	udpBuffer = 4 << 20
	// lameDelay is how long the resolver tries dead name servers before it gives up.
	lameDelay = 4 * time.Second
)

// SetDNSDown makes the resolver drop every query, or answer again.
func (w *Web) SetDNSDown(down bool) { w.dnsDown.Store(down) }

func listenDNS() (udp *net.UDPConn, tcp *net.TCPListener, err error) {
	for range portTries {
		if tcp, err = listenLoopback(); err != nil {
			return nil, nil, err
		}
		if udp, err = net.ListenUDP("udp4", net.UDPAddrFromAddrPort(addrPort(tcp.Addr()))); err == nil {
			_ = udp.SetReadBuffer(udpBuffer) // A system that allows less only loses more in a burst.
			return udp, tcp, nil
		}
		_ = tcp.Close()
	}
	return nil, nil, err
}

// serveDNS answers as a recursive resolver would.
func (w *Web) serveDNS(udp *net.UDPConn, tcp *net.TCPListener, opts Options) error {
	w.resolver = addrPort(tcp.Addr())
	capacity := rate.NewLimiter(rate.Inf, 0)
	if opts.DNSRate > 0 {
		capacity = rate.NewLimiter(rate.Limit(opts.DNSRate), opts.DNSRate)
	}
	handler := dns.HandlerFunc(func(rw dns.ResponseWriter, q *dns.Msg) {
		w.traffic.queried()
		_, overUDP := rw.RemoteAddr().(*net.UDPAddr)
		if w.dnsDown.Load() || w.uplink.current().Err() != nil || overUDP && rand.IntN(100) < opts.DNSLoss {
			return
		}
		pause(w.ctx, w.rtt)
		m := new(dns.Msg).SetRcode(q, dns.RcodeServerFailure)
		if len(q.Question) == 1 && capacity.Allow() {
			m = w.answer(q, overUDP)
		}
		_ = rw.WriteMsg(m) // The client may have given up.
	})
	for _, server := range []*dns.Server{{PacketConn: udp}, {Listener: tcp}} {
		started := make(chan error, 2)
		server.Handler, server.NotifyStartedFunc = handler, func() { started <- nil }
		w.running.Go(func() { started <- server.ActivateAndServe() })
		if err := <-started; err != nil {
			_, _ = udp.Close(), tcp.Close()
			return fmt.Errorf("start resolver: %w", err)
		}
		w.atClose(server.Shutdown)
	}
	return nil
}

func (w *Web) answer(q *dns.Msg, overUDP bool) *dns.Msg {
	m := new(dns.Msg).SetReply(q)
	m.RecursionAvailable = true
	size := dns.MinMsgSize
	if edns := q.IsEdns0(); edns != nil {
		m.SetEdns0(ednsSize, false)
		size = min(int(edns.UDPSize()), ednsSize)
	}
	name := strings.ToLower(q.Question[0].Name)
	if w.bulk.lame(name) {
		pause(w.ctx, lameDelay)
		m.Rcode = dns.RcodeServerFailure
		return m
	}
	if _, domain, ok := strings.Cut(name, "._agents."); ok {
		switch h := w.hosts[strings.TrimSuffix(domain, ".")]; {
		case h == nil:
		case h.Addr == AddrServFail || h.Quirk == QuirkSVCBServFail:
			m.Rcode = dns.RcodeServerFailure
			return m
		case h.Quirk == QuirkTruncate && overUDP:
			m.Truncated = true
			return m
		}
	}
	m.Answer, m.Rcode = w.resolve(name, q.Question[0].Qtype)
	if overUDP {
		m.Truncate(size)
	}
	return m
}

// resolve gives the records of one type at name, after the CNAMEs that lead to them.
func (w *Web) resolve(name string, qtype uint16) (answer []dns.RR, rcode int) {
	for range maxCNAMEChain {
		var records []dns.RR
		records, rcode = w.lookup(name)
		next := ""
		for _, rr := range records {
			if cname, ok := rr.(*dns.CNAME); ok {
				next = strings.ToLower(cname.Target)
			} else if rr.Header().Rrtype != qtype {
				continue
			}
			rr = dns.Copy(rr)
			rr.Header().Name = name
			answer = append(answer, rr)
		}
		if next == "" {
			return answer, rcode
		}
		name = next
	}
	return nil, dns.RcodeServerFailure
}

// lookup gives all records at a name; resolve fills in their owner.
func (w *Web) lookup(fqdn string) ([]dns.RR, int) {
	if fqdn == "." {
		return []dns.RR{&dns.NS{Hdr: header(dns.TypeNS), Ns: "root.test."}}, dns.RcodeSuccess
	}
	if records := w.records[fqdn]; records != nil {
		return records, dns.RcodeSuccess
	}
	name := strings.TrimSuffix(fqdn, ".")
	if rr := w.bulk.svcb(name); rr != nil {
		return []dns.RR{rr}, dns.RcodeSuccess
	}
	if h := w.host(name); h != nil {
		switch h.Addr {
		case AddrNXDomain:
			return nil, dns.RcodeNameError
		case AddrServFail:
			return nil, dns.RcodeServerFailure
		case AddrNone:
			return nil, dns.RcodeSuccess
		}
		return []dns.RR{&dns.A{Hdr: header(dns.TypeA), A: address(name, h.Addr).AsSlice()}}, dns.RcodeSuccess
	}
	for _, offset := range dns.Split(fqdn)[1:] {
		if records := w.records["*."+fqdn[offset:]]; records != nil {
			return records, dns.RcodeSuccess
		}
	}
	return nil, dns.RcodeNameError
}

func header(rrtype uint16) dns.RR_Header {
	return dns.RR_Header{Rrtype: rrtype, Class: dns.ClassINET, Ttl: ttl}
}
