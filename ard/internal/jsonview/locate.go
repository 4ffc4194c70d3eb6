package jsonview

import (
	"bytes"
	"strconv"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// MaxPointer bounds a pointer in bytes, since a site chooses its member names. A longer
// one gives way to the pointer of an enclosing value.
const MaxPointer = 1024

// maxRawName is the length past which a name cannot fit in a pointer, even if it is all escapes, so it is not decoded.
const maxRawName = MaxPointer * len(`\u0000`)

// Locator finds the pointers, lines and columns of rising offsets, in one pass over a body.
type Locator struct {
	body         []byte
	at           int
	line, column int

	reader *reader
	token  Value
	names  [MaxDepth + 1]Value // the open member's name, by depth
}

// NewLocator returns a Locator, which the caller must close.
func NewLocator(body []byte) *Locator {
	bom := len(body) - len(bytes.TrimPrefix(body, []byte(BOM)))
	return &Locator{body: body, at: bom, line: 1, column: 1, reader: open(Body(body))}
}

// Close releases the Locator's decoder.
func (l *Locator) Close() { l.reader.release() }

// Position returns the line and the column in code points, both from 1.
func (l *Locator) Position(offset int) (line, column int) {
	if offset > l.at {
		passed := l.body[l.at:offset]
		if last := bytes.LastIndexByte(passed, '\n'); last >= 0 {
			l.line += bytes.Count(passed, []byte{'\n'})
			l.column, passed = 1, passed[last+1:]
		}
		l.column += utf8.RuneCount(passed)
		l.at = offset
	}
	return l.line, l.column
}

// Pointer returns the pointer to the value at offset or, past a syntax error, to the last one read.
func (l *Locator) Pointer(offset int) string {
	r := l.reader
	for l.token.Offset+len(l.token.Raw) <= offset && r.StackDepth() <= MaxDepth {
		token, err := r.token()
		if err != nil {
			break
		}
		l.token = token
		if token.Kind() != String {
			continue
		}
		if kind, read := r.StackIndex(r.StackDepth()); kind == '{' && read%2 == 1 {
			l.names[r.StackDepth()] = token
		}
	}

	var pointer jsontext.Pointer
	for depth := 1; depth <= r.StackDepth(); depth++ {
		kind, read := r.StackIndex(depth)
		if read == 0 || kind == '{' && len(l.names[depth].Raw) > maxRawName {
			break
		}
		token := strconv.FormatInt(read-1, 10)
		if kind == '{' {
			token = l.names[depth].Text()
		}
		longer := pointer.AppendToken(token)
		if len(longer) > MaxPointer {
			break
		}
		pointer = longer
	}
	return string(pointer)
}
