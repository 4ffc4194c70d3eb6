package fetch

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/netip"
	"sync/atomic"
	"time"

	"github.com/ardprobe/ardprobe/results/evidence"
)

const maxHeaderBytes = 256 << 10

// connection is one HTTP/1.1 connection. A handful of requests does not repay HTTP/2's set-up.
type connection struct {
	origin  origin
	address netip.Addr
	raw     net.Conn
	stream  watchedStream
	http    *http.ClientConn
	unwatch func() bool
	used    bool
	// timeLeft is what dialling has left of the first request's timeout.
	timeLeft time.Duration
}

// watchedStream remembers why a connection broke, which net/http does not always pass on.
type watchedStream struct {
	net.Conn
	raw   net.Conn
	broke atomic.Pointer[error]
}

func (w *watchedStream) Read(p []byte) (int, error)  { return w.note(w.Conn.Read(p)) }
func (w *watchedStream) Write(p []byte) (int, error) { return w.note(w.Conn.Write(p)) }

// Close spares the TLS farewell, which costs a packet and could block.
func (w *watchedStream) Close() error { return w.raw.Close() }

func (w *watchedStream) note(n int, err error) (int, error) {
	if err != nil {
		first := err
		w.broke.CompareAndSwap(nil, &first)
	}
	return n, err
}

// reason names a failed request. A stream that broke in TLS, by an alert or a damaged record, was
// reset as much as one that broke in TCP.
func (w *watchedStream) reason(err error) evidence.Reason {
	if broke := w.broke.Load(); broke != nil && !errors.Is(*broke, net.ErrClosed) {
		return reasonOf(*broke, evidence.Reset)
	}
	return reasonOf(err, evidence.BadResponse)
}

type streamKey struct{}

// httpOverStream speaks HTTP over the stream in its context, which is already checked and encrypted.
var httpOverStream = &http.Transport{
	DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
		return ctx.Value(streamKey{}).(net.Conn), nil
	},
	DisableCompression:     true,
	MaxResponseHeaderBytes: maxHeaderBytes,
	WriteBufferSize:        1024,
}

func newConnection(ctx context.Context, o origin, address netip.Addr, raw, stream net.Conn) (*connection, error) {
	c := &connection{origin: o, address: address, raw: raw, stream: watchedStream{Conn: stream, raw: raw}}
	var err error
	c.http, err = httpOverStream.NewClientConn(context.WithValue(context.Background(), streamKey{}, &c.stream), "http", o.String())
	if err != nil {
		_ = raw.Close()
		return nil, err
	}
	c.unwatch = context.AfterFunc(ctx, func() { _ = raw.Close() })
	return c, nil
}

func (c *connection) close() {
	c.unwatch()
	_ = c.http.Close()
}
