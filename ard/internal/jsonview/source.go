package jsonview

import "errors"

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
