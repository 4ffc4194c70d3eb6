package ard

import (
	"bytes"
	"html"
	"regexp"
	"strings"
)

// maxEscaped bounds the bodies that are read a second time, without their escapes.
const maxEscaped = 1 << 20

var withoutBackslashes = strings.NewReplacer(
	`\\`, `\`, `\"`, `"`, `\u0022`, `"`, `\x22`, `"`, `\'`, `'`, `\/`, `/`, `\n`, "\n", `\r`, "\r", `\t`, "\t")

// HasEscapedQuotes reports whether the body is no manifest only because a template or a second
// encoding escaped its quotes, as entities or with backslashes. A text that merely quotes an entry is
// no JSON once that is undone.
func (d *Document) HasEscapedQuotes() bool {
	body := d.source.Body
	if d.IsManifest() || len(body) > maxEscaped || !bytes.Contains(body, []byte("urn:ai")) {
		return false
	}
	parse := Parse
	if d.isBlock {
		parse = ParseJSONLD
	}
	text := strings.Trim(string(body), "\" \t\r\n")
	return parse([]byte(html.UnescapeString(text))).IsManifest() || parse([]byte(withoutBackslashes.Replace(text))).IsManifest()
}

// schemaURL matches the specification's site and repository, and copies of its schemas by their names.
var schemaURL = regexp.MustCompile(`(?i)[/.]agenticresourcediscovery\.org[/"]|/ards-project/|/(ai-catalog|ard(-entry)?)\.schema\.json`)

// NamesSchema reports whether the root's $schema or @context is ARD's, whatever else the document holds.
func (d *Document) NamesSchema() bool {
	if !d.IsJSON {
		return false
	}
	for name, member := range d.source.Root.Members() {
		if (string(name) == "$schema" || string(name) == "@context") && schemaURL.Match(bytes.ReplaceAll(member.Raw, []byte(`\/`), []byte("/"))) {
			return true
		}
	}
	return false
}
