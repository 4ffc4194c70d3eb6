package bundle

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"iter"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/klauspost/compress/zip"

	"github.com/ardprobe/ardprobe/results/evidence"
	"github.com/ardprobe/ardprobe/results/export"
)

// A bundle may come from anyone, and a few kilobytes of zip can unpack to gigabytes. No run comes
// near these bounds.
const (
	// maxMember bounds the record, one body and one line.
	maxMember = 64 << 20
	// maxBodies bounds the bodies that are read together.
	maxBodies = 512 << 20
	// maxTokens bounds the record and a line that is decoded, where two bytes can decode to hundreds.
	maxTokens = 500_000
)

// members are an archive's files by name.
type members map[string]*zip.File

func (m members) open(name string) (io.ReadCloser, error) {
	if m[name] == nil {
		return nil, fmt.Errorf("%s is missing", name)
	}
	member, err := m[name].Open()
	return member, named(name, err)
}

func (m members) copy(w io.Writer, name string) error {
	member, err := m.open(name)
	if err != nil {
		return err
	}
	defer member.Close()
	_, err = io.Copy(w, member)
	return named(name, err)
}

func (m members) read(name string) ([]byte, error) {
	// The zip reader fails a member that is longer than it says.
	if m[name] != nil && m[name].UncompressedSize64 > maxMember {
		return nil, fmt.Errorf("%s is larger than %d MiB", name, maxMember>>20)
	}
	var content bytes.Buffer
	err := m.copy(&content, name)
	return content.Bytes(), err
}

type lineReader struct {
	*bufio.Scanner
	io.Closer
}

// Err says which limit a line has passed.
func (l *lineReader) Err() error {
	if errors.Is(l.Scanner.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("a line is longer than %d MiB", maxMember>>20)
	}
	return l.Scanner.Err()
}

func (m members) lines(name string) (*lineReader, error) {
	member, err := m.open(name)
	if err != nil {
		return nil, err
	}
	lines := bufio.NewScanner(member)
	lines.Buffer(make([]byte, 64<<10), maxMember)
	return &lineReader{lines, member}, nil
}

// chunkSize is enough work to be worth a goroutine.
const chunkSize = 128 << 10

// chunks yields whole lines, each with its line end, about chunkSize bytes at a time.
func (l *lineReader) chunks(ctx context.Context) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		for ctx.Err() == nil {
			chunk := make([]byte, 0, chunkSize+2*usualLine)
			for len(chunk) < chunkSize && l.Err() == nil && l.Scan() {
				chunk = append(append(chunk, l.Bytes()...), '\n')
			}
			if len(chunk) == 0 {
				break
			}
			if !yield(chunk, nil) {
				return
			}
		}
		if err := cmp.Or(l.Err(), ctx.Err()); err != nil {
			yield(nil, err)
		}
	}
}

func named(member string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", member, err)
}

func (m members) bodies(digests iter.Seq[evidence.Digest]) (evidence.Bodies, error) {
	bodies, size := evidence.Bodies{}, 0
	for digest := range digests {
		if _, read := bodies[digest]; read {
			continue
		}
		name := bodiesFolder + digest.String()
		body, err := m.read(name)
		if err != nil {
			return nil, err
		}
		if sha256.Sum256(body) != digest {
			return nil, fmt.Errorf("%s is not the body that its name says", name)
		}
		bodies[digest], size = body, size+len(body)
		if size > maxBodies {
			return nil, fmt.Errorf("the bodies that belong together are larger than %d MiB", maxBodies>>20)
		}
	}
	return bodies, nil
}

func decode[T Record | evidenceLine | export.ParsedRow](text []byte, value *T) error {
	if len(text) > maxTokens {
		tokens := jsontext.NewDecoder(bytes.NewBuffer(text), coding)
		for n := 1; tokens.PeekKind() != 0; n++ {
			if _, err := tokens.ReadToken(); err != nil {
				return err
			}
			if n > maxTokens {
				return fmt.Errorf("it holds more than %d JSON tokens", maxTokens)
			}
		}
	}
	return json.Unmarshal(text, value, coding)
}
