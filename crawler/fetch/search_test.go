package fetch

import (
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestContainsIsThePlainSearch(t *testing.T) {
	letters := rapid.RuneFrom([]rune("e<_Q"))
	rapid.Check(t, func(t *rapid.T) {
		page, marker := rapid.StringOfN(letters, 0, 24, -1).Draw(t, "page"), rapid.StringOfN(letters, 1, 4, -1).Draw(t, "marker")
		if got := contains([]byte(page), marker); got != strings.Contains(page, marker) {
			t.Fatalf("got %v", got)
		}
	})
}
