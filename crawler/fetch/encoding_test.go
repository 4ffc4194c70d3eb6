package fetch

import (
	"bytes"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
)

// FuzzCodings holds that a body comes back as it was compressed, and that no damage makes a decoder panic.
func FuzzCodings(f *testing.F) {
	codings := []struct {
		header string
		writer func(io.Writer) io.WriteCloser
	}{
		{"X-Gzip", func(w io.Writer) io.WriteCloser { return gzip.NewWriter(w) }},
		{"utf-8, deflate", func(w io.Writer) io.WriteCloser { return zlib.NewWriter(w) }},
		{"deflate", func(w io.Writer) io.WriteCloser { bare, _ := flate.NewWriter(w, flate.BestSpeed); return bare }},
		{"br, identity", func(w io.Writer) io.WriteCloser { return brotli.NewWriter(w) }},
		{" ZSTD", func(w io.Writer) io.WriteCloser { z, _ := zstd.NewWriter(w, zstd.WithEncoderConcurrency(1)); return z }},
	}
	for i := range codings {
		f.Add(uint8(i), []byte(`{"entries":[`+strings.Repeat(`{"identifier":"urn:air:a.test:a"},`, i)), uint16(i), byte(0x80))
	}
	f.Fuzz(func(t *testing.T, which uint8, body []byte, at uint16, flip byte) {
		if len(body) == 0 {
			return
		}
		chosen := codings[int(which)%len(codings)]
		var wire bytes.Buffer
		w := chosen.writer(&wire)
		_, _ = w.Write(body)
		_ = w.Close()
		c, readable := codingOf(http.Header{"Content-Encoding": {chosen.header}})
		decode := func() ([]byte, error) {
			source, release, err := c.decoder(bytes.NewReader(wire.Bytes()))
			defer release()
			if err != nil {
				return nil, err
			}
			return io.ReadAll(io.LimitReader(source, MaxBody))
		}
		if got, err := decode(); !readable || err != nil || !bytes.Equal(got, body) || isPlainJSON(wire.Bytes()) {
			t.Errorf("%q as %q gave %q, %v", wire.Bytes(), chosen.header, got, err)
		}
		wire.Bytes()[int(at)%wire.Len()] ^= flip
		_, _ = decode()
	})
}
