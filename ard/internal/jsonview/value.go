// Package jsonview reads JSON in place: a value is a slice of the body and its offset,
// so no tree is built and a finding can say where it is.
package jsonview

import (
	"bytes"
	"iter"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// Kind is a JSON type.
type Kind byte

// The JSON types. Absent is the kind of the zero Value.
const (
	Absent Kind = iota
	Null
	Boolean
	Number
	String
	Array
	Object
)

// String names the kind as a sentence would.
func (k Kind) String() string {
	return [...]string{"absent", "null", "a boolean", "a number", "a string", "an array", "an object"}[k]
}

// Value is one well-formed JSON value. The zero Value stands for a member that is not there.
type Value struct {
	Raw    []byte
	Offset int
}

// Kind returns the JSON type of v.
func (v Value) Kind() Kind {
	if len(v.Raw) == 0 {
		return Absent
	}
	switch v.Raw[0] {
	case '{':
		return Object
	case '[':
		return Array
	case '"':
		return String
	case 't', 'f':
		return Boolean
	case 'n':
		return Null
	default:
		return Number
	}
}

// Exists reports whether v is there at all; null is.
func (v Value) Exists() bool { return len(v.Raw) > 0 }

// Text returns the content of a string, and "" for any other kind.
func (v Value) Text() string { return string(v.Bytes()) }

// Bytes is like Text, but may return a slice of the body.
func (v Value) Bytes() []byte {
	if v.Kind() != String || len(v.Raw) < len(`""`) {
		return nil
	}
	if text := v.Raw[1 : len(v.Raw)-1]; bytes.IndexByte(text, '\\') < 0 && utf8.Valid(text) {
		return text
	}
	// The only possible error is invalid UTF-8, which has been replaced.
	text, _ := jsontext.AppendUnquote(nil, v.Raw)
	return text
}

// Elements yields the elements of an array, and nothing for any other kind.
func (v Value) Elements() iter.Seq[Value] {
	return func(yield func(Value) bool) {
		if v.Kind() != Array || len(v.Raw) == len("[]") {
			return
		}
		r := enter(v)
		defer r.release()
		for r.PeekKind() != ']' {
			if element, err := r.value(); err != nil || !yield(element) {
				return
			}
		}
	}
}

// Members yields the names and values of an object, repeated names too, and nothing for any other kind.
func (v Value) Members() iter.Seq2[[]byte, Value] {
	return func(yield func([]byte, Value) bool) {
		if v.Kind() != Object || len(v.Raw) == len("{}") {
			return
		}
		r := enter(v)
		defer r.release()
		r.members(yield)
	}
}

// Get returns the member with that name. Of several, the last counts, as in most parsers.
func (v Value) Get(name string) Value {
	var found Value
	for memberName, member := range v.Members() {
		if string(memberName) == name {
			found = member
		}
	}
	return found
}

// First returns the first element of an array.
func (v Value) First() Value {
	for element := range v.Elements() {
		return element
	}
	return Value{}
}

// IsEmpty reports whether v is absent or the empty string.
func (v Value) IsEmpty() bool { return !v.Exists() || string(v.Raw) == `""` }

// Or returns v if it is there, and otherwise other.
func (v Value) Or(other Value) Value {
	if v.Exists() {
		return v
	}
	return other
}
