package report

import (
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/ardprobe/ardprobe/domains"
	"github.com/ardprobe/ardprobe/results"
)

// checkWritable fails if a report cannot be written, or would send a terminal more than text.
func checkWritable(t *testing.T, r *Report) {
	t.Helper()
	written(t, WriteJSON, r)
	text := written(t, WriteText, r)
	if !utf8.ValidString(text) || strings.ContainsFunc(text, func(c rune) bool { return c != '\n' && unicode.IsControl(c) }) {
		t.Errorf("a terminal would be sent %q", text)
	}
}

func FuzzReadRule(f *testing.F) {
	s, run := stored(f, tempStore(f), record(results.Full), disputed()...)
	f.Add("name: a\nhost: listed\npaths: [ard_json, link, dns]\nbody: entries_array\nmax_redirects: 0\nunit: registrable_domains\ndenominator: answered")
	f.Add(`{"description":"\u001b[2J","source":"\u0007","assumed":["\r"],"content_type":"\u009b","published":[{"first_rank":1,"last_rank":4294967295,"domains":9,"serving":9}]}`)
	f.Add("name: !!binary /w==\npaths: [~]\npublished: [~]")
	f.Add("paths: [99]\nunit: independent_publishers")
	f.Add("assumed: &a [x]\npaths: *a")
	f.Fuzz(func(t *testing.T, text string) {
		rule, err := ReadRule("mine.yaml", strings.NewReader(text))
		if err != nil {
			contains(t, err.Error(), "mine.yaml is not a counting rule")
			return
		}
		r := build(t, s, run, Options{As: rule})
		checkWritable(t, r)
		if r.AsRule.Result == nil {
			return
		}
		count := r.AsRule.Result.Count
		for _, step := range r.AsRule.Result.Walk {
			count += step.Added - step.Removed
		}
		equal(t, "the end of the walk", count, r.AllRoutes.Statuses.Serving)
	})
}

func FuzzJoin(f *testing.F) {
	s, run := stored(f, tempStore(f), record(results.Full), publisher("a.test", "a"), publisher("www.a.test", "a"), homeBlocked(publisher("b.test", "b")))
	f.Add("domain,sector\na.test,Bank\nwww.a.test,bank\nb.test,\x1b[2J\xff\n")
	f.Add("\ufeffSector ;Web\r\n\"x\r\ny\";https://www.B.test/x\r\n")
	f.Add(`[{"domain":"b.test"},{"sector":1.5,"domain":"a.test"},{"domain":"c.test","sector":[null]}]`)
	f.Fuzz(func(t *testing.T, table string) {
		join := &Join{Source: domains.Stream("t.csv", strings.NewReader(table))}
		by, err := GroupBy(t.Context(), s, run, []string{"sector"}, join)
		if err != nil {
			return
		}
		r := build(t, s, run, Options{By: by})
		checkWritable(t, r)
		b := r.Breakdowns[0]
		matched, unmatched := 0, 0
		for _, g := range b.Groups {
			matched += g.Domains
		}
		if b.NoValue != nil {
			matched += b.NoValue.Domains
		}
		if b.NoRow != nil {
			unmatched = b.NoRow.Domains
		}
		equal(t, "domains with a row, and without", []int{matched, unmatched}, []int{join.Matched, run.List.Size - join.Matched})
	})
}
