package simweb

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
)

func (w *Web) serveSites(plain, secure net.Listener) {
	w.serveHTTP(w.serveSite, plain, tls.NewListener(secure, &tls.Config{GetConfigForClient: w.tlsConfig}))
}

func (w *Web) serveHTTP(handler http.HandlerFunc, listeners ...net.Listener) {
	server := &http.Server{
		Handler:     handler,
		BaseContext: func(net.Listener) context.Context { return w.ctx },
		ErrorLog:    log.New(io.Discard, "", 0), // Failed handshakes are intended.
	}
	for _, l := range listeners {
		w.running.Go(func() { _ = server.Serve(l) }) // It ends only at Close.
	}
	w.atClose(server.Close)
}

func (w *Web) tlsConfig(hello *tls.ClientHelloInfo) (*tls.Config, error) {
	pause(w.ctx, 2*w.rtt) // TCP's handshake and TLS's
	name := strings.ToLower(hello.ServerName)
	h := w.host(name)
	if h == nil {
		return nil, fmt.Errorf("no host %q", name)
	}
	leaf, err := w.ca.leaf(name, h)
	if err != nil {
		return nil, err
	}
	config := &tls.Config{Certificates: []tls.Certificate{leaf}, NextProtos: []string{"h2", "http/1.1"}}
	if h.Quirk != "" {
		config.NextProtos = []string{"http/1.1"}
	}
	h.Quirk.configure(config, hello)
	return config, nil
}

func (w *Web) serveSite(rw http.ResponseWriter, req *http.Request) {
	name, _, _ := strings.Cut(strings.ToLower(req.Host), ":")
	w.traffic.requested(name)
	pause(req.Context(), w.rtt)
	h := w.host(name)
	if h == nil {
		http.Error(rw, "no such host", http.StatusMisdirectedRequest)
		return
	}
	if h.Quirk.intercept(rw, req) {
		return
	}
	if h.Quirk == QuirkClose {
		rw.Header().Set("Connection", "close")
	}
	replies := h.HTTP
	if req.TLS == nil && h.Port80 != nil {
		replies = h.Port80
	} else if req.TLS == nil && h.Cert != "" {
		replies = map[string]*Reply{"*": {Redirect: "https://" + name + "{path}", used: new(atomic.Bool)}}
	}
	switch r := cmp.Or(replies[req.URL.RequestURI()], replies[req.URL.Path], replies["*"]); {
	case r != nil:
		if r = r.take(req.Method); r.Fault == FaultIssuer {
			r = &Reply{Type: "application/pkix-cert", Body: string(w.ca.issuers[0].cert.Raw)}
		}
		r.send(rw, req)
	case h.Handler != nil:
		h.Handler.ServeHTTP(rw, req)
	case req.URL.Path == "/":
		(&Reply{Body: plainHome}).send(rw, req)
	default:
		(&Reply{Status: http.StatusNotFound, Body: "<html><body>Not found</body></html>"}).send(rw, req)
	}
	if h.Quirk == QuirkDropIdle {
		dropConnection(rw)
	}
}

const plainHome = "<!doctype html><html><head><title>Home</title></head><body>Welcome</body></html>"

func dropConnection(rw http.ResponseWriter) {
	control := http.NewResponseController(rw)
	if control.Flush() != nil {
		return
	}
	if conn, _, err := control.Hijack(); err == nil {
		_ = conn.Close()
	}
}
