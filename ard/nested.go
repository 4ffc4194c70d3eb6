package ard

import (
	"iter"

	"github.com/ardprobe/ardprobe/ard/internal/jsonview"
)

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
