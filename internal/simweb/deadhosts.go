package simweb

import (
	"io"
	"net"
	"time"
)

// acceptEach handles every connection to l until Close.
func (w *Web) acceptEach(l net.Listener, serve func(net.Conn)) {
	w.running.Go(func() {
		for w.ctx.Err() == nil {
			// An error before Close, such as a full file table, is transient.
			if conn, err := l.Accept(); err == nil {
				w.handle(conn, serve)
			} else {
				pause(w.ctx, acceptRetry)
			}
		}
	})
}

// handle runs serve on conn in the background, and closes conn after it or at Close.
func (w *Web) handle(conn net.Conn, serve func(net.Conn)) {
	w.running.Go(func() {
		defer closeWith(w.ctx, conn)()
		serve(conn)
		_ = conn.Close()
	})
}

const acceptRetry = 10 * time.Millisecond

func hang(conn net.Conn) { _, _ = io.Copy(io.Discard, conn) }

// reset waits for the client to speak, since systems disagree on how to report a
// reset that overtakes the dial.
func reset(conn net.Conn) {
	_, _ = conn.Read(make([]byte, 1))
	resetOnClose(conn)
}

func resetOnClose(conn net.Conn) {
	if tcp, ok := conn.(*net.TCPConn); ok {
		_ = tcp.SetLinger(0) // It fails only if the connection is already gone.
	}
}
