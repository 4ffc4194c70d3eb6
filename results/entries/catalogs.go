package entries

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ardprobe/ardprobe/ard"
)

const (
	// maxCatalog is the largest file that every importer takes.
	maxCatalog = 4 << 20
	// envelopeRoom is more than a catalog needs besides its entries.
	envelopeRoom = 1 << 10
)

// Catalog is one publisher's manifest, in the strict form that importing registries take whole.
type Catalog struct {
	Publisher string
	// Part counts from 1. A publisher has more than one only if its entries would make too large a file.
	Part    int
	Entries int
	// TrustStripped counts the entries whose trust manifest was dropped, as an importer would reject it.
	TrustStripped int
	JSON          []byte
}

// Catalogs calls write with the parts of each publisher's catalog. leftOut is told of each entry that is in none.
func (l *Listing) Catalogs(ctx context.Context, write func([]Catalog) error, leftOut func(Omission) error) error {
	// A publisher's entries are held only until the last of them has come.
	open := map[string]*draft{}
	for e, err := range entriesAs(ctx, l, leftOut, newOffer) {
		if err != nil {
			return err
		}
		d := open[e.Publisher]
		if d == nil {
			d = &draft{places: map[string]int{}}
			open[e.Publisher] = d
		}
		if omission := d.add(e); omission.Reason != "" && leftOut != nil {
			if err := leftOut(omission); err != nil {
				return err
			}
		}
		if d.offered < l.publishers[e.Publisher] {
			continue
		}
		delete(open, e.Publisher)
		if parts := d.catalogs(e.Publisher, l.run.Simulated); len(parts) > 0 {
			if err := write(parts); err != nil {
				return err
			}
		}
	}
	return nil
}

// catalogsSince is Catalogs for the publishers whose catalog differs from that of an earlier listing.
// A part that is gone comes with no entries.
func (l *Listing) catalogsSince(ctx context.Context, earlier *Listing, write func([]Catalog) error, leftOut func(Omission) error) error {
	digests := func(parts []Catalog) (sums []ard.Key) {
		for _, part := range parts {
			sums = append(sums, hashOf(part.JSON))
		}
		return sums
	}
	before := map[string][]ard.Key{}
	err := earlier.Catalogs(ctx, func(parts []Catalog) error { before[parts[0].Publisher] = digests(parts); return nil }, nil)
	if err != nil {
		return err
	}
	writeChanged := func(publisher string, parts []Catalog) error {
		old := before[publisher]
		delete(before, publisher)
		if slices.Equal(old, digests(parts)) {
			return nil
		}
		for len(parts) < len(old) {
			empty := openCatalog(publisher, len(parts)+1, l.run.Simulated)
			empty.JSON = append(empty.JSON, catalogEnd...)
			parts = append(parts, empty)
		}
		return write(parts)
	}
	err = l.Catalogs(ctx, func(parts []Catalog) error { return writeChanged(parts[0].Publisher, parts) }, leftOut)
	for _, gone := range slices.Sorted(maps.Keys(before)) {
		if err == nil {
			err = writeChanged(gone, nil)
		}
	}
	return err
}

// offer is an entry with its strict form, or the reason why it has none.
type offer struct {
	*Entry
	strict *strictEntry
	reason Reason
}

func newOffer(e *Entry) offer {
	s, reason := strict(e)
	return offer{e, s, reason}
}

type draft struct {
	offered int
	entries []drafted
	places  map[string]int
}

type drafted struct {
	*strictEntry
	source Source
}

// add returns what it left out, if anything. Identifiers that differ only in the publisher's letter
// case become one here.
func (d *draft) add(e offer) Omission {
	d.offered++
	if e.reason != "" {
		return Omission{e.Identifier, e.reason, e.Source}
	}
	s := e.strict
	entry := drafted{s, e.Source}
	place, taken := d.places[s.Identifier]
	if !taken {
		d.places[s.Identifier], d.entries = len(d.entries), append(d.entries, entry)
		return Omission{}
	}
	if s.newerThan(d.entries[place].strictEntry) {
		d.entries[place], entry = entry, d.entries[place]
	}
	return Omission{entry.Identifier, OlderVersion, entry.source}
}

func (s *strictEntry) newerThan(other *strictEntry) bool {
	return compareVersions(&precedence{version: s.Version, updated: unixTime(s.UpdatedAt)}, &precedence{version: other.Version, updated: unixTime(other.UpdatedAt)}) > 0
}

const catalogEnd = "\n]}\n"

// openCatalog returns a catalog whose JSON lacks its entries and catalogEnd.
func openCatalog(publisher string, part int, simulated bool) Catalog {
	name := publisher
	if simulated {
		name += " (simulated)"
	}
	quoted, _ := jsontext.AppendQuote(nil, name)
	return Catalog{Publisher: publisher, Part: part, JSON: fmt.Appendf(nil, `{"specVersion":"1.0","host":{"displayName":%s},"entries":[`, quoted)}
}

func (d *draft) catalogs(publisher string, simulated bool) (parts []Catalog) {
	// In this order, the same entries give the same bytes, wherever they were found.
	slices.SortFunc(d.entries, func(a, b drafted) int { return cmp.Compare(a.Identifier, b.Identifier) })
	for rest := d.entries; len(rest) > 0; {
		c := openCatalog(publisher, len(parts)+1, simulated)
		for separator := "\n"; len(rest) > 0 && (c.Entries == 0 || len(c.JSON)+len(separator)+len(rest[0].encoded)+len(catalogEnd) <= maxCatalog); separator = ",\n" {
			c.JSON = append(append(c.JSON, separator...), rest[0].encoded...)
			if rest[0].trustStripped {
				c.TrustStripped++
			}
			c.Entries, rest = c.Entries+1, rest[1:]
		}
		c.JSON = append(c.JSON, catalogEnd...)
		parts = append(parts, c)
	}
	return parts
}
