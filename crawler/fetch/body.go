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
	zipped, readable := encodingOf(response.Header)
	if !readable {
		return nil, evidence.BadEncoding
	}
	wire := &wireReader{body: response.Body}
	b.wire, _ = b.memory.small.borrow(b.ctx)
	head, _ := fill((*b.wire.buffer)[:0], wire, len(*b.wire.buffer))
	if whole := errors.Is(wire.err, io.EOF); whole && (len(head) == 0 || !zipped && len(head) <= b.request.Limit) {
		return head, evidence.NoReason
	}

	body, err := b.decode(io.MultiReader(bytes.NewReader(head), wire), zipped)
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
func (b *bodyReader) decode(source io.Reader, zipped bool) ([]byte, error) {
	body := b.grow(nil, b.memory.counted[0])
	if b.fault != nil {
		return nil, b.fault
	}
	if zipped {
		gunzip := gunzippers.Get().(*gunzipper)
		defer gunzip.release()
		if err := gunzip.start(source); err != nil {
			return nil, err
		}
		source = gunzip
	}
	end := b.request.Limit + 1
	body, err := fill(body, source, min(end, maxChallengePage))
	if err == nil && b.request.SkipMarkup && evidence.IsMarkup(body) {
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

// grow moves the body to a larger buffer. The wait uses up none of the request's timeout.
func (b *bodyReader) grow(body []byte, to *buffers) []byte {
	left, start := b.clock.left(), time.Now()
	larger, err := to.borrow(b.ctx)
	if b.fault = err; err != nil {
		return nil
	}
	if waited := time.Since(start); waited > time.Millisecond {
		b.waited += waited
		b.clock.resume(left)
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
