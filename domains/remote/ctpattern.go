package remote

import (
	"errors"
	"path"
	"regexp"
	"slices"
	"strings"
)

// agentWords is the pattern of the names that suggest agents.
const agentWords = "a2a,agent,agentic,agents,aiagent,aiagents,ard,mcp,mcps,mcpserver"

// pattern matches a name if one of its terms does. A term with * is matched against the whole name,
// and any other must stand in it with no letter on either side.
type pattern []string

var patternTerm = regexp.MustCompile(`^[a-z0-9._*-]+$`)

func parsePattern(text string) (pattern, error) {
	var p pattern
	for term := range strings.SplitSeq(strings.ToLower(text), ",") {
		if term = strings.TrimSpace(term); !patternTerm.MatchString(term) {
			// The text is not repeated, since it may be a mistyped URL with a secret.
			return nil, errors.New("a pattern is words, or names with * for any text, with commas between, as in ct:mcp,*.gov; " +
				"it is no regular expression, and takes other scripts as punycode")
		}
		if !strings.Contains(term, "*") && strings.HasPrefix(term, ".") {
			term = "*" + term
		}
		if !strings.Contains(term, "*") && strings.HasSuffix(term, ".") {
			term += "*"
		}
		p = append(p, term)
	}
	slices.Sort(p)
	return slices.Compact(p), nil
}

func (p pattern) String() string { return strings.Join(p, ",") }

func (p pattern) matches(name string) bool {
	return slices.ContainsFunc(p, func(term string) bool {
		if !strings.Contains(term, "*") {
			return hasWord(name, term)
		}
		matched, _ := path.Match(term, name)
		return matched
	})
}

func hasWord(name, word string) bool {
	isLetter := func(i int) bool { return i >= 0 && i < len(name) && name[i] >= 'a' && name[i] <= 'z' }
	for start := 0; ; start++ {
		skipped := strings.Index(name[start:], word)
		if skipped < 0 {
			return false
		}
		if start += skipped; !isLetter(start-1) && !isLetter(start+len(word)) {
			return true
		}
	}
}
