package audit

import (
	"iter"
	"unicode"

	"github.com/ardprobe/ardprobe/ard/internal/jsonview"
)

// Schema checks that members are there and have the right JSON type. Its methods return
// the zero Value for one that does not, and say nothing about the inside of a zero Value,
// so calls can be chained and one fault gives one finding.
type Schema struct {
	*Log
	Missing, WrongType Rule
}

// Is checks the type of a value, if it is there.
func (s Schema) Is(v jsonview.Value, name string, kind jsonview.Kind) jsonview.Value {
	if v.Exists() && v.Kind() != kind {
		s.Add(s.WrongType, v, "%q is %v; make it %v", name, v.Kind(), kind)
		return jsonview.Value{}
	}
	return v
}

// May checks an optional member.
func (s Schema) May(object jsonview.Index, name string, kind jsonview.Kind) jsonview.Value {
	return s.Is(object.Get(name), name, kind)
}

// Need checks a required member. An empty string does not count.
func (s Schema) Need(object jsonview.Index, name string, kind jsonview.Kind) jsonview.Value {
	member := object.Get(name)
	if object.Exists() && member.IsEmpty() {
		if !s.Misspelt(s.Missing, object, name) {
			s.Add(s.Missing, member.Or(object.Value), "%q is missing or empty; give it as %v", name, kind)
		}
		return jsonview.Value{}
	}
	return s.Is(member, name, kind)
}

// Misspelt records that a member is missing, and reports true, if the object has it in another case or with
// separators, as protocol_version stands for protocolVersion.
func (l *Log) Misspelt(missing Rule, object jsonview.Index, name string) bool {
	for written := range object.Members() {
		if spells(written, name) && !object.HasAny(name) {
			l.Add(missing, object.Value, "%q is missing; rename %.80q to %[1]q", name, written)
			return true
		}
	}
	return false
}

func spells(written []byte, name string) bool {
	for _, c := range written {
		switch {
		case c == '_' || c == '-':
		case name != "" && unicode.ToLower(rune(c)) == unicode.ToLower(rune(name[0])):
			name = name[1:]
		default:
			return false
		}
	}
	return name == ""
}

// Objects yields the elements of a list that are objects, as Value.Indexes does, and reports the others.
func (s Schema) Objects(list jsonview.Value) iter.Seq[jsonview.Index] {
	return func(yield func(jsonview.Index) bool) {
		for element := range list.Indexes() {
			if s.isElement(element.Value, jsonview.Object) && !yield(element) {
				return
			}
		}
	}
}

// Strings checks that a list holds only strings, and returns how many it holds.
func (s Schema) Strings(list jsonview.Value) int {
	n := 0
	for element := range list.Elements() {
		if s.isElement(element, jsonview.String) {
			n++
		}
	}
	return n
}

func (s Schema) isElement(element jsonview.Value, kind jsonview.Kind) bool {
	if element.Kind() != kind {
		s.Add(s.WrongType, element, "this element is %v; make it %v", element.Kind(), kind)
	}
	return element.Kind() == kind
}
