package entries

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"golang.org/x/mod/semver"

	"github.com/go-json-experiment/json/jsontext"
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
	JSON    []byte
}

// Catalogs calls write with the catalog of each publisher. leftOut is told of each entry that is in none.
func (l *Listing) Catalogs(ctx context.Context, write func(Catalog) error, leftOut func(Omission) error) error {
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
		if omission := d.add(e); omission.Reason != "" {
			if err := leftOut(omission); err != nil {
				return err
			}
		}
		if d.offered < l.publishers[e.Publisher] {
			continue
		}
		delete(open, e.Publisher)
		for _, catalog := range d.catalogs(e.Publisher, l.simulated) {
			if err := write(catalog); err != nil {
				return err
			}
		}
	}
	return nil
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

// add keeps one version of each identifier, and returns what it left out, if anything.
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
	tag := func(version string) string { return "v" + strings.TrimPrefix(version, "v") }
	return cmp.Or(semver.Compare(tag(s.Version), tag(other.Version)), s.updated.Compare(other.updated), cmp.Compare(s.Version, other.Version)) > 0
}

func (d *draft) catalogs(publisher string, simulated bool) (parts []Catalog) {
	name := publisher
	if simulated {
		name += " (simulated)"
	}
	quoted, _ := jsontext.AppendQuote(nil, name)
	for rest := d.entries; len(rest) > 0; {
		c := Catalog{Publisher: publisher, Part: len(parts) + 1}
		c.JSON = fmt.Appendf(nil, `{"specVersion":"1.0","host":{"displayName":%s},"entries":[`, quoted)
		const end = "\n]}\n"
		for separator := "\n"; len(rest) > 0 && (c.Entries == 0 || len(c.JSON)+len(separator)+len(rest[0].encoded)+len(end) <= maxCatalog); separator = ",\n" {
			c.JSON = append(append(c.JSON, separator...), rest[0].encoded...)
			c.Entries, rest = c.Entries+1, rest[1:]
		}
		c.JSON = append(c.JSON, end...)
		parts = append(parts, c)
	}
	return parts
}
