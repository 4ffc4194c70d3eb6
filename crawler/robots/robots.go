// Package robots reads robots.txt as RFC 9309 defines it, and its Agentmap lines.
package robots

import (
	"slices"
	"strconv"
	"strings"
)

// MaxBytes is how much of a file must be read. The RFC lets a crawler ignore the rest.
const MaxBytes = 512 << 10

// File holds the rules that apply to one crawler. The zero value allows everything.
type File struct {
	rules []rule
	// Agentmaps are the values of the file's Agentmap lines, as written.
	Agentmaps []string
	// OptOut says that the file names the crawler, and forbids it everything.
	OptOut bool
}

type rule struct {
	pattern string
	allow   bool
}

// Parse reads the groups for the product token or, if there is none, those for every crawler.
func Parse(text, token string) File {
	var file File
	var anyones []rule
	var named, forUs, forAnyone, inRules bool
	for line := range strings.FieldsFuncSeq(strings.TrimPrefix(text, "\ufeff"), func(r rune) bool { return r == '\n' || r == '\r' }) {
		line, _, _ = strings.Cut(line, "#")
		field, value, ok := strings.Cut(line, ":")
		if !ok {
			continue
		}
		field, value = strings.ToLower(strings.Trim(field, " \t")), strings.Trim(value, " \t")
		switch field {
		case "user-agent":
			if inRules {
				forUs, forAnyone, inRules = false, false, false
			}
			forUs = forUs || strings.EqualFold(productToken(value), token)
			forAnyone = forAnyone || value == "*" || strings.HasPrefix(value, "* ")
			named = named || forUs
		case "allow", "disallow":
			inRules = true
			switch {
			case value == "":
			case forUs:
				file.rules = append(file.rules, rule{normalize(value, true), field == "allow"})
			case forAnyone:
				anyones = append(anyones, rule{normalize(value, true), field == "allow"})
			}
		case "agentmap":
			if value != "" {
				file.Agentmaps = append(file.Agentmaps, strings.Clone(value))
			}
		}
	}
	if !named {
		file.rules = anyones
	}
	file.OptOut = named && slices.ContainsFunc(file.rules, rule.matchesAll) && !slices.ContainsFunc(file.rules, rule.isException)
	return file
}

func (r rule) matchesAll() bool {
	rest := strings.TrimPrefix(strings.TrimLeft(r.pattern, "*"), "/")
	return strings.Trim(rest, "*") == "" || strings.HasSuffix(r.pattern, "*$") && strings.Trim(rest, "*") == "$"
}

func (r rule) isException() bool { return r.allow && r.pattern != "/robots.txt" }

func productToken(agent string) string {
	end := strings.IndexFunc(agent, func(r rune) bool { return !isLetter(r) && r != '_' && r != '-' })
	if end < 0 {
		return agent
	}
	return agent[:end]
}

func isLetter(r rune) bool { return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' }

// Allows reports whether the path, with its query, may be fetched. The longest matching rule
// decides, and Allow wins a tie.
func (f *File) Allows(path string) bool {
	if len(f.rules) == 0 || path == "/robots.txt" {
		return true
	}
	path = normalize(path, false)
	best := rule{allow: true}
	for _, r := range f.rules {
		better := len(r.pattern) > len(best.pattern) || len(r.pattern) == len(best.pattern) && r.allow
		if better && matches(r.pattern, path) {
			best = r
		}
	}
	return best.allow
}

func matches(pattern, path string) bool {
	pattern, anchored := strings.CutSuffix(pattern, "$")
	piece, pattern, wild := strings.Cut(pattern, "*")
	path, ok := strings.CutPrefix(path, piece)
	for ok && wild {
		if piece, pattern, wild = strings.Cut(pattern, "*"); anchored && !wild {
			return strings.HasSuffix(path, piece)
		}
		_, path, ok = strings.Cut(path, piece)
	}
	return ok && (!anchored || path == "")
}

// normalize gives each octet one spelling. Only in a pattern do * and a final $ keep a meaning.
func normalize(text string, pattern bool) string {
	const upperHex = "0123456789ABCDEF"
	out := make([]byte, 0, len(text))
	for i := 0; i < len(text); i++ {
		c := text[i]
		special := pattern && (c == '*' || c == '$' && i == len(text)-1)
		escape := c <= ' ' || c >= 0x7f || (c == '*' || c == '$') && !special
		if c == '%' && i+2 < len(text) {
			if octet, err := strconv.ParseUint(text[i+1:i+3], 16, 8); err == nil {
				c, i = byte(octet), i+2
				escape = !isLetter(rune(c)) && strings.IndexByte("0123456789-._~", c) < 0
			}
		}
		if escape {
			out = append(out, '%', upperHex[c>>4], upperHex[c&15])
		} else {
			out = append(out, c)
		}
	}
	return string(out)
}
