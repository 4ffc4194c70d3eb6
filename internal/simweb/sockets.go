package simweb

import (
	"io"
	"net"
	"net/netip"
	"time"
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

// acceptEach handles every connection to l until Close.
func (w *Web) acceptEach(l net.Listener, serve func(net.Conn)) {
	w.running.Go(func() {
		for w.ctx.Err() == nil {
			// An error before Close, such as a full file table, is transient.
			if conn, err := l.Accept(); err == nil {
				w.handle(conn, serve)
			} else {
				pause(w.ctx, acceptRetry)
			}
		}
	})
}

// handle runs serve on conn in the background, and closes conn after it or at Close.
func (w *Web) handle(conn net.Conn, serve func(net.Conn)) {
	w.running.Go(func() {
		defer closeWith(w.ctx, conn)()
		serve(conn)
		_ = conn.Close()
	})
}

const acceptRetry = 10 * time.Millisecond

func hang(conn net.Conn) { _, _ = io.Copy(io.Discard, conn) }

// reset waits for the client to speak, since systems disagree on how to report a
// reset that overtakes the dial.
func reset(conn net.Conn) {
	_, _ = conn.Read(make([]byte, 1))
	resetOnClose(conn)
}

func resetOnClose(conn net.Conn) {
	if tcp, ok := conn.(*net.TCPConn); ok {
		_ = tcp.SetLinger(0) // It fails only if the connection is already gone.
	}
}
