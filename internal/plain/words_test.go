package plain

import (
	"strings"
	"testing"
)

func TestCount(t *testing.T) {
	for n, want := range map[int]string{0: "0 entries", 1: "1 entry", 1234567: "1,234,567 entries"} {
		if got := Count(n, "entry"); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestWrap(t *testing.T) {
	fits, long := strings.Repeat("a", 96), strings.Repeat("b", 120)
	for text, want := range map[string]string{
		"":            "> \n",
		fits + " c":   "> " + fits + " c\n",
		fits + " cc":  "> " + fits + "\n  cc\n",
		long + " c":   "> " + long + "\n  c\n",
		"a\n\x1b[2Jb": `> a\n\x1b[2Jb` + "\n",
	} {
		if got := Wrap("> ", "  ", text); got != want {
			t.Errorf("%q gave %q, want %q", text, got, want)
		}
	}
}
