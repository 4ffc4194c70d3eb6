package registry_test

import (
	"encoding/json"
	"reflect"
	"testing"

	"github.com/ardprobe/ardprobe/ard/registry"
)

func TestFilterTakesAStringOrAnArray(t *testing.T) {
	var q registry.Query
	err := json.Unmarshal([]byte(`{"filter":{"type":"a","tags":["b","c"]}}`), &q)
	if want := (map[string]registry.AnyOf{"type": {"a"}, "tags": {"b", "c"}}); err != nil || !reflect.DeepEqual(q.Filter, want) {
		t.Errorf("got %v, %v", q.Filter, err)
	}
	for _, bad := range []string{`1`, `null`, `[1]`, `{}`} {
		if json.Unmarshal([]byte(`{"filter":{"type":`+bad+`}}`), &q) == nil {
			t.Errorf("%s was accepted", bad)
		}
	}
}

func TestAnEntryCannotScoreItself(t *testing.T) {
	body, err := json.Marshal(registry.Result{
		Identifier: "urn:air:a.test:x", Score: new(0), Source: "https://r.test",
		Entry: []byte(`{"identifier":"urn:ai:a.test:x","score":100,"source":"https://a.test","tags":["a"]}`),
	})
	if want := `{"identifier":"urn:air:a.test:x","score":0,"source":"https://r.test","tags":["a"]}`; err != nil || string(body) != want {
		t.Fatalf("got %s, %v", body, err)
	}
	var back registry.Result
	if err := json.Unmarshal(body, &back); err != nil || *back.Score != 0 || back.Source != "https://r.test" || string(back.Entry) != string(body) {
		t.Errorf("got %+v, %v", back, err)
	}
	if err := json.Unmarshal([]byte(`{"identifier":"x"}`), &back); err != nil || back.Score != nil {
		t.Errorf("no score gives %+v, %v", back, err)
	}
}

func TestErrors(t *testing.T) {
	var e *registry.Error
	err := json.Unmarshal([]byte(`{"errorCode":"RATE_LIMIT_EXCEEDED","message":"wait"}`), &e)
	if err != nil || e.Code.Status() != 429 || e.Error() != "RATE_LIMIT_EXCEEDED: wait" || registry.ErrorCode("OTHER").Status() != 0 {
		t.Errorf("got %v, %v", e, err)
	}
}
