package domains

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

const (
	// headBytes is how much of a text is looked at to tell its format. The first line always fits.
	headBytes = maxLine + len("\r\n")
	// maxWrappers allows an xlsx in a zip that was then compressed, and stops an archive that holds itself.
	maxWrappers = 3
	// maxZstdWindow is what "zstd --long" and "zstd --ultra -22" use.
	maxZstdWindow = 128 << 20
)

// readAny reads a list in any format, inside depth wrappers so far, and describes the format.
func (r *reader) readAny(ctx context.Context, raw io.Reader, depth int) (string, error) {
	if depth > maxWrappers {
		return "", fmt.Errorf("compressed more than %d times over", maxWrappers)
	}
	data, magic, err := peek(cancelable{ctx, raw}, zstd.HeaderMaxSize)
	if err != nil {
		return "", err
	}
	switch {
	case bytes.HasPrefix(magic, []byte("\x1f\x8b")):
		inner, err := gzip.NewReader(data)
		if err != nil {
			return "", damaged("gzip", err)
		}
		return r.readInside(ctx, "gzip", inner, depth)
	case new(zstd.Header).Decode(magic) == nil:
		inner, err := zstd.NewReader(data, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow))
		if err != nil {
			return "", damaged("zstd", err)
		}
		defer inner.Close()
		return r.readInside(ctx, "zstd", inner, depth)
	case bytes.HasPrefix(magic, []byte("PK\x03\x04")):
		return r.readZip(ctx, data, depth)
	}
	return r.readText(ctx, asText(data))
}

func (r *reader) readInside(ctx context.Context, wrapper string, inner io.Reader, depth int) (string, error) {
	format, err := r.readAny(ctx, unpacker{wrapper, inner}, depth+1)
	return wrapper + ", " + format, err
}

func (r *reader) readText(ctx context.Context, text io.Reader) (string, error) {
	text, head, err := peek(text, headBytes)
	if err != nil {
		return "", err
	}
	start := bytes.TrimSpace(head)
	switch {
	case bytes.IndexByte(head, 0) >= 0:
		return "", errors.New("holds NUL bytes, so it is not text; save the list as UTF-8 text, CSV or xlsx, plain or in gzip, zstd or zip")
	case isMarkup(start):
		return "", errors.New("this is HTML or XML, not a list; if it was downloaded, the server may have sent a page in its place")
	case isJSONLines(start):
		return "JSON lines", r.readJSONLines(text)
	case bytes.HasPrefix(start, []byte("{")):
		return "report JSON", r.readReport(text)
	case isJSONArray(start):
		return "JSON array", r.readJSONArray(text)
	case hasJSONMember(head):
		return "", errors.New("this is JSON with other text above it, or with its start missing; the file must start with { or [")
	case isZone(head):
		return "zone file", r.readZone(ctx, text)
	}
	separator := findSeparator(head, r.options.Column)
	columns, err := r.readTable(separator.rows(text), r.options.Column, separator.mark == ',')
	return separator.name + columns, err
}

func isMarkup(start []byte) bool {
	start = bytes.ToLower(start[:min(len(start), len("<html"))])
	return bytes.HasPrefix(start, []byte("<!")) || bytes.HasPrefix(start, []byte("<?")) || string(start) == "<html"
}

// peek gives up to size bytes from the start of r, and a reader of all of r. The bytes
// are good until that is read.
func peek(r io.Reader, size int) (io.Reader, []byte, error) {
	buffered := bufio.NewReaderSize(r, max(size, 64<<10))
	head, err := buffered.Peek(size)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return buffered, head, err
}

// cancelable checks the context at each read, since a list may go on for long without giving a name.
type cancelable struct {
	ctx context.Context
	io.Reader
}

func (c cancelable) Read(p []byte) (int, error) {
	if err := c.ctx.Err(); err != nil {
		return 0, err
	}
	return c.Reader.Read(p)
}

// unpacker explains a decompressor's errors.
type unpacker struct {
	wrapper string
	io.Reader
}

func (u unpacker) Read(p []byte) (int, error) {
	n, err := u.Reader.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = damaged(u.wrapper, err)
	}
	return n, err
}

func damaged(format string, err error) error {
	if errors.Is(err, context.Canceled) {
		return err
	}
	if errors.Is(err, zstd.ErrWindowSizeExceeded) || errors.Is(err, zstd.ErrDecoderSizeExceeded) {
		return fmt.Errorf("the zstd window is over the limit of %d MiB; unpack the file with 'zstd -d --long=31'", maxZstdWindow>>20)
	}
	return fmt.Errorf("cannot unpack the %s file, which may be cut short or damaged: %w", format, err)
}
