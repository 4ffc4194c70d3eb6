package simweb

import (
	"context"
	"errors"
	"io"
	"net"
	"net/netip"
	"os"
	"runtime"
	"sync"
	"syscall"
)

// ErrForbidden is what Dial wraps for an address outside Network.
var ErrForbidden = errors.New("address is outside the simulated network")

// backends are the real loopback ports behind the virtual addresses.
type backends struct{ https, http, hang, reset, refused net.Addr }

func (w *Web) openBackends() error {
	var listeners [4]net.Listener
	for i := range listeners {
		var err error
		if listeners[i], err = w.listen(); err != nil {
			return err
		}
	}
	secure, plain, hanging, resetting := listeners[0], listeners[1], listeners[2], listeners[3]
	w.serveSites(plain, secure)
	w.acceptEach(hanging, hang)
	w.acceptEach(resetting, reset)

	// A port that was merely closed could go to another program. The near end of
	// an open connection stays ours, and nothing listens on it.
	held, err := (&net.Dialer{LocalAddr: anyLoopbackPort()}).DialContext(w.ctx, "tcp4", hanging.Addr().String())
	if err != nil {
		return err
	}
	w.atClose(held.Close)
	w.backends = backends{secure.Addr(), plain.Addr(), hanging.Addr(), resetting.Addr(), held.LocalAddr()}
	return nil
}

func (d backends) choose(to netip.AddrPort) net.Addr {
	switch kind, port := subnet(to.Addr()), to.Port(); {
	case kind == netRefused, kind == netPlain && port != 80, port != 80 && port != 443 && port != 8443:
		return d.refused
	case kind == netHang:
		return d.hang
	case kind == netReset:
		return d.reset
	case port == 80:
		return d.http
	}
	return d.https
}

// Dial connects to a site's virtual address, which the connection gives as its
// RemoteAddr. Ports other than 80, 443 and 8443 refuse. An address outside Network
// is counted as forbidden and never dialled.
func (w *Web) Dial(ctx context.Context, to netip.AddrPort) (net.Conn, error) {
	to = netip.AddrPortFrom(to.Addr().Unmap(), to.Port())
	remote := net.TCPAddrFromAddrPort(to)
	fail := func(err error) (net.Conn, error) {
		return nil, &net.OpError{Op: "dial", Net: "tcp", Addr: remote, Err: err}
	}
	if !Network.Contains(to.Addr()) {
		w.traffic.forbid()
		return fail(ErrForbidden)
	}
	link := w.uplink.current()
	if link.Err() != nil {
		return fail(os.NewSyscallError("connect", unreachable()))
	}
	backend := w.backends.choose(to)
	if backend == nil {
		return fail(errors.New("this web is served on real addresses; dial them directly"))
	}
	conn, err := new(net.Dialer).DialContext(ctx, "tcp4", backend.String())
	if op, ok := errors.AsType[*net.OpError](err); ok {
		err = op.Err // The real port is no business of the caller's.
	}
	if err != nil {
		return fail(err)
	}
	w.traffic.connected(to.Addr())
	return &siteConn{Conn: conn, remote: remote, link: link, release: closeWith(link, conn)}, nil
}

// SetNetworkDown takes the network down, or brings it back. While it is down the resolver is
// silent, and dials fail with "network is unreachable". So do the connections that
// were open, and they stay broken. The proxy answers 503 and resets its tunnels.
func (w *Web) SetNetworkDown(down bool) {
	c := &w.uplink
	c.mu.Lock()
	defer c.mu.Unlock()
	if down {
		c.cut()
	} else if c.link == nil || c.link.Err() != nil {
		c.link, c.cut = context.WithCancel(w.ctx)
	}
}

// uplink has a context that ends when the network goes down, and a new one when it comes back.
type uplink struct {
	mu   sync.Mutex
	link context.Context
	cut  context.CancelFunc
}

func (c *uplink) current() context.Context {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.link
}

// unreachable is the system's own error for a network that is down.
func unreachable() syscall.Errno {
	if runtime.GOOS == "windows" {
		return 10051 // WSAENETUNREACH
	}
	return syscall.ENETUNREACH
}

// siteConn is the client's end of a connection to a virtual address.
type siteConn struct {
	net.Conn
	remote  net.Addr
	link    context.Context
	release func() bool
}

func (c *siteConn) RemoteAddr() net.Addr        { return c.remote }
func (c *siteConn) Read(p []byte) (int, error)  { return c.transfer("read", c.Conn.Read, p) }
func (c *siteConn) Write(p []byte) (int, error) { return c.transfer("write", c.Conn.Write, p) }

func (c *siteConn) Close() error {
	c.release()
	return c.Conn.Close()
}

func (c *siteConn) transfer(op string, move func([]byte) (int, error), p []byte) (n int, err error) {
	if c.link.Err() == nil {
		n, err = move(p)
	}
	if c.link.Err() != nil {
		err = &net.OpError{Op: op, Net: "tcp", Addr: c.remote, Err: os.NewSyscallError(op, unreachable())}
	}
	return n, err
}

// closeWith closes conn when ctx ends, unless release is called first.
func closeWith(ctx context.Context, conn io.Closer) (release func() bool) {
	return context.AfterFunc(ctx, func() { _ = conn.Close() })
}
