// Package serve is the web server: it shows a store to people, and offers it as an ARD registry.
// Agents can also ask it by MCP. It only reads the store, and makes no request of its own.
package serve

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"
	"golang.org/x/net/netutil"

	"github.com/ardprobe/ardprobe/ard/registry"
	"github.com/ardprobe/ardprobe/results/evidence"
	"github.com/ardprobe/ardprobe/results/store"
)

const (
	// workTimeout bounds the work for one request. The other timeouts are those of http.Server.
	workTimeout   = 10 * time.Second
	headerTimeout = 5 * time.Second
	readTimeout   = 20 * time.Second
	writeTimeout  = 2 * time.Minute
	idleTimeout   = 30 * time.Second

	maxHeader      = 16 << 10
	maxConnections = 1024
	// maxRequests is the most requests handled at once, and maxValidations the most of them that validate a document.
	maxRequests    = 64
	maxValidations = 4
)

// Options say how a store is served.
type Options struct {
	// URL, if set, is the address at which others reach the server, such as a proxy's.
	URL *url.URL
	// Submissions, if set, takes the domains that visitors submit.
	Submissions *Submissions
	Log         zerolog.Logger
}

// server holds what is known of the store. Only watch changes it.
type server struct {
	Options
	// lifetime ends when the server stops. It cancels the background jobs, and work waits for them.
	lifetime context.Context
	stop     context.CancelFunc
	work     sync.WaitGroup

	store *store.Store
	// reading serialises visitors' reads of the store. If they overlapped, the file's shared lock
	// might never be free, and a run could not write.
	reading sync.Mutex
	state   atomic.Pointer[state]
	catalog atomic.Pointer[catalog]
	// indexed is closed once the first catalog has been built, or has failed.
	indexed chan struct{}
	// indexFailed says that the last try to build a catalog failed.
	indexFailed atomic.Bool
	reports     cache[*reportFiles]
	lists       cache[nameHashes]
}

// start begins to follow the store. The caller closes the server.
func start(ctx context.Context, s *store.Store, options Options) *server {
	srv := &server{Options: options, store: s, indexed: make(chan struct{})}
	srv.lifetime, srv.stop = context.WithCancel(ctx)
	srv.readRuns()
	srv.work.Go(srv.watch)
	srv.work.Go(srv.reindex)
	return srv
}

// Serve answers on the listener until the context ends, and closes it.
func Serve(ctx context.Context, listener net.Listener, s *store.Store, options Options) error {
	srv := start(ctx, s, options)
	defer srv.close()
	ctx = srv.lifetime

	web := &http.Server{
		Handler: srv.handler(), BaseContext: func(net.Listener) context.Context { return ctx }, MaxHeaderBytes: maxHeader,
		ReadHeaderTimeout: headerTimeout, ReadTimeout: readTimeout, WriteTimeout: writeTimeout, IdleTimeout: idleTimeout,
	}
	srv.work.Go(func() {
		<-ctx.Done()
		grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		defer cancel()
		_ = web.Shutdown(grace)
		_ = web.Close()
	})
	if err := web.Serve(netutil.LimitListener(listener, maxConnections)); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

func (s *server) close() {
	s.stop()
	s.work.Wait()
	if c := s.catalog.Load(); c != nil {
		_ = c.Close()
	}
}

func (s *server) handler() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /{$}", s.page(s.home))
	mux.Handle("GET /entries", s.page(s.entries))
	mux.Handle("GET /entries/{identifier...}", s.page(s.entry))
	mux.Handle("GET /domains", s.page(s.lookup))
	mux.Handle("GET /domains/{name}", s.page(s.domain))
	mux.Handle("GET /validate", s.page(s.validateForm))
	mux.Handle("POST /validate", limitConcurrency(maxValidations, s.page(s.validate)))
	mux.Handle("GET /report", s.page(s.reportPage))
	mux.Handle("GET /report.json", s.page(s.reportJSON))
	mux.Handle("POST "+registry.SearchPath, endpoint(s, s.searchEndpoint))
	mux.Handle("POST "+registry.ExplorePath, endpoint(s, s.explore))
	mux.Handle("GET "+registry.AgentsPath, endpoint(s, s.agents))
	mux.Handle("GET "+registry.AgentsPath+"/{identifier...}", endpoint(s, s.agent))
	mux.Handle(mcpPath, s.sameOrigin(s.mcpHandler()))
	mux.HandleFunc("GET /health", s.health)
	if s.Submissions != nil {
		mux.Handle("GET "+submitPath, s.page(s.submitForm))
		mux.Handle("POST "+submitPath, s.sameOrigin(http.HandlerFunc(s.submit)))
	}
	mux.HandleFunc("GET "+evidence.ARDPath, s.manifest)
	mux.HandleFunc("GET "+evidence.AICatalogPath, s.manifest)
	mux.HandleFunc("/", s.notFound)
	return s.guard(limitConcurrency(maxRequests, mux))
}

// guard sets the headers and the time limit of every answer.
func (s *server) guard(next http.Handler) http.Handler {
	policy := contentSecurityPolicy()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", policy)
		header.Set("X-Content-Type-Options", "nosniff")
		// Under no-referrer, a browser would hide the origin of our own forms from sameOrigin.
		header.Set("Referrer-Policy", "same-origin")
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

// sameOrigin refuses a POST that another site's page has a browser send.
func (s *server) sameOrigin(next http.Handler) http.Handler {
	protection := http.NewCrossOriginProtection()
	if s.URL != nil {
		_ = protection.AddTrustedOrigin(s.URL.String()) // A URL that is no origin is not trusted.
	}
	protection.SetDenyHandler(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		writeJSON(w, http.StatusForbidden, invalid("another site's page may not send this request"))
	}))
	return protection.Handler(next)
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
