package index

import (
	"iter"
	"slices"
	"strings"
	"time"

	json "github.com/go-json-experiment/json/v1"

	"github.com/ardprobe/ardprobe/ard"
	"github.com/ardprobe/ardprobe/results/entries"
	"github.com/ardprobe/ardprobe/results/evidence"
)

// The limits on what one site offers, so that a few domains cannot fill the memory. A site is a
// registrable domain, since subdomains cost nothing.
const (
	MaxEntriesPerSite = 5000
	MaxBytesPerSite   = 8 << 20
)

// Entry is one entry that the index offers.
type Entry struct {
	Identifier, Publisher, DisplayName, Type string
	entries.Source
	Updated time.Time
	// Dead says that the entry's artifact was asked for, and is not there.
	Dead bool
	// JSON is the entry as clients get it.
	JSON json.RawMessage
}

// Fields reads the entry's members.
func (e *Entry) Fields() ard.Fields { return ard.Entry{Raw: e.JSON}.Fields() }

// LeftOut counts entries that the index does not offer.
type LeftOut struct {
	// OverLimit are past a limit for one site.
	OverLimit int `json:"over_limit"`
	// Invalid have an invalid identifier, or neither a URL nor data.
	Invalid int `json:"invalid"`
}

// collect returns the entries to offer in the order of their identifiers, and counts the others by publisher.
func collect(all iter.Seq2[*entries.Entry, error]) (offered []Entry, leftOut map[string]LeftOut, err error) {
	type usage struct{ entries, bytes int }
	sites, leftOut := map[string]usage{}, map[string]LeftOut{}
	for entry, err := range all {
		if err != nil {
			return nil, nil, err
		}
		site := evidence.Site(entry.Publisher)
		used, left := sites[site], leftOut[entry.Publisher]
		if used.entries == MaxEntriesPerSite || used.bytes+len(entry.Normal) > MaxBytesPerSite {
			left.OverLimit++
		} else if e := newEntry(entry); e.JSON == nil {
			left.Invalid++
		} else {
			offered, sites[site] = append(offered, e), usage{used.entries + 1, used.bytes + len(entry.Normal)}
			continue
		}
		leftOut[entry.Publisher] = left
	}
	slices.SortStableFunc(offered, func(a, b Entry) int { return strings.Compare(a.Identifier, b.Identifier) })
	return slices.CompactFunc(offered, func(a, b Entry) bool { return a.Identifier == b.Identifier }), leftOut, nil
}

func newEntry(entry *entries.Entry) Entry {
	fields, identifier := entry.Fields(), canonical(entry.Identifier)
	repaired := forStrictClients(identifier, entry.Normal, &fields)
	updated, _ := time.Parse(time.RFC3339, fields.UpdatedAt)
	return Entry{
		Identifier: identifier, Publisher: entry.Publisher, DisplayName: fields.DisplayName, Type: fields.Type,
		Source: entry.Source, Updated: updated, JSON: repaired,
	}
}

// canonical gives an identifier today's prefix, and its publisher in lower case.
func canonical(identifier string) string {
	segments := strings.SplitN(ard.NormalIdentifier(identifier), ":", 4)
	if len(segments) > 2 && ard.Publisher(identifier) != "" {
		segments[2] = ard.Publisher(identifier)
	}
	return strings.Join(segments, ":")
}
