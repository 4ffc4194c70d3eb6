package page

import (
	"regexp"
	"strconv"
	"strings"
)

// longestRefresh is the delay, in seconds, up to which a refresh is a redirect and not a page to read.
const longestRefresh = 5

// refreshValue follows the HTML standard: a delay, a separator, and a URL with or without "url=".
var refreshValue = regexp.MustCompile(`(?is)^\s*(?:(\d+)[\d.]*|\.[\d.]*)(?:\s*[;,]\s*|\s+)(?:url\s*=\s*)?(.*)$`)

// RefreshTarget reads the value of a Refresh header or a meta refresh. It returns the reference, if there
// is one, and whether the browser goes there promptly.
func RefreshTarget(value string) (reference string, prompt bool) {
	parts := refreshValue.FindStringSubmatch(value)
	if parts == nil {
		return "", false
	}
	reference = parts[2]
	if strings.HasPrefix(reference, `"`) || strings.HasPrefix(reference, "'") {
		reference, _, _ = strings.Cut(reference[1:], reference[:1])
	}
	// A number too large to parse comes back as the largest.
	seconds, _ := strconv.ParseUint(parts[1], 10, 32)
	return reference, reference != "" && seconds <= longestRefresh
}
