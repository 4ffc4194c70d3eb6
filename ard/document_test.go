package ard_test

import (
	"strings"
	"testing"

	"github.com/ardprobe/ardprobe/ard"
)

const idOnly = `{"identifier":"urn:air:a.test:x"}`

func nest(depth int, inner string) string {
	return strings.Repeat("[", depth) + inner + strings.Repeat("]", depth)
}

func TestParse(t *testing.T) {
	const no = -1
	for _, c := range []struct {
		name, body         string
		shape              ard.Shape
		entries, loose     int
		identifier, isJSON bool
	}{
		{"envelope", `{"a":[1,2],"entries":[` + idOnly + `,0,[1,2]],"b":[3]}`, ard.Envelope, 3, 3, true, true},
		{"empty envelope", ` {"entries":[]} `, ard.Envelope, 0, 0, false, true},
		{"BOM", "\uFEFF" + `{"entries":[]}`, ard.Envelope, 0, 0, false, true},
		{"last entries counts", `{"entries":[1],"\u0065ntries":[]}`, ard.Envelope, 0, 0, false, true},
		{"invalid UTF-8", "{\"entries\":[],\"a\":\"\xff\"}", ard.Envelope, 0, 0, false, true},
		{"identifier and name", `{"entries":[{"identifier":"x","displayName":"X"}]}`, ard.Envelope, 1, 1, false, true},
		{"identifier under another name", `{"entries":[{"urn":"URN:AI:a.test:x"}]}`, ard.Envelope, 1, 1, true, true},
		{"a blog's entries", `{"entries":[{"title":"a"},{"identifier":"b"}]}`, ard.NotManifest, 0, 2, false, true},
		{"entries is no array", `{"entries":{"a":` + idOnly + `}}`, ard.NotManifest, 0, no, true, true},
		{"other letter case", `{"Entries":[]}`, ard.NotManifest, 0, no, false, true},
		{"bare array", `[null,` + idOnly + `]`, ard.BareArray, 2, 2, true, true},
		{"empty array", `[]`, ard.NotManifest, 0, no, false, true},
		{"array of identifiers", `["urn:air:a.test:x"]`, ard.NotManifest, 0, no, true, true},
		{"single entry", idOnly, ard.SingleEntry, 1, 1, true, true},
		{"escaped", `{"identifier":"\u0075rn\u003Aair\u003aa.test:x"}`, ard.SingleEntry, 1, 1, true, true},
		{"identifier as a name", `{"urn:air:a.test:x":1}`, ard.NotManifest, 0, no, false, true},
		{"mention", `{"a":"see urn:air:a.test:x or \"urn:air:b.test:y\""}`, ard.NotManifest, 0, no, false, true},
		{"another URN", `{"a":"urn:airbus:x"}`, ard.NotManifest, 0, no, false, true},
		{"trailing comma", `{"entries":[` + idOnly + `,]}`, ard.NotManifest, 0, no, true, false},
		{"trailing text", `{"entries":[]} x`, ard.NotManifest, 0, no, false, false},
		{"fenced", "```json\n" + idOnly + "\n```", ard.NotManifest, 0, no, true, false},
		{"single quotes", `{'identifier': 'urn:air:a.test:x'}`, ard.NotManifest, 0, no, true, false},
		{"prose", `Use urn:air:a.test:x, also written "urn:air:a.test:x".`, ard.NotManifest, 0, no, false, false},
		{"empty", ``, ard.NotManifest, 0, no, false, false},
	} {
		t.Run(c.name, func(t *testing.T) {
			d := ard.Parse([]byte(c.body))
			loose, ok := d.LooseEntries()
			if !ok {
				loose = no
			}
			if d.Shape != c.shape || len(d.Entries) != c.entries || loose != c.loose || d.HasIdentifier != c.identifier || d.IsJSON != c.isJSON {
				t.Errorf("got %v, %d entries, %d loose, identifier %v, JSON %v", d.Shape, len(d.Entries), loose, d.HasIdentifier, d.IsJSON)
			}
		})
	}
}

func TestDepthLimit(t *testing.T) {
	for depth, tooDeep := range map[int]bool{ard.MaxDepth: false, ard.MaxDepth + 1: true, 100_000: true} {
		body := []byte(`{"a":` + nest(depth-1, "0") + `,"identifier":"urn:air:a.test:x"}`)
		for _, d := range []*ard.Document{ard.Parse(body), ard.ParseJSONLD(body)} {
			if d.TooDeep != tooDeep || d.IsManifest() == tooDeep || !d.HasIdentifier {
				t.Errorf("depth %d: too deep %v, shape %v, identifier %v", depth, d.TooDeep, d.Shape, d.HasIdentifier)
			}
		}
	}
}

func TestParseJSONLD(t *testing.T) {
	outer := `{"data":{"entries":[` + idOnly + `]},"identifier":"urn:ai:a.test:outer"}`
	escaped := `{"identifier":"urn\u003aair\u003aa.test\u003ax"}`
	for _, c := range []struct {
		name, block, want string
		identifier        bool
	}{
		{"object", idOnly, idOnly, true},
		{"graph", `{"@graph":[{"identifier":"sku","type":"x"},` + idOnly + `,{"a":{"b":[` + idOnly + `]}},{}]}`, idOnly + idOnly, true},
		{"not into an entry", `[` + idOnly + `,` + outer + `]`, idOnly + outer, true},
		{"escaped", escaped, escaped, true},
		{"schema.org", `{"identifier":"sku","displayName":"x","entries":[]}`, "", false},
		{"another member", `{"@id":"urn:air:a.test:x"}`, "", true},
		{"broken", `[` + idOnly + `,`, "", true},
	} {
		t.Run(c.name, func(t *testing.T) {
			d := ard.ParseJSONLD([]byte(c.block))
			var got strings.Builder
			for _, e := range d.Entries {
				got.Write(e.Raw)
			}
			if got.String() != c.want || d.HasIdentifier != c.identifier || (d.Shape == ard.JSONLD) != (c.want != "") {
				t.Errorf("got %v %s, identifier %v", d.Shape, &got, d.HasIdentifier)
			}
		})
	}
}

func TestKey(t *testing.T) {
	groups := [][]string{
		{idOnly, `{"identifier":"urn:ai:a.test:x","url":"b"}`, `{"identifier":"URN:AIR:a.test:\u0078","version":null}`},
		{`{"identifier":"urn:air:a.test:x","version":"1"}`, `{"identifier":"urn:air:a.test:x","version":1.0}`},
		{`{"identifier":"urn:air:a.test:x1"}`},
		{`{"identifier":"urn:air:a.test:X"}`},
		{`{"a":1,"b":"c"}`, `{ "b":"\u0063", "a":1.0 }`},
		{`{"identifier":"","a":1}`},
		{`{"identifier":"","a":2}`},
		{`0`},
	}
	seen := map[ard.Key]bool{}
	for _, group := range groups {
		key := ard.Entry{Raw: []byte(group[0])}.Key()
		if seen[key] {
			t.Errorf("%s has the key of another entry", group[0])
		}
		seen[key] = true
		for _, same := range group[1:] {
			if (ard.Entry{Raw: []byte(same)}).Key() != key {
				t.Errorf("%s differs from %s", same, group[0])
			}
		}
	}
}
