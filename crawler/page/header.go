package page

import "strings"

// HeaderLinks returns the ARD links among the values of the Link header (RFC 8288).
func HeaderLinks(values []string) []Link {
	var links []Link
	for _, rest := range values {
		for {
			_, target, opened := strings.Cut(rest, "<")
			href, parameters, closed := strings.Cut(target, ">")
			if !opened || !closed {
				break
			}
			var rel string
			rel, rest = readParameters(parameters)
			if relation(rel) != "" {
				links = addLink(links, relation(rel), href)
			}
		}
	}
	return links
}

// readParameters reads up to the comma that ends a link. Only the first rel counts.
func readParameters(text string) (rel, rest string) {
	hasRel := false
	for more := true; more; {
		var parameter string
		parameter, text, more = cutParameter(text)
		name, value, _ := strings.Cut(parameter, "=")
		if !hasRel && strings.EqualFold(strings.TrimSpace(name), "rel") {
			rel, hasRel = value, true
		}
	}
	return rel, text
}

// cutParameter returns the next parameter without its quotes, and whether the link has another.
func cutParameter(text string) (parameter, rest string, more bool) {
	var out strings.Builder
	quoted := false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '"':
			quoted = !quoted
		case c == '\\' && quoted && i+1 < len(text):
			i++
			out.WriteByte(text[i])
		case !quoted && (c == ';' || c == ','):
			return out.String(), text[i+1:], c == ';'
		default:
			out.WriteByte(c)
		}
	}
	return out.String(), "", false
}
