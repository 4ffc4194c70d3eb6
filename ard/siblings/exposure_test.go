package siblings

import (
	"strings"
	"testing"
)

func TestACredentialIsFoundAnywhereInALongString(t *testing.T) {
	token, filler := "sk-"+strings.Repeat("a1", 12), strings.Repeat("task-list ", maxToken)
	for name, c := range map[string]struct {
		text string
		want bool
	}{
		"after much text":    {filler + token, true},
		"between quotes":     {"use «" + token + "»", true},
		"longer than any":    {token + strings.Repeat("a1", maxToken), true},
		"private key":        {filler + "-----BEGIN EC PRIVATE KEY-----", true},
		"inside a word":      {"ta" + token, false},
		"placeholder":        {token + "EXAMPLE", false},
		"much harmless text": {filler, false},
	} {
		if got := holdsSecret("description", c.text); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
