package jsonview

import (
	"bytes"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
)

// Lenient accepts what encoding/json accepts.
var Lenient = []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}

type reader struct {
	jsontext.Decoder
	// A decoder reads a bytes.Buffer in place, and copies from any other io.Reader.
	buffer bytes.Buffer
	source Value
}

var readers = sync.Pool{New: func() any { return new(reader) }}

func open(source Value) *reader {
	r, _ := readers.Get().(*reader)
	r.point(source)
	return r
}

// enter opens an array or an object and steps inside it.
func enter(container Value) *reader {
	r := open(container)
	_, _ = r.ReadToken() // the caller has seen the bracket
	return r
}

func (r *reader) point(source Value) {
	r.source = source
	r.buffer = *bytes.NewBuffer(source.Raw)
	r.Reset(&r.buffer, Lenient...)
}

// release lets go of the body, which the pool would otherwise keep alive.
func (r *reader) release() {
	r.point(Value{})
	readers.Put(r)
}

func (r *reader) value() (Value, error) {
	raw, err := r.ReadValue()
	return r.last(len(raw)), err
}

// members yields the rest of the open object.
func (r *reader) members(yield func([]byte, Value) bool) {
	for r.PeekKind() == '"' {
		name, err := r.value()
		if err != nil {
			return
		}
		if member, err := r.value(); err != nil || !yield(name.Bytes(), member) {
			return
		}
	}
}

// last returns the n bytes just read.
func (r *reader) last(n int) Value {
	end := int(r.InputOffset())
	return Value{Raw: r.source.Raw[end-n : end : end], Offset: r.source.Offset + end - n}
}

// token reads a bracket, a name or a scalar.
func (r *reader) token() (Value, error) {
	switch r.PeekKind() {
	case '{', '}', '[', ']':
		if _, err := r.ReadToken(); err != nil {
			return Value{}, err
		}
		return r.last(1), nil
	default:
		return r.value()
	}
}
