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

// connection speaks HTTP/1.1 if the server can. A handful of requests does not repay HTTP/2's set-up.
type connection struct {
	origin  origin
	address netip.Addr
	raw     net.Conn
	stream  watchedStream
	http    *http.ClientConn
	unwatch func() bool
	used    bool
	// handshake is nil without TLS.
	handshake *handshake
	// timeLeft is what dialling has left of the first request's timeout.
	timeLeft time.Duration
}

// watchedStream remembers why a connection broke, which net/http does not always pass on.
type watchedStream struct {
	net.Conn
	raw   net.Conn
	broke atomic.Pointer[error]
	// heard says that the server has sent something, and framed that it began with an HTTP/2 frame.
	heard, framed atomic.Bool
	http2         bool
}

func (w *watchedStream) Read(p []byte) (int, error) {
	n, err := w.Conn.Read(p)
	if n > 0 && !w.heard.Swap(true) {
		w.framed.Store(opensHTTP2(p[:n]))
	}
	return w.note(n, err)
}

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
	if w.http2 && w.framed.Load() {
		// The server reset the request's stream, or went away.
		return reasonOf(err, evidence.Reset)
	}
	return reasonOf(err, evidence.BadResponse)
}

type streamKey struct{}

var http1OverStream, http2OverStream = overStream(false), overStream(true)

// overStream speaks HTTP over the stream in its context, which is already checked and encrypted.
func overStream(http2 bool) *http.Transport {
	transport := &http.Transport{
		DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
			return ctx.Value(streamKey{}).(net.Conn), nil
		},
		DisableCompression:     true,
		MaxResponseHeaderBytes: maxHeaderBytes,
		WriteBufferSize:        1024,
	}
	if http2 {
		// HTTP/2 reads ahead of us, outside the memory that is counted.
		transport.HTTP2 = &http.HTTP2Config{MaxReceiveBufferPerStream: 256 << 10, MaxReadFrameSize: 16 << 10}
		transport.Protocols = new(http.Protocols)
		transport.Protocols.SetUnencryptedHTTP2(true)
	}
	return transport
}

func newConnection(ctx context.Context, o origin, address netip.Addr, raw, stream net.Conn, shown *handshake) (*connection, error) {
	c := &connection{origin: o, address: address, raw: raw, handshake: shown, stream: watchedStream{Conn: stream, raw: raw}}
	transport := http1OverStream
	if c.stream.http2 = shown.evidence().HTTP2Only; c.stream.http2 {
		transport = http2OverStream
	}
	var err error
	c.http, err = transport.NewClientConn(context.WithValue(context.Background(), streamKey{}, &c.stream), "http", o.String())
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
