package simweb

import (
	"regexp"
	"strconv"
	"strings"
)

var macro = regexp.MustCompile(`\{(?:(?:manifest|pad) \d{1,6}|entry \w+|d|bom)\}`)

// expand replaces the macros that Case documents.
func expand(s, domain string) string {
	return macro.ReplaceAllStringFunc(s, func(m string) string {
		name, arg, _ := strings.Cut(m[1:len(m)-1], " ")
		n, _ := strconv.Atoi(arg) // The pattern admits only digits where n is used.
		switch name {
		case "manifest":
			return manifest(numberedEntries(n, domain))
		case "pad":
			return "<style>" + strings.Repeat(".a{color:#123}\n\n", n*64) + "</style>"
		case "entry":
			return entry(arg, domain)
		case "bom":
			return "\ufeff"
		}
		return domain
	})
}

func entry(name, domain string) string {
	return `{"identifier":"urn:air:` + domain + `:server:` + name + `","displayName":"Tool ` + name +
		`","type":"application/mcp-server-card+json","url":"https://` + domain + `/cards/` + name +
		`.json","representativeQueries":["list open orders","cancel an order"]}`
}

func numberedEntries(n int, domain string) []string {
	entries := make([]string, n)
	for i := range entries {
		entries[i] = entry("e"+strconv.Itoa(i), domain)
	}
	return entries
}

func manifest(entries []string) string {
	return `{"specVersion":"1.0","entries":[` + strings.Join(entries, ",") + `]}`
}
