package report

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"errors"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/klauspost/compress/gzip"
)

// chunkSize is the number of publishers whose evidence the page unpacks to show one of them.
const chunkSize = 128

// gzipLevel packs a tenth smaller than the default. The best level takes twice as long for little more.
const gzipLevel = 8

// quickGzipLevel is for names, which a higher level hardly shrinks.
const quickGzipLevel = 2

// chunker packs values as JSON arrays, in gzip and base64. A page with 50,000 publishers stays
// small that way, and a browser reads only the chunk that is asked for.
type chunker[T any] struct {
	// level is gzipLevel unless set.
	level   int
	pending []T
	chunks  []string
	packer  *gzip.Writer
	err     error
}

func (c *chunker[T]) add(value T) {
	if c.pending = append(c.pending, value); len(c.pending) == chunkSize {
		c.pack()
	}
}

func (c *chunker[T]) pack() {
	var packed bytes.Buffer
	if c.packer == nil {
		c.packer, _ = gzip.NewWriterLevel(nil, cmp.Or(c.level, gzipLevel)) // The level is valid.
	}
	c.packer.Reset(&packed)
	c.err = errors.Join(c.err, json.MarshalWrite(c.packer, c.pending, jsontext.AllowInvalidUTF8(true)), c.packer.Close())
	c.chunks, c.pending = append(c.chunks, base64.RawURLEncoding.EncodeToString(packed.Bytes())), c.pending[:0]
}

func (c *chunker[T]) finish() ([]string, error) {
	if len(c.pending) > 0 {
		c.pack()
	}
	return c.chunks, c.err
}
