package fetch

import (
	"bufio"
	"errors"
	"io"
	"net/http"
	"strings"
	"sync"

	"github.com/klauspost/compress/gzip"
)

// encodingOf reads Content-Encoding. Only one layer of gzip, which is all we ask for, is readable.
// A value that names no compression is a mistake, such as a charset, that browsers ignore.
func encodingOf(header http.Header) (zipped, readable bool) {
	for _, list := range header["Content-Encoding"] {
		for coding := range strings.SplitSeq(list, ",") {
			switch strings.ToLower(strings.TrimSpace(coding)) {
			case "gzip", "x-gzip":
				if zipped {
					return true, false
				}
				zipped = true
			case "br", "deflate", "zstd", "compress", "x-compress":
				return zipped, false
			}
		}
	}
	return zipped, true
}

const gzipMagic = "\x1f\x8b"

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
		if next, _ := g.source.Peek(len(gzipMagic)); string(next) == gzipMagic {
			err = g.nextMember()
		}
	}
	return n, err
}

func (g *gunzipper) release() {
	g.source.Reset(nil)
	gunzippers.Put(g)
}
