package bundle

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
	"github.com/ardprobe/ardprobe/results/export"
	"github.com/ardprobe/ardprobe/results/quality"
	"github.com/ardprobe/ardprobe/results/store/storetest"
)

// raised is the released bundle as a program of later versions meets it.
func raised(t *testing.T, versions string) []byte {
	file := storetest.Fixture(t, "released-run1.zip")
	return forge(t, forge(t, file, recordName, `"rules": 2`, versions), reportName, `"rules": 2`, versions)
}

func TestTheReleasedBundleIsNeverCalledChanged(t *testing.T) {
	r := verify(t, storetest.Fixture(t, "released-run1.zip"))
	if r.Verdict == Changed || !strings.Contains(r.Headline, "109 of 219") {
		t.Errorf("got %+v", r)
	}
	if r.Record.Run.Versions() == quality.Versions() && (r.Verdict != Verified || r.OtherDetails > 0) {
		t.Errorf("under its own versions: %+v", r)
	}
	// A member that rows lack today makes every row be read back, as a later judge would.
	reread := raised(t, `"rules": 1`)
	reread = forgeSome(t, reread, rowsName, `"worker":`, `"note":1,"worker":`, -1)
	if r := verify(t, reread); r.Verdict == Changed || r.OtherDetails+r.Rejudged != 219 {
		t.Errorf("with every row read back: %+v", r)
	}
}

func TestOlderVersions(t *testing.T) {
	publisher := func(domain string, names ...string) *storetest.Site {
		return storetest.Publisher(domain, storetest.Manifest(domain, names...))
	}
	bundleOf := func(record results.Run, site *storetest.Site) []byte {
		sites := []*storetest.Site{publisher("a.test", "x"), site}
		return writerOf(t, record, 2, func(i int) *storetest.Site { return sites[i] })()
	}
	judgedAs := func(site, as *storetest.Site) *storetest.Site { site.JudgedAs = as; return site }
	same, olderRules := results.Run{}, results.Run{Rules: results.Rules - 1}
	olderGrades := results.Run{Rules: results.Rules, Grades: quality.Version - 1}
	otherReason := judgedAs(storetest.Failing("b.test", evidence.Timeout), storetest.Failing("b.test", evidence.Challenge))
	otherStatus := judgedAs(storetest.Plain("b.test"), storetest.Failing("b.test", evidence.Timeout))
	invented := judgedAs(publisher("b.test", "x"), publisher("a.test", "x"))
	for i, c := range []struct {
		record                   results.Run
		site                     *storetest.Site
		member, old, replacement string
		verdict                  Verdict
		want                     string
	}{
		{olderRules, storetest.Plain("b.test"), "", "", "", Verified, "other reasons, grades or details: 0"},
		{olderRules, otherReason, "", "", "", Verified, "other reasons, grades or details: 1"},
		{olderRules, otherStatus, "", "", "", OtherRules, "b.test was unknown"},
		{olderGrades, otherReason, "", "", "", Changed, "the row of b.test"},
		{same, otherReason, "", "", "", Changed, "the row of b.test"},
		{olderRules, invented, "", "", "", Changed, "names a document that the evidence does not hold"},
		{olderGrades, publisher("b.test", "x"), rowsName, `"nested_entries":0`, `"nested_entries":5`, Verified, "details: 1"},
		{same, publisher("b.test", "x"), rowsName, `"nested_entries":0`, `"nested_entries":5`, Changed, "/quality/nested_entries"},
		{same, publisher("b.test", "x"), rowsName, `"worker":"worker",`, ``, Changed, "has other members"},
		{olderRules, publisher("b.test", "x"), rowsName, `"entries":1,"probed`, `"entries":2,"probed`, OtherRules, "a.test was serving (entries 2"},
		{olderRules, otherStatus, rowsName, `"status":"unknown"`, `"status":"not_serving"`, Changed, "/all_routes"},
		{olderRules, otherStatus, rowsName, `"domain":"b.test"`, `"domain":"c.test"`, Changed, "/domain"},
		{olderRules, otherStatus, reportName, `"serving_any_path": 1`, `"serving_any_path": 2`, Changed, "/totals/serving_any_path"},
		{olderRules, otherStatus, evidenceName, `"domain":"b.test"`, `"domain":"c.test"`, Changed, "not the run's list"},
		{same, publisher("b.test", "x"), reportName, `"headline": "At least`, `"more": [{}], "headline": "No fewer than`, Verified, "At least 2"},
		{same, publisher("b.test", "x"), reportName, `"description": "`, `"more": 1, "description": "Reworded. `, Verified, "At least 2"},
		{same, publisher("b.test", "x"), reportName, `"totals":`, `"sums":`, Changed, "lacks totals"},
		{same, publisher("b.test", "x"), reportName, `"hosts": 2`, `"hosts": 3`, Changed, "hosts"},
		{same, publisher("b.test", "x"), recordName, fmt.Sprint(`"grades": `, quality.Version), `"grades": 999`, OtherRules, "a later ardprobe"},
	} {
		r := verify(t, forge(t, bundleOf(c.record, c.site), c.member, c.old, c.replacement))
		if r.Verdict != c.verdict || !strings.Contains(r.Explain(), c.want) {
			t.Errorf("case %d: want %s and %q, got:\n%s", i, c.verdict, c.want, r.Explain())
		}
	}
}

func TestOnlyTheFirstRejudgedRowsAreNamed(t *testing.T) {
	for _, size := range []int{maxProblems, maxProblems + 1} {
		r := verify(t, writerOf(t, results.Run{Rules: results.Rules - 1}, size, func(i int) *storetest.Site {
			s := storetest.Plain(fmt.Sprintf("s%d.test", i))
			s.JudgedAs = storetest.Failing(s.Domain, evidence.Timeout)
			return s
		})())
		if r.Rejudged != size || len(r.JudgedDifferently) != maxProblems || strings.Contains(r.Explain(), "and 1 more") != (size > maxProblems) {
			t.Errorf("%d rows: %s", size, r.Explain())
		}
	}
}

func TestTheMostTokensInARow(t *testing.T) {
	// The object, its one name and its array take five tokens.
	for zeros, refused := range map[int]bool{maxTokens - 5: false, maxTokens - 4: true} {
		line := `{"x":[0` + strings.Repeat(",0", zeros-1) + "]}"
		if err := decode([]byte(line), new(export.ParsedRow)); (err != nil) != refused {
			t.Errorf("%d tokens: %v", zeros+5, err)
		}
	}
}
