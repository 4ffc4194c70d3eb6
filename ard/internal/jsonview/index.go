package jsonview

import (
	"iter"
	"slices"
)

// Index is a Value whose members have been read once, so that asking for several costs one pass.
type Index struct {
	Value
	// names holds the members' names end to end, with escapes undone.
	names   []byte
	members []member
}

// member holds no slices, since a body of tiny members makes millions of these.
type member struct{ nameStart, start, end int }

// Index reads the members of v. Any other kind than an object has none.
func (v Value) Index() Index {
	x := Index{Value: v}
	for name, value := range v.Members() {
		x.add(name, value)
	}
	return x
}

// Indexes yields the elements of an array, each with its members, in one pass. An Index is
// good until the next one is yielded; its Value stays good.
func (v Value) Indexes() iter.Seq[Index] {
	return func(yield func(Index) bool) {
		if v.Kind() != Array {
			return
		}
		r := enter(v)
		defer r.release()
		for x := (Index{}); r.PeekKind() != ']'; {
			if r.index(&x) != nil || !yield(x) {
				return
			}
		}
	}
}

// index reads the next value into x, and reuses its memory.
func (r *reader) index(x *Index) (err error) {
	x.names, x.members = x.names[:0], x.members[:0]
	if r.PeekKind() != '{' {
		x.Value, err = r.value()
		return err
	}
	if _, err = r.ReadToken(); err != nil {
		return err
	}
	start := r.InputOffset() - 1
	for name, value := range r.members {
		x.add(name, value)
	}
	if _, err = r.ReadToken(); err == nil {
		x.Value = r.last(int(r.InputOffset() - start))
	}
	return err
}

func (x *Index) add(name []byte, value Value) {
	if x.members == nil {
		x.names, x.members = make([]byte, 0, 64), make([]member, 0, 8)
	}
	x.members = append(x.members, member{len(x.names), value.Offset, value.Offset + len(value.Raw)})
	x.names = append(x.names, name...)
}

func (x *Index) value(m member) Value {
	start, end := m.start-x.Offset, m.end-x.Offset
	return Value{x.Raw[start:end:end], m.start}
}

// Members is like Value.Members.
func (x Index) Members() iter.Seq2[[]byte, Value] {
	return func(yield func([]byte, Value) bool) {
		for i, m := range x.members {
			name := x.names[m.nameStart:]
			if i+1 < len(x.members) {
				name = x.names[m.nameStart:x.members[i+1].nameStart]
			}
			if !yield(name, x.value(m)) {
				return
			}
		}
	}
}

// Get is like Value.Get.
func (x Index) Get(name string) Value {
	names := x.names
	for _, m := range slices.Backward(x.members) {
		if string(names[m.nameStart:]) == name {
			return x.value(m)
		}
		names = names[:m.nameStart]
	}
	return Value{}
}

// HasAny reports whether there is a member with one of the names.
func (x Index) HasAny(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return x.Get(name).Exists() })
}
