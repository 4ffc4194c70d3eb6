// Package serve is the web server: it shows a store to people, and offers it as an ARD registry.
// It only reads the store, and makes no request of its own.
package serve

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/url"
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
	// workPatience bounds the work for one request, and the others the time that a client may take.
	workPatience   = 10 * time.Second
	headerPatience = 5 * time.Second
	readPatience   = 20 * time.Second
	writePatience  = 2 * time.Minute
	idlePatience   = 30 * time.Second

	maxHeader      = 16 << 10
	maxConnections = 1024
	// maxRequests are answered at once, and maxValidations of them may hold a pasted document.
	maxRequests    = 64
	maxValidations = 4
)

// Options say how a store is served.
type Options struct {
	// URL, if set, is the address at which others reach the server, such as a proxy's.
	URL *url.URL
	Log zerolog.Logger
}

// server holds what is known of the store. Only watch changes it.
type server struct {
	Options
	// life ends work that outlasts the request that asked for it, and work waits for that.
	life context.Context
	work sync.WaitGroup

	store *store.Store
	// reading makes visitors take turns at the file. Reads that overlap would never let a run write.
	reading sync.Mutex
	state   atomic.Pointer[state]
	catalog atomic.Pointer[catalog]
	// indexed is closed once the first catalog has been built, or has failed.
	indexed chan struct{}
	reports cache[*reportFiles]
	lists   cache[nameHashes]
}

// Serve answers on the listener until the context ends, and closes it.
func Serve(ctx context.Context, listener net.Listener, s *store.Store, options Options) error {
	ctx, stop := context.WithCancel(ctx)
	srv := &server{Options: options, life: ctx, store: s, indexed: make(chan struct{})}
	srv.look()
	defer srv.close()
	defer stop()
	srv.work.Go(srv.watch)
	srv.work.Go(srv.reindex)

	web := &http.Server{
		Handler: srv.handler(), BaseContext: func(net.Listener) context.Context { return ctx }, MaxHeaderBytes: maxHeader,
		ReadHeaderTimeout: headerPatience, ReadTimeout: readPatience, WriteTimeout: writePatience, IdleTimeout: idlePatience,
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
	s.work.Wait()
	if c := s.catalog.Load(); c != nil {
		_ = c.Close()
	}
}

func (s *server) handler() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /{$}", s.page(s.home))
	mux.Handle("GET /runs", s.page(s.runs))
	mux.Handle("GET /entries", s.page(s.entries))
	mux.Handle("GET /domains", s.page(s.domainForm))
	mux.Handle("GET /domains/{name}", s.page(s.domain))
	mux.Handle("GET /validate", s.page(s.validateForm))
	mux.Handle("POST /validate", atMost(maxValidations, s.page(s.validate)))
	mux.Handle("GET /report", s.page(s.reportPage))
	mux.Handle("GET /report.json", s.page(s.reportJSON))
	mux.Handle("POST "+registry.SearchPath, endpoint(s, s.search))
	mux.Handle("POST "+registry.ExplorePath, endpoint(s, s.explore))
	mux.Handle("GET "+registry.AgentsPath, endpoint(s, s.agents))
	mux.HandleFunc("GET "+evidence.ARDPath, s.manifest)
	mux.HandleFunc("GET "+evidence.AICatalogPath, s.manifest)
	mux.HandleFunc("/", s.notFound)
	return s.guard(atMost(maxRequests, mux))
}
