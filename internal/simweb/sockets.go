package simweb

import (
	"net"
	"net/netip"
)

// Sockets are the real sockets of a machine that has nothing but loopback, such as
// a network namespace. The web listeners must take connections to all of Network.
type Sockets struct {
	DNSOverUDP  *net.UDPConn
	DNSOverTCP  *net.TCPListener
	HTTP, HTTPS *net.TCPListener
}

// Serve is Start on real addresses, for programs that know nothing of the simulator.
// The Web takes over the sockets once Serve succeeds. Clients connect by themselves,
// so Dial, the proxy, SetNetworkDown and AddrRefused play no part.
func Serve(opts Options, s Sockets) (*Web, error) {
	return start(opts, func(w *Web) error {
		w.serveSites(realListener{s.HTTP, w}, realListener{s.HTTPS, w})
		return w.serveDNS(s.DNSOverUDP, s.DNSOverTCP, opts)
	})
}

// realListener does by a connection's local address what Dial does by its target.
type realListener struct {
	net.Listener
	web *Web
}

func (l realListener) Accept() (net.Conn, error) {
	for {
		conn, err := l.Listener.Accept()
		if err != nil {
			return nil, err
		}
		to := addrPort(conn.LocalAddr()).Addr()
		if !Network.Contains(to) {
			l.web.traffic.forbid()
			_ = conn.Close()
			continue
		}
		l.web.traffic.connected(to)
		switch subnet(to) {
		case netHang:
			l.web.handle(conn, hang)
		case netReset:
			l.web.handle(conn, reset)
		default:
			return conn, nil
		}
	}
}

func addrPort(tcp net.Addr) netip.AddrPort {
	addr, _ := netip.ParseAddrPort(tcp.String()) // A TCP address always parses.
	return addr
}
