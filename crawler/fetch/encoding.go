package fetch

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"net/http"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"

	"github.com/ardprobe/ardprobe/results/evidence"
)

// coding is a Content-Encoding. The zero coding is none.
type coding string

const (
	gzipCoding    coding = "gzip"
	deflateCoding coding = "deflate"
	brotliCoding  coding = "br"
	zstdCoding    coding = "zstd"
)

// unasked holds for all but gzip. Object stores send a file as it was stored, whatever the client accepts.
func (c coding) unasked() bool { return c != "" && c != gzipCoding }

// codingOf reads Content-Encoding. Only one layer is readable. A value that names no compression is
// a mistake, such as a charset, that browsers ignore.
func codingOf(header http.Header) (c coding, readable bool) {
	for _, list := range header["Content-Encoding"] {
		for name := range strings.SplitSeq(list, ",") {
			switch layer := coding(strings.TrimPrefix(strings.ToLower(strings.TrimSpace(name)), "x-")); layer {
			case gzipCoding, deflateCoding, brotliCoding, zstdCoding:
				if c != "" {
					return "", false
				}
				c = layer
			case "compress":
				return "", false
			}
		}
	}
	return c, true
}

// decoder returns a reader of the decoded body. Call release even if there is an error.
func (c coding) decoder(source io.Reader) (decoded io.Reader, release func(), err error) {
	switch c {
	case gzipCoding:
		gunzip := gunzippers.Get().(*gunzipper)
		return gunzip, gunzip.release, gunzip.start(source)
	case zstdCoding:
		decoder, err := zstd.NewReader(source, zstd.WithDecoderConcurrency(1), zstd.WithDecoderLowmem(true), zstd.WithDecoderMaxWindow(MaxBody))
		if err != nil {
			return nil, func() {}, err
		}
		return decoder, decoder.Close, nil
	case brotliCoding:
		source = brotli.NewReader(source)
	case deflateCoding:
		source, err = inflater(bufio.NewReader(source))
	}
	return source, func() {}, err
}

// inflater takes deflate in its zlib wrapper, as HTTP defines it, or bare, as some servers send it.
func inflater(source *bufio.Reader) (io.Reader, error) {
	const method, checksum = 8, 31 // RFC 1950, 2.2
	if start, _ := source.Peek(2); len(start) == 2 && start[0]&0x8f == method && binary.BigEndian.Uint16(start)%checksum == 0 {
		return zlib.NewReader(source)
	}
	return flate.NewReader(source), nil
}

// isPlainJSON reports whether a body that is labelled as compressed is not. Brotli can start with a
// bracket too, but does not go on as text.
func isPlainJSON(wire []byte) bool {
	const sample = 64
	return evidence.StartsAsJSON(wire) && !bytes.ContainsFunc(wire[:min(len(wire), sample)], func(r rune) bool { return r < '\t' || r > '\r' && r < ' ' }) &&
		len(bytes.ToValidUTF8(wire[:min(len(wire), sample)], nil)) > min(len(wire), sample)-utf8.UTFMax
}

// gunzipper reads gzip members and, as browsers do, ignores anything else that follows one.
type gunzipper struct {
	source *bufio.Reader
	member gzip.Reader
}

var gunzippers = sync.Pool{New: func() any { return &gunzipper{source: bufio.NewReader(nil)} }}

func (g *gunzipper) start(source io.Reader) error {
	g.source.Reset(source)
	return g.nextMember()
}

func (g *gunzipper) nextMember() error {
	err := g.member.Reset(g.source)
	g.member.Multistream(false)
	return err
}

func (g *gunzipper) Read(p []byte) (int, error) {
	n, err := g.member.Read(p)
	if errors.Is(err, io.EOF) {
		if next, _ := g.source.Peek(2); evidence.IsGzip(next) {
			err = g.nextMember()
		}
	}
	return n, err
}

func (g *gunzipper) release() {
	g.source.Reset(nil)
	gunzippers.Put(g)
}
