package fetch

import (
	"bufio"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"sync/atomic"

	"golang.org/x/net/proxy"
)

// ErrProxy is wrapped by the fault of a proxy that cannot be reached, or does not let us in. No site
// has been asked then.
var ErrProxy = errors.New("the proxy cannot be used")

// errNoTunnel hides the proxy's reason, so that its refusal is never taken for the site's.
var errNoTunnel = errors.New("the proxy made no tunnel")

var errLogin = unusable(errors.New("it wants another user name or password"))

// unusable keeps only the cause's text, for the same reason.
func unusable(cause error) error { return fmt.Errorf("%w: %s", ErrProxy, cause.Error()) }

func throughProxy(u *url.URL, roots *x509.CertPool) (DialFunc, error) {
	var tunnel DialFunc
	switch u.Scheme {
	case "http", "https":
		tunnel = connectProxy{u, roots}.tunnel
	case "socks5", "socks5h":
		tunnel = socksProxy{u}.tunnel
	}
	if tunnel == nil || u.Hostname() == "" {
		return nil, errors.New("a proxy's URL must start with http://, https:// or socks5://, and name a host")
	}
	var letIn atomic.Bool
	return func(ctx context.Context, to netip.AddrPort) (net.Conn, error) {
		conn, err := tunnel(ctx, to)
		switch {
		case err == nil:
			letIn.Store(true)
		// Some proxies ask for another login where their rules forbid one destination.
		case errors.Is(err, errLogin) && letIn.Load(), !isTimeout(err) && !errors.Is(err, ErrProxy):
			return nil, errNoTunnel
		}
		return conn, err
	}, nil
}

// socksProxy tunnels with SOCKS 5.
type socksProxy struct{ url *url.URL }

func (p socksProxy) tunnel(ctx context.Context, to netip.AddrPort) (net.Conn, error) {
	link := new(socksLink)
	socks, err := proxy.FromURL(p.url, link)
	if err != nil {
		return nil, unusable(err)
	}
	conn, err := socks.(proxy.ContextDialer).DialContext(ctx, "tcp", to.String())
	if failed, ok := errors.AsType[*net.OpError](err); ok && !link.askedForSite {
		return nil, unusable(failed.Err)
	}
	return conn, err
}

// socksLink is one connection to a SOCKS proxy. It notes how far the exchange got, which the
// library's errors tell only in their text.
type socksLink struct {
	net.Conn
	askedForSite bool
}

func (l *socksLink) Dial(network, address string) (net.Conn, error) {
	return l.DialContext(context.Background(), network, address)
}

func (l *socksLink) DialContext(ctx context.Context, network, address string) (_ net.Conn, err error) {
	l.Conn, err = new(net.Dialer).DialContext(ctx, network, address)
	return l, err
}

func (l *socksLink) Write(p []byte) (int, error) {
	// In RFC 1928, a greeting of ours is shorter than any request, and a login has another version.
	const version, shortestRequest = 5, 10
	if !l.askedForSite && len(p) >= shortestRequest && p[0] == version {
		l.askedForSite = true
	}
	return l.Conn.Write(p)
}

// connectProxy tunnels with HTTP CONNECT.
type connectProxy struct {
	url   *url.URL
	roots *x509.CertPool
}

func (p connectProxy) tunnel(ctx context.Context, to netip.AddrPort) (net.Conn, error) {
	var dialer proxy.ContextDialer = new(net.Dialer)
	if p.url.Scheme == "https" {
		dialer = &tls.Dialer{Config: &tls.Config{RootCAs: p.roots}}
	}
	conn, err := dialer.DialContext(ctx, "tcp", originOf(p.url).String())
	if err != nil {
		return nil, unusable(err)
	}
	stop := context.AfterFunc(ctx, func() { _ = conn.Close() })
	err = p.connect(conn, to.String())
	if !stop() {
		err = ctx.Err()
	}
	if err != nil {
		_ = conn.Close()
		return nil, err
	}
	return conn, nil
}

func (p connectProxy) connect(conn net.Conn, target string) error {
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: target}, Host: target, Header: http.Header{}}
	if user := p.url.User; user != nil {
		password, _ := user.Password()
		request.Header.Set("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password)))
	}
	if err := request.Write(conn); err != nil {
		return err
	}
	// The site speaks only after we do, so the buffer cannot swallow any of its bytes.
	response, err := http.ReadResponse(bufio.NewReader(io.LimitReader(conn, maxHeaderBytes)), request) //nolint:bodyclose // The body is the tunnel.
	switch {
	case isTimeout(err), errors.Is(err, io.ErrUnexpectedEOF), isAny(err, resetErrors):
		// Some proxies just hang up when the site cannot be reached.
		return err
	case err != nil:
		return unusable(errors.New("it does not speak HTTP"))
	// Tinyproxy answers a wrong password with 401.
	case response.StatusCode == http.StatusProxyAuthRequired, response.StatusCode == http.StatusUnauthorized:
		return fmt.Errorf("%w (status %d)", errLogin, response.StatusCode)
	case response.StatusCode < http.StatusOK || response.StatusCode >= http.StatusMultipleChoices:
		return errNoTunnel
	default:
		return nil
	}
}
