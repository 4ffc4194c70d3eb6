package simweb

import (
	"cmp"
	"compress/flate"
	"compress/gzip"
	"compress/zlib"
	"context"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/zstd"
)

const (
	dripInterval = 200 * time.Millisecond

	// A slow site sends a body of over slowAbove bytes in slowPieces, spread over slowDuration.
	slowAbove    = 8 << 10
	slowPieces   = 6
	slowDuration = 3 * time.Second
)

var flood = strings.Repeat(" ", 64<<10)

// take returns the reply that is due for a request, and marks it as used.
func (r *Reply) take(method string) *Reply {
	if other := r.Methods[method]; other != nil {
		return other.take(method)
	}
	if r.used != nil && r.used.Swap(true) && r.Then != nil {
		return r.Then.take(method)
	}
	return r
}

// send ignores write errors: a client is free to leave.
func (r *Reply) send(rw http.ResponseWriter, req *http.Request) {
	header, status, body := rw.Header(), cmp.Or(r.Status, http.StatusOK), r.Body
	header.Set("Content-Type", cmp.Or(r.Type, guessType(body)))
	for name, value := range r.Headers {
		header.Set(name, value)
	}
	if r.Redirect != "" {
		header.Set("Location", strings.ReplaceAll(r.Redirect, "{path}", req.URL.Path))
		status = cmp.Or(r.Status, http.StatusFound)
	}
	ctx, control := req.Context(), http.NewResponseController(rw)
	switch r.Fault {
	case FaultStall:
		<-ctx.Done()
		abort(control)
	case FaultReset:
		abort(control)
	case FaultEndless:
		rw.WriteHeader(status)
		sendForever(ctx, control, rw, body, flood, 0)
	case FaultDrip:
		rw.WriteHeader(status)
		sendForever(ctx, control, rw, body, " ", dripInterval)
	case FaultBomb:
		header.Set("Content-Encoding", "gzip")
		rw.WriteHeader(status)
		start, more := bomb(body)
		sendForever(ctx, control, rw, start, more, 0)
	case FaultCut:
		header.Set("Content-Length", strconv.Itoa(len(body)))
		rw.WriteHeader(status)
		_, _ = io.WriteString(rw, body[:len(body)/2])
		_ = control.Flush()
		abort(control)
	default:
		if compressors[r.Fault] != nil {
			body = compressed(body, r.Fault)
			header.Set("Content-Encoding", strings.TrimPrefix(string(r.Fault), "raw-"))
		} else if r.gzipped != "" && strings.Contains(req.Header.Get("Accept-Encoding"), "gzip") {
			body = r.gzipped
			header.Set("Content-Encoding", "gzip")
		}
		header.Set("Content-Length", strconv.Itoa(len(body)))
		rw.WriteHeader(status)
		if r.slow && len(body) > slowAbove {
			sendSlowly(ctx, control, rw, body)
		} else {
			_, _ = io.WriteString(rw, body)
		}
	}
}

func sendSlowly(ctx context.Context, control *http.ResponseController, out io.Writer, body string) {
	for i := range slowPieces {
		_ = control.Flush()
		pause(ctx, slowDuration/slowPieces)
		_, _ = io.WriteString(out, body[len(body)*i/slowPieces:len(body)*(i+1)/slowPieces])
	}
}

// abort resets an HTTP/2 stream or closes an HTTP/1 connection, by a deadline in the past.
func abort(control *http.ResponseController) { _ = control.SetWriteDeadline(time.Unix(1, 0)) }

func sendForever(ctx context.Context, control *http.ResponseController, out io.Writer, start, more string, interval time.Duration) {
	_, err := io.WriteString(out, start)
	for err == nil && control.Flush() == nil && ctx.Err() == nil {
		pause(ctx, interval)
		_, err = io.WriteString(out, more)
	}
	abort(control)
}

// bomb returns the start of a gzip stream, and blocks of spaces that may follow it any number of times.
// Compressing without end would take the processor from the client.
func bomb(body string) (start, more string) {
	var out strings.Builder // Writing to it cannot fail.
	z := gzip.NewWriter(&out)
	_, _ = io.WriteString(z, body+flood)
	_ = z.Flush()
	start = out.String()
	_, _ = io.WriteString(z, flood)
	_ = z.Flush()
	block := out.String()[len(start):]
	return start, strings.Repeat(block, len(flood)/len(block))
}

func guessType(body string) string {
	switch body = strings.TrimLeft(body, "\ufeff \n"); {
	case strings.HasPrefix(body, "<"):
		return "text/html; charset=utf-8"
	case strings.HasPrefix(body, "{"), strings.HasPrefix(body, "["):
		return "application/json"
	}
	return "text/plain"
}

var compressors = map[Fault]func(io.Writer) io.WriteCloser{
	FaultGzip:    func(w io.Writer) io.WriteCloser { return gzip.NewWriter(w) },
	FaultBrotli:  func(w io.Writer) io.WriteCloser { return brotli.NewWriterLevel(w, brotli.BestSpeed) },
	FaultDeflate: func(w io.Writer) io.WriteCloser { return zlib.NewWriter(w) },
	// These two fail only for a bad option.
	FaultZstd:       func(w io.Writer) io.WriteCloser { z, _ := zstd.NewWriter(w); return z },
	FaultRawDeflate: func(w io.Writer) io.WriteCloser { z, _ := flate.NewWriter(w, flate.BestSpeed); return z },
}

func gzipped(s string) string { return compressed(s, FaultGzip) }

func compressed(s string, how Fault) string {
	var out strings.Builder // Writing to it cannot fail.
	z := compressors[how](&out)
	_, _ = io.WriteString(z, s)
	_ = z.Close()
	return out.String()
}
