package domains

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxLine bounds a line, and a CSV row that spans lines.
const maxLine = 1 << 20

// asText reads r as UTF-8, or as the encoding that its byte-order mark names.
func asText(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

// lineScanner numbers lines that end in LF, CRLF or CR.
type lineScanner struct {
	*bufio.Scanner
	number int
}

func newLineScanner(text io.Reader) *lineScanner {
	lines := &lineScanner{Scanner: bufio.NewScanner(text)}
	lines.Buffer(make([]byte, 64<<10), maxLine)
	lines.Split(splitLines)
	return lines
}

func (l *lineScanner) Scan() bool {
	// After a failed read, what is left in the buffer may be half a name.
	if !l.Scanner.Scan() || l.Scanner.Err() != nil {
		return false
	}
	l.number++
	return true
}

func (l *lineScanner) Err() error {
	err := l.Scanner.Err()
	if errors.Is(err, bufio.ErrTooLong) {
		return fmt.Errorf("line %d is longer than the limit of %d MiB; a list has one name a line", l.number+1, maxLine>>20)
	}
	return err
}

func splitLines(data []byte, atEOF bool) (advance int, line []byte, err error) {
	for i, c := range data {
		switch {
		case c > '\r':
		case c == '\r' && i+1 == len(data) && !atEOF:
			return 0, nil, nil
		case c == '\r' && bytes.HasPrefix(data[i:], []byte("\r\n")):
			return i + 2, data[:i], nil
		case c == '\r' || c == '\n':
			return i + 1, data[:i], nil
		}
	}
	if atEOF && len(data) > 0 {
		return len(data), data, nil
	}
	return 0, nil, nil
}

// lineFeed hands a parser one line at a time, each ending in LF. So the line that the
// parser has reached is known, and a record that never ends is stopped at maxLine.
type lineFeed struct {
	lines        *lineScanner
	line, unread []byte
	recordStart  int
	recordSize   int
}

func newLineFeed(text io.Reader) *lineFeed {
	return &lineFeed{lines: newLineScanner(text), recordStart: 1}
}

func (f *lineFeed) Read(p []byte) (int, error) {
	if len(f.unread) == 0 {
		if !f.lines.Scan() {
			return 0, cmp.Or(f.lines.Err(), io.EOF)
		}
		f.line = append(append(f.line[:0], bytes.TrimRight(f.lines.Bytes(), " ")...), '\n')
		if f.recordSize += len(f.line); f.recordSize > maxLine+1 {
			return 0, fmt.Errorf("the record from line %d is longer than the limit of %d MiB; is a quote left open?", f.recordStart, maxLine>>20)
		}
		f.unread = f.line
	}
	n := copy(p, f.unread)
	f.unread = f.unread[n:]
	return n, nil
}

func (f *lineFeed) endRecord() {
	f.recordStart, f.recordSize = f.lines.number+1, 0
}
