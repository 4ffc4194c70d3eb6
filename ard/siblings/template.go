package siblings

import (
	"regexp"
	"strings"

	"github.com/ardprobe/ardprobe/ard/internal/jsonview"
)

// maxURL bounds a URL that is expanded or joined to others, so that a small file cannot make a large result.
const maxURL = 8 << 10

// anyValue stands for a variable with no default. It is valid as a host, a port or a path segment.
const anyValue = "0"

var variable = regexp.MustCompile(`\{[^{}]*\}`)

// defaults reads the variables member of an MCP remote or an OpenAPI server.
func defaults(holder jsonview.Index) map[string]string {
	values := map[string]string{}
	for name, definition := range holder.Get("variables").Members() {
		if value := definition.Get("value").Or(definition.Get("default")); value.Kind() == jsonview.String {
			values[string(name)] = value.Text()
		}
	}
	return values
}

// expand fills in the {variables} of a URL, adding at most maxURL bytes.
func expand(template string, values map[string]string) string {
	if !strings.Contains(template, "{") {
		return template
	}
	room := maxURL
	return variable.ReplaceAllStringFunc(template, func(match string) string {
		value, ok := values[match[1:len(match)-1]]
		if !ok || len(value) > room {
			return anyValue
		}
		room -= len(value)
		return value
	})
}
