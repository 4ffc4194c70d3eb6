package quality_test

import (
	"crypto/sha256"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/ardprobe/ardprobe/internal/ordered"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
	"github.com/ardprobe/ardprobe/results/quality"
	"github.com/ardprobe/ardprobe/results/store"
	"github.com/ardprobe/ardprobe/results/store/storetest"
)

var record = flag.Bool("record", false, "record the frozen verdicts or grades of a version that was raised")

// TestFrozen judges the released evidence under every method.
func TestFrozen(t *testing.T) {
	s, err := store.Open(storetest.FixtureFile(t, "released.db"))
	storetest.Check(t, err)
	run, err := s.Run(1)
	storetest.Check(t, err)
	verdicts := []string{fmt.Sprint("rules ", results.Rules)}
	// Grades follow from verdicts, so either version may move them.
	grades := []string{quality.Versions().String()}
	for method := range results.Published + 1 {
		for row, err := range ordered.Each(s.Rejudge(t.Context(), run, method)) {
			storetest.Check(t, err)
			verdicts = append(verdicts, fmt.Sprint(row.Domain, " ", method, ": ", describeVerdict(&row.Row, run)))
			if method == results.Full {
				grades = append(grades, row.Domain+": "+describeGrades(&row.Row))
			}
		}
	}
	checkFrozen(t, "testdata/verdicts.txt", "results.Rules", verdicts)
	checkFrozen(t, "testdata/grades.txt", "quality.Version", grades)
}

func describeVerdict(row *results.Row, run *store.Run) string {
	text := fmt.Sprint(row.Status, " ", row.Entries)
	for route := range run.KnownRoutes.Set().All() {
		if row.Reasons[route] != evidence.NotInMethod {
			text += fmt.Sprint(" ", row.Outcomes[route], "/", row.Reasons[route])
		}
	}
	text += fmt.Sprint(" any200=", row.Any200, " loose=", row.Loose)
	if len(row.Sources) > 0 {
		sources, _ := json.Marshal(row.Sources)
		text += fmt.Sprintf(" partly=%v sources=%.4x", row.PartlySeen, sha256.Sum256(sources))
	}
	return text
}

func describeGrades(row *results.Row) (text string) {
	if q := row.Quality; q != nil {
		text = fmt.Sprint(q.Ladder, q.Findings, " nested=", q.NestedEntries, "/", q.NestedUnseen, " ")
	}
	for _, sibling := range row.Siblings {
		text += fmt.Sprint(sibling.Outcome, "/", sibling.Reason, sibling.URL, " ")
	}
	return strings.TrimSpace(text)
}

// checkFrozen compares lines, of which the first is their version, with a file. It never records
// other lines under the same version.
func checkFrozen(t *testing.T, path, version string, lines []string) {
	text, err := os.ReadFile(path)
	storetest.Check(t, err)
	frozen := strings.Split(strings.TrimSpace(string(text)), "\n")
	switch {
	case frozen[0] != lines[0] && *record:
		storetest.Check(t, os.WriteFile(path, []byte(strings.Join(lines, "\n")+"\n"), 0o600))
	case frozen[0] != lines[0]:
		t.Errorf("%s is of %s: run 'go test ./results/quality -run Frozen -record', and review its changes", path, frozen[0])
	case !slices.Equal(frozen, lines):
		for i := range min(len(frozen), len(lines)) {
			if frozen[i] != lines[i] {
				t.Logf("\nwas %s\nnow %s", frozen[i], lines[i])
			}
		}
		t.Errorf("the released evidence no longer gives %s: if that is meant, raise %s", path, version)
	}
}
