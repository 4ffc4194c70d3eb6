package serve

import (
	"context"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"

	"github.com/ardprobe/ardprobe/ard/registry"
)

// guard sets the headers and the time limit of every answer.
func (s *server) guard(next http.Handler) http.Handler {
	policy := contentSecurityPolicy()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", policy)
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Referrer-Policy", "no-referrer")
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set("Cache-Control", "no-cache")
		if !s.allowsHost(r) {
			http.Error(w, "This server is on loopback, and answers only to localhost. Behind a proxy, start it with --url.", http.StatusMisdirectedRequest)
			return
		}
		ctx, cancel := context.WithTimeout(r.Context(), workTimeout)
		defer cancel()
		next.ServeHTTP(w, r.WithContext(ctx))
	})
}

// allowsHost stops DNS rebinding: a site that points its own name at loopback, so that its scripts can
// read our answers.
func (s *server) allowsHost(r *http.Request) bool {
	if local, ok := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr); ok && !local.IP.IsLoopback() {
		return true
	}
	host := strings.ToLower((&url.URL{Host: r.Host}).Hostname())
	// An IP address cannot be rebound.
	_, notAddress := netip.ParseAddr(host)
	return notAddress == nil || host == "localhost" || s.URL != nil && strings.EqualFold(host, s.URL.Hostname())
}

// base returns the server's URL, without a final slash.
func (s *server) base(r *http.Request) *url.URL {
	if s.URL != nil {
		return s.URL
	}
	return &url.URL{Scheme: "http", Host: r.Host}
}

// limitConcurrency refuses a request while n are under way.
func limitConcurrency(n int, next http.Handler) http.Handler {
	slots := make(chan struct{}, n)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		select {
		case slots <- struct{}{}:
			defer func() { <-slots }()
			next.ServeHTTP(w, r)
		default:
			writeError(w, tryLater("the server is busy"))
		}
	})
}

func tryLater(why string) *registry.Error {
	return &registry.Error{Code: registry.RateLimitExceeded, Message: why + "; try again in a moment"}
}
