package fetch

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"slices"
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

	coding coding
	wire   received
	// wireErr is what ended the body on the network, kept apart from a decoder's error.
	wireErr error
	// buffer is borrowed if decoding is set.
	buffer   []byte
	decoding bool
	waited   time.Duration
	fault    error
}

func (b *bodyReader) release() {
	b.wire.release()
	b.returnBuffer()
}

func (b *bodyReader) returnBuffer() {
	if cap(b.buffer) > largeBuffer {
		b.buffer = nil
	}
	if b.decoding {
		b.memory.buffers <- b.buffer
	}
	b.buffer, b.decoding = nil, false
}

// read returns the decoded body, as far as it came, and why it is not whole.
func (b *bodyReader) read(response *http.Response) ([]byte, evidence.Reason) {
	var readable bool
	if b.coding, readable = codingOf(response.Header); !readable {
		return nil, evidence.BadEncoding
	}
	b.wire.loan.Budget = &b.memory.receiving
	b.receive(response.Body, chunkSize)
	head, limit := b.wire.chunk(0), b.request.Limit
	if whole := errors.Is(b.wireErr, io.EOF); whole && (len(head) == 0 || b.coding == "" && len(head) <= limit) {
		return head, evidence.NoReason
	}
	if b.coding != "" && isPlainJSON(head) {
		return head[:min(len(head), limit)], evidence.BadEncoding
	}
	var body []byte
	var err error
	if b.request.SkipMarkup {
		// Only the rest of a page tells a challenge from a page into which the firewall put its script.
		body, err = b.decode(min(limit+1, maxChallengePage))
		if err == nil && evidence.IsMarkup(body) && longChallengeMarker(body) == nil {
			return body, evidence.NoReason
		}
	}
	if err == nil || b.wireErr == nil {
		b.returnBuffer()
		// One byte past the limit tells a body that fits from one that does not.
		b.receive(response.Body, limit+1)
		body, err = b.decode(limit + 1)
	}
	switch {
	case b.fault != nil:
		return nil, evidence.TimeLimit
	case len(body) > limit, errors.Is(err, errNotReceived):
		return body[:min(len(body), limit)], evidence.TooLarge
	case err == nil || errors.Is(err, io.EOF):
		return body, evidence.NoReason
	case isTimeout(b.wireErr):
		return body, evidence.Timeout
	case b.wireErr == nil || errors.Is(b.wireErr, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF):
		return body, evidence.BadEncoding
	}
	if b.waited > b.clock.timeout {
		b.fault = errWaitedTooLong
	}
	return body, evidence.CutBody
}

// receive reads from the network until it has that many bytes, or the body ends.
func (b *bodyReader) receive(body io.Reader, size int) {
	for w := &b.wire; w.size < size && b.wireErr == nil && b.fault == nil; {
		if w.size == len(w.chunks)*chunkSize && !w.addChunk() {
			b.offTheClock(func() error { return w.loan.AwaitPermit(b.ctx) })
			continue
		}
		var n int
		n, b.wireErr = body.Read(w.chunks[len(w.chunks)-1][w.size%chunkSize:])
		w.size += n
	}
}

// offTheClock waits for memory, which uses up none of the request's timeout.
func (b *bodyReader) offTheClock(wait func() error) {
	left, start := b.clock.left(), time.Now()
	b.clock.stop()
	b.fault = wait()
	b.waited += time.Since(start)
	b.clock.resume(left)
}

var errNotReceived = errors.New("the rest of the body was not received")

// decode returns up to that many bytes of what has been received, in a borrowed buffer.
func (b *bodyReader) decode(size int) ([]byte, error) {
	select {
	case b.buffer = <-b.memory.buffers:
	default:
		// Whoever has a buffer only computes, so this cannot last.
		fault := b.fault
		b.offTheClock(func() error { b.buffer = <-b.memory.buffers; return fault })
	}
	b.decoding = true
	parts := make([]io.Reader, 0, len(b.wire.chunks)+1)
	for i := range b.wire.chunks {
		parts = append(parts, bytes.NewReader(b.wire.chunk(i)))
	}
	source, release, err := b.coding.decoder(io.MultiReader(append(parts, failingReader{cmp.Or(b.wireErr, errNotReceived)})...))
	defer release()
	for b.buffer = b.buffer[:0]; err == nil && len(b.buffer) < size; {
		if len(b.buffer) == cap(b.buffer) {
			b.buffer = slices.Grow(b.buffer, min(size-len(b.buffer), max(smallBuffer, 3*len(b.buffer))))
		}
		b.buffer, err = fill(b.buffer, source, min(size, cap(b.buffer)))
	}
	return b.buffer, err
}

type failingReader struct{ err error }

func (r failingReader) Read([]byte) (int, error) { return 0, r.err }

// fill reads until the buffer has that length. Unlike io.ReadFull, it keeps a clean end apart from a cut.
func fill(buffer []byte, source io.Reader, length int) ([]byte, error) {
	for len(buffer) < length {
		n, err := source.Read(buffer[len(buffer):length])
		buffer = buffer[:len(buffer)+n]
		if err != nil {
			return buffer, err
		}
	}
	return buffer, nil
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
