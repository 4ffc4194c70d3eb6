package jsonview_test

import (
	"fmt"
	"iter"
	"reflect"
	"testing"

	"github.com/ardprobe/ardprobe/ard/internal/jsonview"
)

func spell(members iter.Seq2[[]byte, jsonview.Value]) (all []string) {
	for name, value := range members {
		all = append(all, fmt.Sprintf("%q: %s at %d", name, value.Raw, value.Offset))
	}
	return all
}

func checkIndex(t *testing.T, x jsonview.Index, v jsonview.Value) {
	t.Helper()
	if got, want := spell(x.Members()), spell(v.Members()); !reflect.DeepEqual(x.Value, v) || !reflect.DeepEqual(got, want) {
		t.Fatalf("%s has the members %q, and its index %s has %q", v.Raw, want, x.Raw, got)
	}
	for name := range v.Members() {
		for _, name := range []string{string(name), string(name) + "a"} {
			if got, want := x.Get(name), v.Get(name); !reflect.DeepEqual(got, want) {
				t.Fatalf("%q in %s is %s, and in its index %s", name, v.Raw, want.Raw, got.Raw)
			}
		}
	}
}

func FuzzIndexAgreesWithValue(f *testing.F) {
	f.Add([]byte("\uFEFF" + ` { "a" : 1, "": {"b":2}, "\u0061": [3], "aa": null, "":"" } `))
	f.Add([]byte(`[ {"a":{"b":1},"b":2} , {}, 7, [{"c":1}], { "a":3 } ]`))
	f.Fuzz(func(t *testing.T, body []byte) {
		source := jsonview.Read(body, nil)
		if source.Fault != nil {
			return
		}
		root := jsonview.Body(body)
		checkIndex(t, source.Root, root)
		checkIndex(t, root.Index(), root)
		next, stop := iter.Pull(root.Indexes())
		defer stop()
		for element := range root.Elements() {
			x, _ := next()
			checkIndex(t, x, element)
		}
		if extra, ok := next(); ok {
			t.Errorf("%s is no element of %s", extra.Raw, body)
		}
	})
}
