package simweb_test

import (
	"strings"
	"testing"
)

const scoredCase = `
- domain: a.test
  http: {/m: {status: 429, then: {never: true}}}
  want: {status: serving|unknown, found: [link], routes: {dns: broken}, reasons: {dns: nxdomain|http_404}, entries: 2}`

const rightRow = `{"domain":"a.test","rank":1,"status":"serving","entries":2,"routes":{"link":{"outcome":"found"},
"dns":{"outcome":"broken","reason":"nxdomain"},"ard_json":{"outcome":"absent","reason":"a"},
"ai_catalog_json":{"outcome":"absent","reason":"b"},"json_ld":{"outcome":"absent","reason":"c"},"dns_sd":{"outcome":"absent","reason":"f"},"agentmap":{"outcome":"absent","reason":"d"}}}
`

func (v *visitor) score(rows string) string {
	v.t.Helper()
	wrong, err := v.Score(strings.NewReader(rows))
	if err != nil {
		v.t.Fatal(err)
	}
	return strings.Join(wrong, "\n")
}

func TestScore(t *testing.T) {
	v := visitCases(t, scoredCase)
	equal(t, "the right row", v.score(rightRow), "")
	edit := func(from, to string) string { return strings.Replace(rightRow, from, to, 1) }
	for rows, fault := range map[string]string{
		"":                                  "0 rows",
		rightRow + rightRow:                 "2 rows",
		rightRow + edit("a.test", "b.test"): `"b.test" has a row but is not listed`,
		edit("serving", "no_site"):          `status "no_site"`,
		edit(`"entries":2`, `"entries":3`):  "3 entries",
		edit("absent", "found"):             "ard_json is found",
		edit("broken", "absent"):            `dns is "absent"`,
		edit("nxdomain", "timeout"):         `dns has reason "timeout"`,
		edit(`,"reason":"c"`, ""):           "json_ld lacks",
	} {
		if got := v.score(rows); !strings.Contains(got, fault) || strings.Contains(got, "\n") {
			t.Errorf("got %q, want one message with %q", got, fault)
		}
	}
	if _, err := v.Score(strings.NewReader(rightRow + "{")); err == nil || !strings.Contains(err.Error(), "row 2") {
		t.Errorf("a cut file gave %v", err)
	}
}

func TestScoreSeesTrespass(t *testing.T) {
	v := visitCases(t, scoredCase)
	v.get("https://a.test/m")
	equal(t, "after the allowed request", v.score(rightRow), "")
	v.get("https://a.test/m")
	equal(t, "after the second", v.score(rightRow), "a.test: requested /m on a.test again (a case)")
}
