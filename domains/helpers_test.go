package domains

import (
	"fmt"
	"strings"
	"testing"
)

// read gives the entries of lists as "name" or "name#rank", with spaces between.
func read(t testing.TB, options Options, lists ...string) (string, Summary, error) {
	t.Helper()
	var sources []Source
	for i, list := range lists {
		sources = append(sources, Stream(fmt.Sprint("list", i+1), strings.NewReader(list)))
	}
	var got []string
	summary, err := Read(t.Context(), sources, options, func(entry Entry) error {
		got = append(got, strings.TrimSuffix(fmt.Sprint(entry.Name, "#", entry.Rank), "#0"))
		return nil
	})
	if summary.Lines != summary.Accepted+summary.Duplicate+summary.Skipped || summary.Emitted != len(got) {
		t.Errorf("%d entries, and a summary that does not add up: %+v", len(got), summary)
	}
	return strings.Join(got, " "), summary, err
}

func wantEntries(t *testing.T, want string, options Options, lists ...string) Summary {
	t.Helper()
	got, summary, err := read(t, options, lists...)
	if err != nil || got != want {
		t.Errorf("got %q, error %v; want %q\n%v", got, err, want, summary)
	}
	return summary
}

func wantError(t *testing.T, want string, options Options, lists ...string) {
	t.Helper()
	if got, _, err := read(t, options, lists...); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %.80q, error %v; want an error with %q", got, err, want)
	}
}

// numbered gives n lines, with each one's number from 1 put into format.
func numbered(format string, n int) string {
	var list strings.Builder
	for i := range n {
		fmt.Fprintf(&list, format+"\n", i+1)
	}
	return list.String()
}
