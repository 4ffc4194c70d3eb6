package jsonview

import (
	"bytes"
	"errors"
	"io"

	"github.com/go-json-experiment/json/jsontext"
)

// MaxDepth is the deepest nesting of arrays and objects that is read.
const MaxDepth = 200

// BOM is the UTF-8 byte order mark.
const BOM = "\uFEFF"

const whitespace = " \t\r\n"

// Causes of a SyntaxError, besides the decoder's own.
var (
	ErrTooDeep  = errors.New("nested too deeply")
	ErrEmpty    = errors.New("there is no value")
	errTrailing = errors.New("text follows the top-level value")
)

// SyntaxError says where a body stops being readable JSON.
type SyntaxError struct {
	Offset int
	Cause  error
}

// Visitor is given each value once it has been read, so an object comes after its members.
// name is the value's member name as a JSON string, or absent. depth is 0 for the root.
type Visitor func(depth int, name, value Value)

// Body returns the value in body, without a BOM or the white space around it. It is
// well-formed only if Walk says so.
func Body(body []byte) Value {
	raw := bytes.TrimLeft(bytes.TrimPrefix(body, []byte(BOM)), whitespace)
	return Value{Raw: bytes.TrimRight(raw, whitespace), Offset: len(body) - len(raw)}
}

// Walk visits v and every value inside it in one pass, and stops at the first fault.
func (v Value) Walk(visit Visitor) *SyntaxError {
	r := open(v)
	defer r.release()

	type container struct {
		name     Value
		start    int
		isObject bool
	}
	stack := make([]container, 0, 16)
	var name Value
	for {
		token, err := r.token()
		if err != nil {
			return r.syntaxError(err)
		}
		switch first := token.Raw[0]; {
		case first == '{' || first == '[':
			if len(stack) == MaxDepth {
				return &SyntaxError{Offset: token.Offset, Cause: ErrTooDeep}
			}
			stack = append(stack, container{name, token.Offset - v.Offset, first == '{'})
		case first == '}' || first == ']':
			closed, end := stack[len(stack)-1], token.Offset-v.Offset+1
			stack = stack[:len(stack)-1]
			visit(len(stack), closed.name, Value{v.Raw[closed.start:end:end], v.Offset + closed.start})
		case !name.Exists() && len(stack) > 0 && stack[len(stack)-1].isObject:
			name = token
			continue
		default:
			visit(len(stack), name, token)
		}
		name = Value{}
		if len(stack) == 0 {
			break
		}
	}
	if rest := bytes.TrimLeft(v.Raw[r.InputOffset():], whitespace); len(rest) > 0 {
		return &SyntaxError{Offset: v.Offset + len(v.Raw) - len(rest), Cause: errTrailing}
	}
	return nil
}

func (r *reader) syntaxError(err error) *SyntaxError {
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return &SyntaxError{r.source.Offset + int(syntax.ByteOffset), syntax.Err}
	}
	if errors.Is(err, io.EOF) {
		err = ErrEmpty
	}
	return &SyntaxError{Offset: r.source.Offset, Cause: err}
}

// Source is a body whose syntax has been checked.
type Source struct {
	Body []byte
	// Root is absent if there is a Fault.
	Root  Index
	Fault *SyntaxError
}

// Read checks a body's syntax and indexes its root, in the same pass as visit, which may be nil.
func Read(body []byte, visit Visitor) Source {
	root := Index{Value: Body(body)}
	fault := root.Walk(func(depth int, name, value Value) {
		if depth == 1 && name.Exists() {
			root.add(name.Bytes(), value)
		}
		if visit != nil {
			visit(depth, name, value)
		}
	})
	if fault != nil {
		return Source{Body: body, Fault: fault}
	}
	return Source{Body: body, Root: root}
}

// TooDeep reports whether reading stopped at MaxDepth.
func (s *Source) TooDeep() bool { return s.Fault != nil && errors.Is(s.Fault.Cause, ErrTooDeep) }
