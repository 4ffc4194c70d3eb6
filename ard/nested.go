package ard

import "github.com/ardprobe/ardprobe/ard/internal/jsonview"

// MaxNesting is how many catalogs deep nesting is followed. The outermost is at depth 0.
const MaxNesting = 4

// NestedCatalog is an entry that says it holds another catalog.
type NestedCatalog struct {
	Identifier string
	Depth      int
	// Document is the entry's inline data, which may turn out to be no manifest. It is nil
	// for a catalog given by URL.
	Document *Document
	// URL is as written, so it may be relative. It is empty for an inline catalog.
	URL string
}

// Nested lists the catalogs nested in d, through inline ones too, in document order. depth
// is that of d itself. cut says that some lie beyond MaxNesting, and were left out.
func (d *Document) Nested(depth int) (catalogs []NestedCatalog, cut bool) {
	for _, entry := range d.Entries {
		m := readMembers(entry.value())
		inline := m.data.Kind() == jsonview.Object
		if !m.isCatalog() || !inline && len(m.url.Bytes()) == 0 {
			continue
		}
		if depth >= MaxNesting {
			return nil, true
		}
		catalog := NestedCatalog{Identifier: m.identifier.Text(), Depth: depth + 1}
		if !inline {
			catalog.URL = m.url.Text()
			catalogs = append(catalogs, catalog)
			continue
		}
		catalog.Document = Parse(m.data.Raw)
		inner, innerCut := catalog.Document.Nested(catalog.Depth)
		catalogs, cut = append(append(catalogs, catalog), inner...), cut || innerCut
	}
	return catalogs, cut
}

func (m *members) isCatalog() bool { return BaseType(m.anyType().Text()) == CatalogType }
