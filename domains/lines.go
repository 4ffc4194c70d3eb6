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
	lines.Buffer(make([]byte, 64<<10), maxLine+len("\r\n"))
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
	if advance, line = firstLine(data, atEOF); len(line) > maxLine {
		return 0, nil, bufio.ErrTooLong
	}
	return advance, line, nil
}

func firstLine(data []byte, atEOF bool) (advance int, line []byte) {
	for i, c := range data {
		switch {
		case c > '\r':
		case c == '\r' && i+1 == len(data) && !atEOF:
			return 0, nil
		case c == '\r' && bytes.HasPrefix(data[i:], []byte("\r\n")):
			return i + 2, data[:i]
		case c == '\r' || c == '\n':
			return i + 1, data[:i]
		}
	}
	if atEOF && len(data) > 0 {
		return len(data), data
	}
	return 0, nil
}

// lineFeed hands a parser one line at a time, each ending in LF. So the line that the
// parser has reached is known, and a record that never ends is stopped at maxLine.
type lineFeed struct {
	lines *lineScanner
	// ignores knows the lines that the parser passes over between records.
	ignores      func(line []byte) bool
	line, unread []byte
	recordStart  int
	recordSize   int
}

func newLineFeed(text io.Reader, ignores func(line []byte) bool) *lineFeed {
	return &lineFeed{lines: newLineScanner(text), ignores: ignores, recordStart: 1}
}

func (f *lineFeed) Read(p []byte) (int, error) {
	if len(f.unread) == 0 {
		if err := f.nextLine(); err != nil {
			return 0, err
		}
	}
	n := copy(p, f.unread)
	f.unread = f.unread[n:]
	return n, nil
}

// ReadByte keeps the zone parser from adding a buffer, which would read ahead.
func (f *lineFeed) ReadByte() (byte, error) {
	if len(f.unread) == 0 {
		if err := f.nextLine(); err != nil {
			return 0, err
		}
	}
	c := f.unread[0]
	f.unread = f.unread[1:]
	return c, nil
}

func (f *lineFeed) nextLine() error {
	if !f.lines.Scan() {
		return cmp.Or(f.lines.Err(), io.EOF)
	}
	line := bytes.TrimRight(f.lines.Bytes(), " ")
	if f.recordSize == 0 && f.ignores(line) {
		f.endRecord()
	} else if f.recordSize += len(line) + 1; f.recordSize > maxLine+1 {
		return fmt.Errorf("the record from line %d is longer than the limit of %d MiB; is a quote or a bracket left open?", f.recordStart, maxLine>>20)
	}
	f.line = append(append(f.line[:0], line...), '\n')
	f.unread = f.line
	return nil
}

func (f *lineFeed) endRecord() {
	f.recordStart, f.recordSize = f.lines.number+1, 0
}
