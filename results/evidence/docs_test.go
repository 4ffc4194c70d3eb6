package evidence

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestEveryReasonIsDocumented(t *testing.T) {
	page, err := os.ReadFile("../../docs/verdicts.md")
	if err != nil {
		t.Fatal(err)
	}
	_, table, _ := strings.Cut(string(page), "\n## Reasons\n")
	var documented []string
	for _, row := range regexp.MustCompile("(?m)^\\| `(\\w+)` \\|[^|]+\\|([^|]+)\\|").FindAllStringSubmatch(table, -1) {
		documented = append(documented, row[1])
		var reason Reason
		if again := strings.TrimSpace(row[2]) == "yes"; reason.UnmarshalText([]byte(row[1])) == nil && again != reason.Transient() {
			t.Errorf("the table is wrong about a second try after %s", reason)
		}
	}
	if want := slices.Concat(reasonNames[1:], []string{httpPrefix + "NNN"}); !slices.Equal(documented, want) {
		t.Errorf("the table lists\n%v, want\n%v", documented, want)
	}
}
