package fetch

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/ardprobe/ardprobe/results/evidence"
)

const (
	// An unwanted body is read, to keep its connection, only while that is cheaper than a new one.
	maxDrain      = 256 << 10
	drainPatience = time.Second
)

var errWaitedTooLong = errors.New("the site hung up while we waited for memory")

// bodyReader reads one body into borrowed memory.
type bodyReader struct {
	ctx     context.Context
	memory  *memory
	clock   *clock
	request *Request

	coding        coding
	wire, decoded loan
	waited        time.Duration
	fault         error
}

func (b *bodyReader) release() {
	b.wire.repay()
	b.decoded.repay()
}

// read returns the decoded body, as far as it came, and why it is not whole.
func (b *bodyReader) read(response *http.Response) ([]byte, evidence.Reason) {
	var readable bool
	if b.coding, readable = codingOf(response.Header); !readable {
		return nil, evidence.BadEncoding
	}
	wire := &wireReader{body: response.Body}
	b.wire, _ = b.memory.small.borrow(b.ctx)
	head, _ := fill((*b.wire.buffer)[:0], wire, len(*b.wire.buffer))
	if whole := errors.Is(wire.err, io.EOF); whole && (len(head) == 0 || b.coding == "" && len(head) <= b.request.Limit) {
		return head, evidence.NoReason
	}
	if b.coding != "" && isPlainJSON(head) {
		return head[:min(len(head), b.request.Limit)], evidence.BadEncoding
	}

	body, err := b.decode(io.MultiReader(bytes.NewReader(head), wire))
	switch {
	case b.fault != nil:
		return nil, evidence.TimeLimit
	case len(body) > b.request.Limit:
		return body[:b.request.Limit], evidence.TooLarge
	case err == nil || errors.Is(err, io.EOF):
		return body, evidence.NoReason
	case isTimeout(wire.err):
		return body, evidence.Timeout
	case wire.err == nil || errors.Is(wire.err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF):
		return body, evidence.BadEncoding
	}
	if b.waited > b.clock.timeout {
		b.fault = errWaitedTooLong
	}
	return body, evidence.CutBody
}

// decode reads one byte past the limit, to tell a body that fits from one that does not.
func (b *bodyReader) decode(source io.Reader) ([]byte, error) {
	if b.coding.hasLargeWindow() {
		window := b.borrow(b.memory.windows)
		defer window.repay()
	}
	body := b.grow(nil, b.memory.counted[0])
	if b.fault != nil {
		return nil, b.fault
	}
	source, release, err := b.coding.decoder(source)
	defer release()
	if err != nil {
		return nil, err
	}
	end := b.request.Limit + 1
	body, err = fill(body, source, min(end, maxChallengePage))
	if err == nil && b.request.SkipMarkup && evidence.IsMarkup(body) {
		if longChallengeMarker(body) != nil {
			// Only the rest tells a challenge from a page into which the firewall put its script.
			return fill(body, source, min(end, cap(body)))
		}
		return body, nil
	}
	if err == nil {
		body, err = fill(body, source, min(end, cap(body)))
	}
	for _, larger := range b.memory.counted[1:] {
		if err != nil || len(body) == end {
			break
		}
		if body = b.grow(body, larger); b.fault != nil {
			return nil, b.fault
		}
		body, err = fill(body, source, min(end, cap(body)))
	}
	return body, err
}

// borrow waits for memory, which uses up none of the request's timeout.
func (b *bodyReader) borrow(from *buffers) loan {
	if b.fault != nil {
		return loan{}
	}
	// HTTP/2 goes on reading while we wait, and would run into the deadline.
	left, start, readsAhead := b.clock.left(), time.Now(), b.clock.conn.stream.http2
	if readsAhead {
		b.clock.stop()
	}
	var borrowed loan
	borrowed, b.fault = from.borrow(b.ctx)
	if waited := time.Since(start); waited > time.Millisecond || readsAhead {
		b.waited += waited
		b.clock.resume(left)
	}
	return borrowed
}

// grow moves the body to a larger buffer.
func (b *bodyReader) grow(body []byte, to *buffers) []byte {
	larger := b.borrow(to)
	if b.fault != nil {
		return nil
	}
	body = append((*larger.buffer)[:0], body...)
	b.decoded.repay()
	b.decoded = larger
	return body
}

// fill reads until the buffer has that length. Unlike io.ReadFull, it keeps a clean end apart from a cut.
func fill(buffer []byte, source io.Reader, length int) ([]byte, error) {
	for len(buffer) < length {
		n, err := source.Read(buffer[len(buffer):length])
		if buffer = buffer[:len(buffer)+n]; err != nil {
			return buffer, err
		}
	}
	return buffer, nil
}

// wireReader repeats the network's first error, so that it can be told from a decoder's.
type wireReader struct {
	body io.Reader
	err  error
}

func (w *wireReader) Read(p []byte) (n int, err error) {
	if w.err == nil {
		n, w.err = w.body.Read(p)
	}
	return n, w.err
}

// drain reads what is left of a body, and reports whether it came to its end.
func drain(response *http.Response, clock *clock) bool {
	if response.Body == http.NoBody {
		return true
	}
	if response.ContentLength > maxDrain && response.StatusCode != http.StatusOK {
		return false
	}
	if clock.left() > drainPatience {
		_ = clock.conn.raw.SetDeadline(time.Now().Add(drainPatience))
	}
	_, err := io.CopyN(io.Discard, response.Body, maxDrain)
	return errors.Is(err, io.EOF)
}
