package ard

import (
	"bytes"

	"github.com/ardprobe/ardprobe/ard/finding"
	"github.com/ardprobe/ardprobe/ard/internal/audit"
	"github.com/ardprobe/ardprobe/ard/internal/jsonview"
)

// Origin says where a document was found. The zero Origin skips the rules that need to know.
type Origin struct {
	// Domain is the serving domain, in ASCII.
	Domain string
	// LegacyPathOnly says that the domain serves ai-catalog.json and not ard.json.
	LegacyPathOnly bool
}

// Validate judges a document as a manifest, whether or not it counts as one. A JSON-LD
// document is judged entry by entry.
func Validate(d *Document, origin Origin) finding.Report {
	var log audit.Log
	if origin.LegacyPathOnly {
		log.Add(ruleLegacyPath, d.root, "consumers need only read /.well-known/ard.json; serve the manifest there too, or redirect")
	}
	if d.syntax != nil {
		d = recordSyntax(&log, d)
	}
	v := newValidator(&log, normalHost(origin.Domain), 0)
	switch {
	case d.Shape == JSONLD: // its encoding is the page's concern
		for _, node := range d.nodes {
			v.entry(node)
		}
	case d.isBlock && d.syntax == nil:
		log.Add(ruleEntries, d.root, `no object here has an "identifier" that starts with urn:air:; give each entry one`)
	case d.IsJSON:
		audit.Encoding(&log, audit.JSON, d.body)
		v.catalog(d.root)
	}
	report := log.Report(d.body)
	report.Verdicts.Tool, report.Verdicts.AICatalog = log.Verdict(audit.Tool), log.Verdict(audit.Catalog)
	return report
}

// recordSyntax records why d is not JSON, and returns the document that the tool would go on
// with: Python reads NaN and Infinity as numbers.
func recordSyntax(log *audit.Log, d *Document) *Document {
	if !d.isBlock && !d.TooDeep && nonFiniteAt(d.body, d.syntax.Offset) != "" {
		if finite := Parse(withFiniteNumbers(d.body)); finite.IsJSON {
			at := jsonview.Value{Offset: d.syntax.Offset}
			log.Add(audit.JSON.Failing(audit.Catalog), at, "JSON has no NaN or Infinity; write null or a finite number")
			return finite
		}
	}
	audit.Syntax(log, audit.JSON, d.body, d.syntax)
	return d
}

func nonFiniteAt(body []byte, at int) string {
	for _, literal := range [...]string{"NaN", "Infinity", "-Infinity"} {
		if bytes.HasPrefix(body[at:], []byte(literal)) {
			return literal
		}
	}
	return ""
}

// withFiniteNumbers overwrites each such literal outside strings with a number, keeping all offsets.
func withFiniteNumbers(body []byte) []byte {
	body = bytes.Clone(body)
	inString := false
	for at := 0; at < len(body); at++ {
		switch {
		case body[at] == '\\':
			at++
		case body[at] == '"':
			inString = !inString
		case !inString:
			// The spaces keep it from joining a neighbouring digit.
			copy(body[at:], " 1       "[:len(nonFiniteAt(body, at))])
		}
	}
	return body
}

// validator judges the entries of one catalog.
type validator struct {
	audit.Recorder
	// log is the document's own Recorder, which a nested catalog's wraps.
	log    audit.Recorder
	domain string
	depth  int
	// seen holds each entry's identifier as it was spelt.
	seen map[Key]string
}

func newValidator(log audit.Recorder, domain string, depth int) *validator {
	v := &validator{Recorder: log, log: log, domain: domain, depth: depth, seen: map[Key]string{}}
	if depth > 0 {
		v.Recorder = nestedRecorder{log}
	}
	return v
}

// schema returns a Schema that reports every fault under one rule.
func (v *validator) schema(rule audit.Rule) audit.Schema {
	return audit.Schema{Recorder: v.Recorder, Missing: rule, WrongType: rule}
}

func (v *validator) catalog(root jsonview.Value) {
	var entries, specVersion, host, collections jsonview.Value
	for name, member := range root.Members() {
		switch string(name) {
		case "entries":
			entries = member
		case "specVersion":
			specVersion = member
		case "host":
			host = member
		case "collections":
			collections = member
		}
	}
	if collections.Exists() {
		v.Add(ruleCollections, collections, `"collections" is obsolete and ignored; list each as an entry of type %s`, CatalogType)
	}
	switch {
	case entries.Kind() == jsonview.Array:
		v.catalogRoot(root, specVersion, host)
		v.entries(entries)
	case entries.Exists():
		v.schema(ruleEntries).Is(entries, "entries", jsonview.Array)
	case holdsEntry(root):
		v.Add(ruleEntries, root, `the root is a bare array; wrap it as {"entries": [...]}`)
		v.entries(root)
	case isEntry(root):
		v.Add(ruleEntries, root, `the root is a single entry; wrap it as {"entries": [{...}]}`)
		v.entry(root)
	default:
		v.noEntries(root)
	}
}

func (v *validator) entries(list jsonview.Value) {
	for element := range v.schema(ruleEntryObject).Each(list, jsonview.Object) {
		v.entry(element)
	}
}

func (v *validator) noEntries(root jsonview.Value) {
	for name, member := range root.Members() {
		if holdsEntry(member) {
			v.Add(ruleEntries, member, `the entries are under %.40q; rename it "entries"`, name)
			return
		}
	}
	v.Add(ruleEntries, root, `there is no "entries" array; a manifest is {"entries": [...]}`)
}
