package crawler

import (
	"iter"
	"slices"
	"strings"
)

// UsualLabels are those of the subdomains at which sites most often publish.
var UsualLabels = []string{"www", "mcp", "api", "developers", "developer", "docs", "agents", "ai"}

// hints weighs the words that suggest a place for developers or agents.
var hints = map[string]int{
	"ard": 4, "mcp": 4, "agent": 4, "agents": 4, "agentic": 4,
	"developer": 3, "developers": 3, "dev": 3, "entwickler": 3, "desarrolladores": 3, "developpeurs": 3,
	"desenvolvedores": 3, "sviluppatori": 3, "ontwikkelaars": 3,
	"api": 2, "apis": 2, "ai": 2, "docs": 2, "documentation": 2, "openapi": 2, "llm": 2, "llms": 2,
	"app": 1, "sdk": 1, "sdks": 1, "integrations": 1, "platform": 1, "tools": 1, "skills": 1, "catalog": 1, "registry": 1,
}

// developerInOtherScripts holds the word for languages whose words bestHint cannot split, or spell.
var developerInOtherScripts = []string{"開発者", "开发者", "開發者", "개발자", "азработчик", "éveloppeur"}

// mailAndFileLabels begin the names of hosts that serve mail or files, which many certificates and pages name.
var mailAndFileLabels = []string{
	"mail", "webmail", "smtp", "imap", "pop", "mx", "autodiscover", "autoconfig", "cpanel", "cpcalendars", "cpcontacts", "webdisk", "whm",
	"ftp", "cdn", "static", "assets", "img", "images", "media",
}

func servesMailOrFiles(host string) bool {
	label, _, _ := strings.Cut(host, ".")
	return slices.Contains(mailAndFileLabels, strings.TrimRight(label, "0123456789-"))
}

// bestHint returns the weight of the best hint in the text, and the number of its words.
func bestHint(text string) (weight, words int) {
	var buffer [16]byte
	word := buffer[:0]
	for i := 0; i <= len(text); i++ {
		if i < len(text) && text[i]|0x20 >= 'a' && text[i]|0x20 <= 'z' {
			word = append(word, text[i]|0x20)
		} else if len(word) > 0 {
			weight, words, word = max(weight, hints[string(word)]), words+1, word[:0]
		}
	}
	const longestLabel = 40
	if len(text) <= longestLabel && slices.ContainsFunc(developerInOtherScripts, func(word string) bool { return strings.Contains(text, word) }) {
		weight = max(weight, hints["developer"])
	}
	return weight, max(words, 1)
}

const (
	// maxWords is the length of the longest text in which a hint counts.
	maxWords = 5
	// weakestHint is the greatest likelihood that a hint of weight 1 gives.
	weakestHint = maxWords
)

// likelihood is 0 unless one of the texts, such as a path and a link's label, suggests a place for
// developers. A short text counts for more, and a long one, such as a headline about AI, for nothing.
func likelihood(texts ...string) (best int) {
	for _, text := range texts {
		if weight, words := bestHint(text); weight > 0 && words <= maxWords {
			best = max(best, weight*maxWords+1-words)
		}
	}
	return best
}

// hostsUnder yields the names in a text that end in a dot and the domain.
func hostsUnder(text, domain string) iter.Seq[string] {
	inLabel := func(c byte) bool {
		return c >= 'a' && c <= 'z' || c >= 'A' && c <= 'Z' || c >= '0' && c <= '9' || c == '-'
	}
	return func(yield func(string) bool) {
		suffix := "." + domain
		for rest := text; ; {
			before, after, found := strings.Cut(rest, suffix)
			if rest = after; !found {
				return
			}
			start := len(before)
			for start > 0 && (inLabel(before[start-1]) || before[start-1] == '.') {
				start--
			}
			after = strings.TrimPrefix(after, ".")
			if goesOn := len(after) > 0 && inLabel(after[0]); start < len(before) && !goesOn && !yield(strings.ToLower(before[start:])+suffix) {
				return
			}
		}
	}
}
