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
		log.Add(ruleLegacyPath, d.source.Root.Value, "consumers need only read /.well-known/ard.json; serve the manifest there too, or redirect")
	}
	if d.source.Fault != nil {
		d = recordSyntax(&log, d)
	}
	v := newValidator(&log, normalHost(origin.Domain), 0)
	switch {
	case d.Shape == JSONLD: // its encoding is the page's concern
		for _, node := range d.nodes {
			v.entry(node.Index())
		}
	case d.isBlock && d.source.Fault == nil:
		log.Add(ruleEntries, d.source.Root.Value, `no object here has an "identifier" that starts with urn:air:; give each entry one`)
	case d.IsJSON:
		log.Encoding(audit.JSON, d.source.Body)
		v.catalog(d.source.Root)
	}
	report := log.Report(d.source.Body)
	report.Verdicts.Tool, report.Verdicts.AICatalog = log.Verdict(audit.Tool), log.Verdict(audit.Catalog)
	return report
}

// recordSyntax records why d is not JSON, and returns the document that the tool would go on
// with: Python reads NaN and Infinity as numbers.
func recordSyntax(log *audit.Log, d *Document) *Document {
	if !d.isBlock && !d.TooDeep && nonFiniteAt(d.source.Body, d.source.Fault.Offset) != "" {
		if finite := Parse(withFiniteNumbers(d.source.Body)); finite.IsJSON {
			at := jsonview.Value{Offset: d.source.Fault.Offset}
			log.Add(audit.JSON.Failing(audit.Catalog), at, "JSON has no NaN or Infinity; write null or a finite number")
			return finite
		}
	}
	log.Syntax(audit.JSON, d.source.Body, d.source.Fault)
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
	*audit.Log
	domain string
	depth  int
	// seen maps each Key to the identifier prefix of its first entry. respelt holds the other prefixes
	// with which that Key has come since.
	seen    map[Key]prefix
	respelt map[spelling]bool
}

// prefix is the start of an identifier as written. Two with one Key can differ nowhere else.
type prefix [len(urnPrefix)]byte

type spelling struct {
	key    Key
	prefix prefix
}

func newValidator(log *audit.Log, domain string, depth int) *validator {
	return &validator{Log: log, domain: domain, depth: depth, seen: map[Key]prefix{}, respelt: map[spelling]bool{}}
}

// schema returns a Schema that reports every fault under one rule.
func (v *validator) schema(rule audit.Rule) audit.Schema {
	return audit.Schema{Log: v.Log, Missing: rule, WrongType: rule}
}

func (v *validator) catalog(root jsonview.Index) {
	if collections := root.Get("collections"); collections.Exists() {
		v.Add(ruleCollections, collections, `"collections" is obsolete and ignored; list each as an entry of type %s`, CatalogType)
	}
	switch entries := root.Get("entries"); {
	case entries.Kind() == jsonview.Array:
		v.catalogRoot(root)
		v.entries(entries)
	case entries.Exists():
		v.schema(ruleEntries).Is(entries, "entries", jsonview.Array)
	case holdsEntry(root.Value):
		v.Add(ruleEntries, root.Value, `the root is a bare array; wrap it as {"entries": [...]}`)
		v.entries(root.Value)
	case isEntry(root):
		v.Add(ruleEntries, root.Value, `the root is a single entry; wrap it as {"entries": [{...}]}`)
		v.entry(root)
	default:
		v.noEntries(root)
	}
}

func (v *validator) entries(list jsonview.Value) {
	for element := range v.schema(ruleEntryObject).Objects(list) {
		v.entry(element)
	}
}

func (v *validator) noEntries(root jsonview.Index) {
	for name, member := range root.Members() {
		if holdsEntry(member) {
			v.Add(ruleEntries, member, `the entries are under %.40q; rename it "entries"`, name)
			return
		}
	}
	v.Add(ruleEntries, root.Value, `there is no "entries" array; a manifest is {"entries": [...]}`)
}
