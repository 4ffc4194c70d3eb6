package robots_test

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/jimsmart/grobotstxt"
	"pgregory.net/rapid"

	"github.com/ardprobe/ardprobe/crawler/robots"
)

const token = "ardprobe"

func allows(text, path string) bool {
	file := robots.Parse(text, token)
	return file.Allows(path)
}

func TestRules(t *testing.T) {
	const anyone = "User-agent: *\n"
	for _, c := range []struct {
		name, text, path string
		allowed          bool
	}{
		{"a rule outside any group", "Disallow: /\n", "/", true},
		{"an empty rule", anyone + "Disallow:\n", "/", true},
		{"the file itself", anyone + "Disallow: /\n", "/robots.txt", true},
		{"a tie goes to Allow", anyone + "Disallow: /a\nAllow: /a\n", "/a", true},
		{"a wildcard is anchored at the start", anyone + "Disallow: /ard*.json\n", "/.well-known/ard.json", true},
		{"the query counts", anyone + "Disallow: /*?\n", "/m?a=1", false},
		{"our empty group outranks everyone's", anyone + "Disallow: /\nUser-agent: ardprobe\nDisallow:\n", "/", true},
		{"a version after the token", "User-agent: ArdProbe/1.0\nDisallow: /\n", "/", false},
		{"a longer token", "User-agent: ardprobe-next\nDisallow: /\n", "/", true},
		{"an Agentmap does not end a group", anyone + "Agentmap: /m\nDisallow: /\n", "/", false},
		{"a mark and old Mac line ends", "\ufeffUser-agent: *\rDisallow: /\r", "/", false},
		{"an escaped letter", anyone + "Disallow: /%61rd\n", "/ard", false},
		{"an escaped slash is no slash", anyone + "Disallow: /a%2fb\n", "/a/b", true},
		{"the case of an escape", anyone + "Disallow: /a%2fb\n", "/a%2Fb", false},
		{"raw UTF-8", anyone + "Disallow: /é\n", "/%C3%A9", false},
		{"an escaped star is literal", anyone + "Disallow: /a%2A\n", "/ab", true},
		{"a dollar inside is literal", anyone + "Disallow: /a$b\n", "/a$b", false},
		{"index.html is not the home page", anyone + "Disallow: /\nAllow: /index.html\n", "/", false},
		{"many stars", anyone + "Disallow: /" + strings.Repeat("*a", 2000) + "b\n", "/" + strings.Repeat("a", 4000), true},
	} {
		if got := allows(c.text, c.path); got != c.allowed {
			t.Errorf("%s: %s allowed is %v", c.name, c.path, got)
		}
	}
}

func TestAgentmapsStayAsWritten(t *testing.T) {
	file := robots.Parse("agentmap:/a%2f.json # ours\nUser-agent: other\n AGENTMAP : https://b.test/é \nAgentmap:\n#Agentmap: /c\n", token)
	if want := []string{"/a%2f.json", "https://b.test/é"}; !slices.Equal(file.Agentmaps, want) {
		t.Errorf("got %q, want %q", file.Agentmaps, want)
	}
}

// The generated files leave out escapes and index.html, where the oracle departs from the RFC.
func agreesWithOracle(t *rapid.T) {
	pick := func(choices ...string) string { return rapid.SampledFrom(choices).Draw(t, "choice") }
	var text strings.Builder
	for range rapid.IntRange(0, 12).Draw(t, "lines") {
		text.WriteString(pick("", " ", "\t"))
		switch colon := pick(":", ": ", " :\t"); pick("agent", "rule", "rule", "rule", "other") {
		case "agent":
			text.WriteString(pick("User-agent", "user-AGENT") + colon + pick("*", "*", "ardprobe", "ARDProbe/2", "ard", "ardprobe_x", "other", ""))
		case "rule":
			text.WriteString(pick("Allow", "Disallow", "DISALLOW") + colon + rapid.StringMatching(`([/*][ab/?*]{0,4}\$?)?`).Draw(t, "pattern"))
		default:
			text.WriteString(pick("", "# Disallow: /", "Crawl-delay: soon", "Sitemap: /s.xml", "Agentmap: /m.json", "<html>"))
		}
		text.WriteString(pick("", " ", " # note") + pick("\n", "\r\n", "\r"))
	}
	for _, path := range rapid.SliceOfN(rapid.StringMatching(`/[ab/?]{0,5}`), 1, 8).Draw(t, "paths") {
		if got := allows(text.String(), path); got != grobotstxt.AgentAllowed(text.String(), token, "https://site.test"+path) {
			t.Fatalf("%s allowed is %v under %q", path, got, text.String())
		}
	}
}

func TestAgreesWithOracle(t *testing.T) { rapid.Check(t, agreesWithOracle) }

func FuzzAgreesWithOracle(f *testing.F) {
	// The generators skip an input that is too short to draw from.
	f.Add(bytes.Repeat([]byte("long enough"), 500))
	f.Fuzz(rapid.MakeFuzz(agreesWithOracle))
}

// FuzzParse holds that no earlier text can hide a later directive, or a group that names us.
func FuzzParse(f *testing.F) {
	f.Add("User-agent: *\nAllow: /%2a*$\nDisallow: %", "/a%2")
	f.Fuzz(func(t *testing.T, text, path string) {
		file := robots.Parse(text+"\nAgentmap: /last\nUser-agent: ardprobe\nDisallow: *", token)
		if n := len(file.Agentmaps); n == 0 || file.Agentmaps[n-1] != "/last" {
			t.Errorf("the directives are %q", file.Agentmaps)
		}
		mayAllow := strings.Contains(strings.ToLower(text), "allow") || path == "/robots.txt"
		if file.Allows(path) && !mayAllow {
			t.Errorf("%q is allowed", path)
		}
	})
}

func TestOptOut(t *testing.T) {
	for text, want := range map[string]bool{
		"User-agent: ardprobe\nDisallow: /":                              true,
		"User-agent: other\nUser-agent: ARDprobe/1\nDisallow: /*":        true,
		"User-agent: ardprobe\nDisallow: *\nAllow: /robots.txt":          true,
		"User-agent: *\nAllow: /\n\nUser-agent: ardprobe\nDisallow: /*$": true,
		"User-agent: *\nDisallow: /":                                     false,
		"User-agent: ardprobe\nDisallow: /.well-known/":                  false,
		"User-agent: ardprobe\nDisallow: /$":                             false,
		"User-agent: ardprobe\nDisallow: /\nAllow: /.well-known/":        false,
		"User-agent: ardprobe\nDisallow:\n\nUser-agent: *\nDisallow: /":  false,
	} {
		if got := robots.Parse(text, "ardprobe").OptOut; got != want {
			t.Errorf("%q: got %t", text, got)
		}
	}
}

func TestAnOptOutAllowsNoPath(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringMatching(`User-agent: (ardprobe|\*)\n((Disa|A)llow: [/*$a]{0,4}\n){1,3}`).Draw(t, "file")
		path := rapid.StringMatching(`/[/a$b]{0,3}`).Draw(t, "path")
		if file := robots.Parse(text, "ardprobe"); file.OptOut && (file.Allows(path) || !strings.Contains(text, "ardprobe")) {
			t.Fatal("taken for an opt-out")
		}
	})
}
