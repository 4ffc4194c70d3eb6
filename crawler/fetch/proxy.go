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

	"golang.org/x/net/proxy"
)

// errProxy hides why the proxy could not be used, so that its refusal is never taken for the site's.
var errProxy = errors.New("the proxy made no tunnel")

func throughProxy(u *url.URL, roots *x509.CertPool) (DialFunc, error) {
	var dialer proxy.ContextDialer
	switch u.Scheme {
	case "http", "https":
		dialer = connectProxy{u, roots}
	case "socks5", "socks5h":
		socks, _ := proxy.FromURL(u, proxy.Direct)
		dialer, _ = socks.(proxy.ContextDialer)
	}
	if dialer == nil || u.Hostname() == "" {
		return nil, errors.New("a proxy's URL must start with http://, https:// or socks5://, and name a host")
	}
	return func(ctx context.Context, to netip.AddrPort) (net.Conn, error) {
		conn, err := dialer.DialContext(ctx, "tcp", to.String())
		if err != nil && !isTimeout(err) && !isAny(err, exhaustionErrors) {
			return nil, errProxy
		}
		return conn, err
	}, nil
}

// connectProxy tunnels with HTTP CONNECT.
type connectProxy struct {
	url   *url.URL
	roots *x509.CertPool
}

func (p connectProxy) DialContext(ctx context.Context, network, target string) (net.Conn, error) {
	var dialer proxy.ContextDialer = new(net.Dialer)
	if p.url.Scheme == "https" {
		dialer = &tls.Dialer{Config: &tls.Config{RootCAs: p.roots}}
	}
	conn, err := dialer.DialContext(ctx, network, originOf(p.url).String())
	if err != nil {
		return nil, err
	}
	stop := context.AfterFunc(ctx, func() { _ = conn.Close() })
	if err = p.connect(conn, target); !stop() {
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
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("status %d", response.StatusCode)
	}
	return err
}
