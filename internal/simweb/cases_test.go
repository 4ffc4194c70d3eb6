package simweb

import (
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
	"pgregory.net/rapid"
)

func TestEmbeddedCasesParseAndAreFresh(t *testing.T) {
	for _, text := range []string{routesYAML, faultsYAML} {
		if _, err := ParseCases(text); err != nil {
			t.Error(err)
		}
	}
	Faults()[0].Site.HTTP["*"].Status = 200
	if got := Faults()[0].Site.HTTP["*"].Status; got != 403 {
		t.Errorf("a change to one copy reached the next: status %d", got)
	}
}

func buildFrom(text string) error {
	cases, err := ParseCases(text)
	if err == nil {
		_, err = build(Options{Cases: cases})
	}
	return err
}

func TestBadCasesNameTheCause(t *testing.T) {
	for text, cause := range map[string]string{
		`[{domain: a.test, adr: hang}]`:  "field adr",
		`! 0`:                            "cannot unmarshal",
		`[{domain: a.test, addr: hung}]`: `addr "hung"`,
		`[{domain: a.test, http: {/: {then: {fault: slow}}}}]`:      `fault "slow"`,
		`[{domain: a.test, http: {/: {status: 42}}}]`:               "status 42",
		`[{domain: a.test}, {domain: b.test, hosts: {a.test: {}}}]`: "defined twice",
		`[{domain: A.test}]`:                                          "lower-case",
		`[{about: nameless}]`:                                         `host ""`,
		`[{domain: a.test, dns: ["{d}. A nowhere"]}]`:                 "nowhere",
		`[{domain: a.test, dns: [""]}]`:                               "no record",
		`[{domain: a.test, want: {status: serving, found: [links]}}]`: `route "links"`,
		`[{domain: a.test, want: {entries: 1}}]`:                      "no status",
	} {
		if err := buildFrom(text); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s: got %v, want an error with %s", text, err, cause)
		}
	}
	for _, opts := range []Options{
		{DNSLoss: 101}, {Bulk: Bulk{Size: -1}}, {Bulk: Bulk{HangPct: 101}}, {Bulk: Bulk{LamePct: -1}}, {Bulk: Bulk{SlowPct: 101}},
		{Bulk: Bulk{SlowPct: 1, Varied: true}}, {Bulk: Bulk{Size: maxVaried + 1, Varied: true}},
	} {
		if _, err := build(opts); err == nil {
			t.Errorf("%+v was accepted", opts)
		}
	}
}

func TestCasesSurviveYAML(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		path := rapid.StringMatching(`/[a-z.?=]{0,9}`).Draw(t, "path")
		sent := Reply{Status: rapid.IntRange(200, 599).Draw(t, "status"), Body: rapid.StringMatching(`[ -~]{0,30}`).Draw(t, "body")}
		text, err := yaml.Marshal([]Case{{Domain: "a.test", Site: Host{HTTP: site{path: &sent}}}})
		if err != nil {
			t.Fatal(err)
		}
		cases, err := ParseCases(string(text))
		if err != nil {
			t.Fatal(err)
		}
		if got := cases[0].Site.HTTP[path]; got.Status != sent.Status || got.Body != sent.Body {
			t.Fatalf("%s gave %+v", text, got)
		}
	})
}

func FuzzParseCases(f *testing.F) {
	f.Add(`[{domain: a.test, dns: ["{d}. TXT x"], hosts: {"b.{d}": null}, http: {/: null, /m: {body: "{manifest 2}"}}}]`)
	f.Fuzz(func(t *testing.T, text string) {
		if first, second := buildFrom(text), buildFrom(text); (first == nil) != (second == nil) {
			t.Errorf("the same text gave %v, then %v", first, second)
		}
	})
}
