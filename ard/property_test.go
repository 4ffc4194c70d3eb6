package ard_test

import (
	"bytes"
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"pgregory.net/rapid"

	"github.com/ardprobe/ardprobe/ard"
	"github.com/ardprobe/ardprobe/ard/finding"
)

func anyObject(depth int) *rapid.Generator[any] {
	names := rapid.SampledFrom([]string{
		"identifier", "displayName", "type", "url", "data", "entries", "version", "tags", "metadata",
		"representativeQueries", "trustManifest", "identity", "attestations", "digest", "a/~é",
	})
	return rapid.MapOfN(names, anyValue(depth), 0, 6).AsAny()
}

func anyValue(depth int) *rapid.Generator[any] {
	scalar := rapid.SampledFrom([]any{nil, true, 1.5, "", "世<", "urn:air:a.test:x", "urn:ai:b.test:y", "https://a.test", ard.CatalogType})
	if depth == 0 {
		return scalar
	}
	return rapid.OneOf(scalar, anyObject(depth-1), rapid.SliceOfN(anyValue(depth-1), 0, 3).AsAny())
}

var anyEntries = rapid.SliceOfN(rapid.OneOf(anyObject(2), anyValue(1)), 1, 5)

func encode(t *rapid.T, v any, indent string) []byte {
	body, err := json.MarshalIndent(v, "", indent)
	if err != nil {
		t.Fatal(err)
	}
	return body
}

func TestPointerAndPositionNameTheSameValue(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var root any = map[string]any{"entries": anyEntries.Draw(t, "entries")}
		body := encode(t, root, "\t")
		lines := strings.SplitAfter(string(body), "\n")
		for _, f := range ard.Validate(ard.Parse(body), ard.Origin{}).Findings {
			pointed := root
			for token := range jsontext.Pointer(f.Pointer).Tokens() {
				if list, ok := pointed.([]any); ok {
					i, _ := strconv.Atoi(token)
					pointed = list[i]
				} else {
					pointed = pointed.(map[string]any)[token]
				}
			}
			var placed any
			rest := string([]rune(lines[f.Line-1])[f.Column-1:]) + strings.Join(lines[f.Line:], "")
			if err := json.NewDecoder(strings.NewReader(rest)).Decode(&placed); err != nil || !reflect.DeepEqual(placed, pointed) {
				t.Fatalf("%+v points at %v and is placed at %v (%v)", f, pointed, placed, err)
			}
		}
	})
}

func TestSpellingChangesNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		body := encode(t, map[string]any{"entries": anyEntries.Draw(t, "entries")}, " ")
		respelt := strings.NewReplacer("\n", "", "urn:", `\u0075rn\u003A`, `"id`, `"\u0069d`, "1.5", "15e-1").Replace(string(body))
		for _, parse := range []func([]byte) *ard.Document{ard.Parse, ard.ParseJSONLD} {
			a, b := parse(body), parse([]byte(respelt))
			sameKeys := slices.EqualFunc(a.Entries, b.Entries, func(x, y ard.Entry) bool { return x.Key() == y.Key() })
			if a.Shape != b.Shape || a.HasIdentifier != b.HasIdentifier || !sameKeys ||
				!maps.Equal(ard.Validate(a, ard.Origin{}).Counts, ard.Validate(b, ard.Origin{}).Counts) {
				t.Fatalf("%s\nis read differently from\n%s", respelt, body)
			}
		}
	})
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{
		with(`"trustManifest":{"identity":"did:web:a.test"},"metadata":{"a":NaN}`), nestedDeep(2), idOnly,
		"\uFEFF[" + idOnly + ",\"\xff\"]", `{"@graph":[` + idOnly + `]}`, `{"a":"urn\u003aai:`, nest(ard.MaxDepth+1, ""),
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		original := bytes.Clone(body)
		d := ard.Parse(body)
		if valid := json.Valid(bytes.TrimPrefix(body, []byte("\uFEFF"))); !d.TooDeep && d.IsJSON != valid {
			t.Errorf("IsJSON is %v, and encoding/json says %v", d.IsJSON, valid)
		}
		for _, d := range []*ard.Document{d, ard.ParseJSONLD(body)} {
			for _, e := range d.Entries {
				if e.Fields().CheckDigest(nil); !json.Valid(e.Raw) || e.Key() == (ard.Key{}) {
					t.Errorf("bad entry %q", e.Raw)
				}
			}
			_ = slices.Collect(d.Nested())
			r := ard.Validate(d, ard.Origin{Domain: "a.test"})
			if !d.IsManifest() && r.Verdicts.Spec == finding.Pass {
				t.Error("a document that is no manifest passes")
			}
			for _, found := range r.Findings {
				if found.Line < 1 || found.Column < 1 || !jsontext.Pointer(found.Pointer).IsValid() || strings.Contains(found.Message, "%!(") && !bytes.Contains(body, []byte("%!(")) {
					t.Errorf("bad finding %+v", found)
				}
			}
		}
		if !bytes.Equal(body, original) {
			t.Error("the body was changed")
		}
	})
}
