package explain

import (
	"os"
	"regexp"
	"testing"
)

func TestEachDocumentedFindingHasWordsAndItsSeverity(t *testing.T) {
	row, code := regexp.MustCompile("(?m)^\\| (`[^|]+) \\|[^|]*\\| (error|warning|note) \\|"), regexp.MustCompile("`([a-z-]+)`")
	manual, err := os.ReadFile("../../docs/validation.md")
	if err != nil {
		t.Fatal(err)
	}
	// The codes of sibling documents come later, and no row counts them.
	manifests := regexp.MustCompile("(?s)^.*?`catalog-shape` .*?\n").FindString(string(manual))
	rows := row.FindAllStringSubmatch(manifests, -1)
	if len(rows) < 30 {
		t.Fatalf("the manual has only %d rows of findings", len(rows))
	}
	for _, cells := range rows {
		for _, name := range code.FindAllStringSubmatch(cells[1], -1) {
			if fault := faults[name[1]]; string(fault.Severity) != cells[2] {
				t.Errorf("%s is %+v, and the manual says %s", name[1], fault, cells[2])
			}
		}
	}
}
