package domains

import (
	"errors"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestNormalize(t *testing.T) {
	for text, want := range map[string]string{
		"\tExample.TEST.\n":                       "example.test",
		"HTTPS://user:pw@www.a.test:8443/p?q=1#f": "www.a.test",
		"//a.test/x":                              "a.test",
		"a.test:443":                              "a.test",
		"a.test/@someone":                         "a.test",
		"a.test/?next=https://b.test":             "a.test",
		"a.test?from=b.test":                      "a.test",
		"a.test/web/2026/https://b.test/x,y":      "a.test",
		"*.a.test":                                "a.test",
		".a.test":                                 "a.test",
		"Bücher.test":                             "xn--bcher-kva.test",
		"bu\u0308cher.test":                       "xn--bcher-kva.test",
		"faß.test":                                "xn--fa-hia.test",
		"ａ。test":                                  "a.test",
		"пример.рф":                               "xn--e1afmkfd.xn--p1ai",
		"r3---sn_x.163.test":                      "r3---sn_x.163.test",
	} {
		if got, err := Normalize(text); got != want || err != nil {
			t.Errorf("Normalize(%q) = %q, %v; want %q", text, got, err, want)
		}
	}
}

func TestNormalizeRefuses(t *testing.T) {
	for text, want := range map[string]error{
		"":                                 errEmpty,
		"domain":                           errOneLabel,
		"a..test":                          errEmptyLabel,
		"-a.test":                          errHyphen,
		"a.test b.test":                    errSpace,
		"a.test:port":                      errCharacter,
		"a.*.test":                         errCharacter,
		"info@a.test":                      errEmail,
		"mailto:info@a.test":               errEmail,
		"192.0.2.1":                        errAddress,
		"http://[2001:db8::1]:80/":         errAddress,
		"2001:db8::1":                      errAddress,
		"www.st?dtwerke.test":              errLostLetter,
		"a.test/;https://b.test":           errSeveral,
		"shop.caf?.test":                   errLostLetter,
		"https://www.example.??":           errLostLetter,
		"https://a.test/;https://b.test/":  errSeveral,
		"v1.2":                             errEnding,
		"e.g.":                             errEnding,
		"android-app://com.example":        errScheme,
		"b\xfccher.test":                   errEncoding,
		strings.Repeat("a", 64) + ".test":  errTooLong,
		strings.Repeat("a.", 125) + "test": errTooLong,
	} {
		if got, err := Normalize(text); !errors.Is(err, want) {
			t.Errorf("Normalize(%q) = %q, %v; want %v", text, got, err, want)
		}
	}
}

var anyName = rapid.StringMatching(`([a-z0-9]([a-z0-9-]{0,6}[a-z0-9])?\.){1,3}test`)

func TestEverySpellingGivesTheName(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		name := anyName.Draw(t, "name")
		text := rapid.StringMatching(`(https?://)?(\*\.)?`).Draw(t, "before") + strings.ToUpper(name) +
			rapid.StringMatching(`\.?(:\d{1,4})?((/|#|\?q=)[!-9<-~]*)?`).Draw(t, "after")
		if got, err := Normalize(text); got != name {
			t.Fatalf("Normalize(%q) = %q, %v", text, got, err)
		}
	})
}
