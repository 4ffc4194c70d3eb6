package simweb

import (
	"errors"
	"io"
	"net"
	"net/http"
	"net/netip"
)

// ProxyURL names an HTTP proxy that does what Dial does, for other processes. It
// takes only "CONNECT ip:port", and answers 502 when that is refused or forbidden.
func (w *Web) ProxyURL() string { return w.proxyURL }

func (w *Web) serveProxy() error {
	l, err := w.listen()
	if err != nil {
		return err
	}
	w.proxyURL = "http://" + l.Addr().String()
	w.serveHTTP(w.connect, l)
	return nil
}

func (w *Web) connect(rw http.ResponseWriter, req *http.Request) {
	to, err := netip.ParseAddrPort(req.Host)
	if req.Method != http.MethodConnect || err != nil {
		http.Error(rw, "this proxy takes only CONNECT ip:port", http.StatusBadRequest)
		return
	}
	site, err := w.Dial(req.Context(), to)
	if err != nil {
		status := http.StatusBadGateway
		if errors.Is(err, unreachable()) {
			status = http.StatusServiceUnavailable
		}
		http.Error(rw, err.Error(), status)
		return
	}
	defer func() { _ = site.Close() }()
	client, buffered, err := http.NewResponseController(rw).Hijack()
	if err != nil {
		return
	}
	defer closeWith(w.ctx, client)()
	tunnel(client, buffered, site)
}

// tunnel relays until either side ends, and passes a site's failure on as a reset.
func tunnel(client net.Conn, fromClient io.Reader, site net.Conn) {
	defer func() { _ = client.Close() }()
	if _, err := io.WriteString(client, "HTTP/1.1 200 Connection established\r\n\r\n"); err != nil {
		return
	}
	go func() {
		_, _ = io.Copy(site, fromClient)
		_ = site.Close()
	}()
	if _, err := io.Copy(client, site); err != nil {
		resetOnClose(client)
	}
}
