// Package ard says what the Agentic Resource Discovery specification says: what counts as
// a manifest, and whether one is valid. It does no I/O.
package ard

import (
	"iter"

	"github.com/ardprobe/ardprobe/ard/internal/jsonview"
)

const (
	// MaxBytes is the largest manifest that callers should read.
	MaxBytes = 16 << 20
	// MaxDepth is the deepest nesting of arrays and objects that is parsed.
	MaxDepth = jsonview.MaxDepth
)

// Shape is the way a document holds its entries.
type Shape uint8

// The shapes. Only Envelope is the one the specification asks of a file.
const (
	NotManifest Shape = iota
	Envelope
	BareArray
	SingleEntry
	JSONLD
)

// String returns the shape's stable name.
func (s Shape) String() string {
	return [...]string{"not_manifest", "envelope", "bare_array", "single_entry", "json_ld"}[s]
}

// Document is a parsed body. It refers to the body, which must not change afterwards.
type Document struct {
	Shape Shape
	// Entries holds every top-level element of a manifest as served, objects or not.
	Entries []Entry
	// HasIdentifier says that a string value starts as an ARD identifier does or, in a body
	// that is not JSON, that a quoted value does.
	HasIdentifier bool
	// IsJSON says that the whole body was read as JSON.
	IsJSON bool
	// TooDeep says that reading stopped at MaxDepth, so the body may or may not be a manifest.
	TooDeep bool

	source jsonview.Source
	// list is the array that holds the entries, or would in a manifest.
	list    jsonview.Value
	listLen int
	// isBlock marks a JSON-LD block, and nodes are its entries, which may be anywhere in it.
	isBlock bool
	nodes   []jsonview.Value
}

// Source lets package siblings examine the body without parsing it again.
func (d *Document) Source() jsonview.Source { return d.source }

// IsManifest reports whether the document counts as a manifest. It may still be invalid.
func (d *Document) IsManifest() bool { return d.Shape != NotManifest }

// LooseEntries counts entries by the laxest rule in use: any object with an entries array
// counts, whatever the array holds, and so does a manifest of another shape.
func (d *Document) LooseEntries() (n int, ok bool) {
	if d.HasEntriesArray() {
		return d.listLen, true
	}
	return len(d.Entries), d.IsManifest()
}

// HasEntriesArray reports whether the body is an object with an entries array, whatever that holds.
func (d *Document) HasEntriesArray() bool {
	return d.source.Root.Kind() == jsonview.Object && d.list.Exists()
}

// Parse reads a body that may be a manifest. It never returns nil. It skips a UTF-8 BOM
// and, like encoding/json, accepts repeated member names and invalid UTF-8 in strings.
func Parse(body []byte) *Document {
	d := &Document{}
	var list jsonview.Value
	var listLen, atDepth1, atDepth2 int
	d.read(body, func(depth int, name, value jsonview.Value) {
		switch depth {
		case 2:
			atDepth2++
		case 1:
			atDepth1++
			if string(name.Bytes()) == "entries" {
				list, listLen = value, atDepth2
			}
			atDepth2 = 0
		}
	})
	root := d.source.Root
	if root.Kind() == jsonview.Array {
		list, listLen = root.Value, atDepth1
	}
	if d.IsJSON && list.Kind() == jsonview.Array {
		d.list, d.listLen = list, listLen
	}

	switch {
	case d.HasEntriesArray() && (d.listLen == 0 || holdsEntry(d.list)):
		d.takeList(Envelope)
	case holdsEntry(root.Value):
		d.takeList(BareArray)
	case isEntry(root):
		d.Shape, d.Entries = SingleEntry, []Entry{{root.Raw}}
	}
	return d
}

// ParseJSONLD reads the text of an application/ld+json script. Its entries are the outermost
// objects whose identifier member is an ARD identifier. A block with no ARD identifier in it
// is not parsed at all, and has IsJSON false.
func ParseJSONLD(block []byte) *Document {
	d := &Document{source: jsonview.Source{Body: block}, isBlock: true}
	if !quotesIdentifier(block) {
		return d
	}
	var nodes []jsonview.Value
	var marked [MaxDepth + 2]bool // by the depth of an open object's members
	d.read(block, func(depth int, name, value jsonview.Value) {
		if marked[depth+1] {
			marked[depth+1] = false
			for len(nodes) > 0 && nodes[len(nodes)-1].Offset > value.Offset {
				nodes = nodes[:len(nodes)-1]
			}
			nodes = append(nodes, value)
		}
		if string(name.Bytes()) == "identifier" {
			marked[depth] = isIdentifier(value)
		}
	})
	if d.IsJSON && len(nodes) > 0 {
		d.Shape, d.nodes, d.Entries = JSONLD, nodes, make([]Entry, len(nodes))
		for i, node := range nodes {
			d.Entries[i] = Entry{node.Raw}
		}
	}
	return d
}

// read checks the body's syntax and looks for an identifier, in the same pass as visit.
func (d *Document) read(body []byte, visit jsonview.Visitor) {
	d.source = jsonview.Read(body, func(depth int, name, value jsonview.Value) {
		d.HasIdentifier = d.HasIdentifier || isIdentifier(value)
		visit(depth, name, value)
	})
	d.IsJSON, d.TooDeep = d.source.Fault == nil, d.source.TooDeep()
	d.HasIdentifier = d.HasIdentifier || !d.IsJSON && quotesIdentifier(body)
}

func (d *Document) takeList(shape Shape) {
	d.Shape, d.Entries = shape, make([]Entry, 0, d.listLen)
	for element := range d.list.Elements() {
		d.Entries = append(d.Entries, Entry{element.Raw})
	}
}

func holdsEntry(list jsonview.Value) bool {
	for element := range list.Indexes() {
		if isEntry(element) {
			return true
		}
	}
	return false
}

// isEntry reports whether v is an object that was meant as an ARD entry, valid or not.
func isEntry(v jsonview.Index) bool {
	var identified, described bool
	for name, member := range v.Members() {
		switch string(name) {
		case "identifier":
			identified = true
		case "displayName", "type", "mediaType":
			described = true
		}
		if identified && described || isIdentifier(member) {
			return true
		}
	}
	return false
}

// MaxNesting is how many catalogs deep nesting is followed. The outermost is at depth 0.
const MaxNesting = 4

// NestedCatalog is an entry that says it holds another catalog.
type NestedCatalog struct {
	Identifier string
	// Data is the entry's inline object, which may turn out to be no manifest. It is nil for a
	// catalog given by URL.
	Data []byte
	// URL is as written, so it may be relative. It is empty for an inline catalog.
	URL string
}

// Nested yields the catalogs that d's own entries hold or point to, in document order.
func (d *Document) Nested() iter.Seq[NestedCatalog] {
	return func(yield func(NestedCatalog) bool) {
		for _, entry := range d.Entries {
			m := entry.members()
			inline := m.data.Kind() == jsonview.Object
			if !m.isCatalog() || !inline && len(m.url.Bytes()) == 0 {
				continue
			}
			catalog := NestedCatalog{Identifier: m.identifier.Text(), URL: m.url.Text()}
			if inline {
				catalog.Data, catalog.URL = m.data.Raw, ""
			}
			if !yield(catalog) {
				return
			}
		}
	}
}

func (m *members) isCatalog() bool { return BaseType(m.anyType().Text()) == CatalogType }
