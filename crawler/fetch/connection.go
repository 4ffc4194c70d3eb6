package fetch

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"net"
	"net/http"
	"net/netip"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ardprobe/ardprobe/results/evidence"
)

const maxHeaderBytes = 256 << 10

var (
	errHeaderTooLarge = errors.New("the header is too large")
	errIdleTimeout    = errors.New("the server gave the connection up while it was idle")
)

// connection speaks HTTP/1.1 if the server can. A handful of requests does not repay HTTP/2's set-up.
type connection struct {
	origin  origin
	address netip.Addr
	raw     net.Conn
	stream  watchedStream
	// One of these two is set.
	http1   *bufio.Reader
	http2   *http.ClientConn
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
	// headerRoom is how much more may be read while an HTTP/1.1 header is, and otherwise 0.
	headerRoom int
}

func (w *watchedStream) Read(p []byte) (int, error) {
	n, err := w.Conn.Read(p)
	if w.headerRoom > 0 {
		if w.headerRoom = max(1, w.headerRoom-n); w.headerRoom == 1 {
			return 0, errHeaderTooLarge
		}
	}
	if n > 0 && !w.heard.Swap(true) {
		w.framed.Store(opensHTTP2(p[:n]))
	}
	return w.note(n, err)
}

func (w *watchedStream) Write(p []byte) (int, error) { return w.note(w.Conn.Write(p)) }

// Close sends no TLS close_notify, which costs a packet and could block.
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

// http2OverStream speaks HTTP/2 over the stream in its context, which is already checked and encrypted.
var http2OverStream = func() *http.Transport {
	transport := &http.Transport{
		DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
			return ctx.Value(streamKey{}).(net.Conn), nil
		},
		DisableCompression:     true,
		MaxResponseHeaderBytes: maxHeaderBytes,
		// HTTP/2 reads ahead of us, outside the memory that is counted.
		HTTP2:     &http.HTTP2Config{MaxReceiveBufferPerStream: 256 << 10, MaxReadFrameSize: 16 << 10},
		Protocols: new(http.Protocols),
	}
	transport.Protocols.SetUnencryptedHTTP2(true)
	return transport
}()

func newConnection(ctx context.Context, o origin, address netip.Addr, raw, stream net.Conn, shown *handshake) (*connection, error) {
	c := &connection{origin: o, address: address, raw: raw, handshake: shown, stream: watchedStream{Conn: stream, raw: raw}}
	c.stream.http2 = shown.evidence().HTTP2Only
	if c.stream.http2 {
		var err error
		if c.http2, err = http2OverStream.NewClientConn(context.WithValue(context.Background(), streamKey{}, &c.stream), "http", o.String()); err != nil {
			_ = raw.Close()
			return nil, err
		}
	} else {
		c.http1 = bufio.NewReader(&c.stream)
	}
	c.unwatch = context.AfterFunc(ctx, func() { _ = raw.Close() })
	return c, nil
}

var requestWriters = sync.Pool{New: func() any { return bufio.NewWriter(nil) }}

// roundTrip speaks HTTP/1.1 on the caller's goroutine. A Transport would start two more for each
// connection, whose stacks and hand-overs cost more than the requests do.
func (c *connection) roundTrip(request *http.Request, reused bool) (*http.Response, error) {
	if c.http2 != nil {
		return c.http2.RoundTrip(request)
	}
	writer := requestWriters.Get().(*bufio.Writer)
	writer.Reset(&c.stream)
	err := cmp.Or(request.Write(writer), writer.Flush())
	writer.Reset(nil)
	requestWriters.Put(writer)

	c.stream.headerRoom = maxHeaderBytes
	defer func() { c.stream.headerRoom = 0 }()
	for err == nil {
		var response *http.Response
		switch response, err = http.ReadResponse(c.http1, request); { //nolint:bodyclose // The caller does.
		case err != nil:
		case response.StatusCode == http.StatusRequestTimeout && reused:
			err = errIdleTimeout
		// Interim answers, such as early hints, come before the real one.
		case response.StatusCode >= http.StatusOK || response.StatusCode <= http.StatusSwitchingProtocols && response.StatusCode != http.StatusContinue:
			return response, nil
		}
	}
	return nil, err
}

// reusable reports whether the server has neither closed the connection nor sent more than it was asked for.
func (c *connection) reusable() bool {
	if c.http2 != nil {
		return c.http2.Err() == nil
	}
	return c.http1.Buffered() == 0
}

func (c *connection) close() {
	c.unwatch()
	if c.http2 != nil {
		_ = c.http2.Close()
	}
	_ = c.raw.Close()
}

// clock holds a connection to one request's timeout, and stands still while we wait for memory.
type clock struct {
	conn     *connection
	timeout  time.Duration
	deadline time.Time
}

func startClock(conn *connection, timeout time.Duration) *clock {
	c := &clock{conn: conn, timeout: timeout}
	if !conn.used {
		timeout, conn.used = conn.timeLeft, true
	}
	c.resume(timeout)
	return c
}

func (c *clock) resume(left time.Duration) {
	c.deadline = time.Now().Add(left)
	_ = c.conn.raw.SetDeadline(c.deadline)
}

func (c *clock) left() time.Duration { return time.Until(c.deadline) }

// stop returns the time used.
func (c *clock) stop() time.Duration {
	_ = c.conn.raw.SetDeadline(time.Time{})
	return c.timeout - max(0, c.left())
}
