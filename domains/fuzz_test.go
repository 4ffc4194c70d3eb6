package domains

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"testing"
)

func FuzzRecordAgreesWithUnmarshal(f *testing.F) {
	for _, seed := range []string{
		`{"domain":"a.test","rank":1}`, `"a.test"`, `{"Domain":"b.test","domain":"\u0061.test","DOMAIN":7}`, `{"domain":null}`,
		`{"x":{"domain":"b.test"},"domain":"a.test","rank":"2"}`, `{"domain":"a.test"} 1`, `{"domain":"a.test",}`, `{"domain":"a.test"`, `[]`,
		`{"domain":"a.test\nb.test"}`, `{"dns_names":["a.test",7,null,["b.test"]]}`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, record []byte) {
		record = bytes.TrimSpace(record)
		names, rank, err := new(recordDecoder).decode(record, nameMembers)
		if err == nil && !json.Valid(record) {
			t.Fatalf("took %q from text that is no JSON", names)
		}
		var members map[string]json.RawMessage
		var want string
		if json.Unmarshal(record, &members) != nil || json.Unmarshal(members["domain"], &want) != nil {
			return
		}
		// Lines are split and trimmed, and nothing else is lost.
		sameText := slices.Equal(strings.Fields(strings.Join(names, "\n")), strings.Fields(want))
		if err != nil || !sameText || members["rank"] != nil && !bytes.Equal(rank, members["rank"]) {
			t.Errorf("got %q, rank %s, error %v; want %q, rank %s", names, rank, err, want, members["rank"])
		}
	})
}

func FuzzANameIsNormalOnceAndExcludesItself(f *testing.F) {
	for _, seed := range []string{"A.test.", "https://www.b.test:8443/x", "*.Bücher.test", "192.0.2.77/24 # by mail\n[2001:db8::1]:443"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if exclusions, err := ParseExclusions(strings.NewReader(text)); err == nil && exclusions.HasName("") {
			t.Error("the empty name is excluded")
		}
		name, err := Normalize(text)
		if err != nil {
			return
		}
		if again, err := Normalize(name); again != name {
			t.Errorf("%q becomes %q, error %v", name, again, err)
		}
		if exclusions, err := ParseExclusions(strings.NewReader(name)); err != nil || !exclusions.HasName("www."+name) {
			t.Errorf("%q does not exclude its subdomain; error %v", name, err)
		}
	})
}
