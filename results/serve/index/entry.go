package index

import (
	"cmp"
	"iter"
	"slices"
	"strings"
	"time"

	json "github.com/go-json-experiment/json/v1"

	"github.com/ardprobe/ardprobe/ard"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/entries"
	"github.com/ardprobe/ardprobe/results/evidence"
)

// MaxBytesPerSite bounds the entries of one registrable domain, so that a few cannot fill the memory.
const MaxBytesPerSite = 8 << 20

// Entry is one entry that the index offers.
type Entry struct {
	Identifier, Publisher, DisplayName, Type string
	entries.Source
	Updated time.Time
	entries.Checks
	// JSON is the entry as clients get it.
	JSON json.RawMessage
	// key is the canonical identifier.
	key string
}

// Dead reports whether the entry's artifact was asked for, and is not there.
func (e *Entry) Dead() bool { return e.Artifact != nil && e.Artifact.Outcome == results.Broken }

// Fields reads the entry's members.
func (e *Entry) Fields() ard.Fields { return ard.Entry{Raw: e.JSON}.Fields() }

// LeftOut counts entries that the index does not offer.
type LeftOut struct {
	// OverLimit are past a limit for one site.
	OverLimit int `json:"over_limit"`
	// Invalid have an invalid identifier, or neither a URL nor data.
	Invalid int `json:"invalid"`
}

// collect returns the entries to offer in the order of their keys, and counts the others by publisher.
func collect(all iter.Seq2[*entries.Entry, error], overLimit map[string]int) (offered []Entry, leftOut map[string]LeftOut, err error) {
	bytesOf, leftOut := map[string]int{}, map[string]LeftOut{}
	for publisher, count := range overLimit {
		leftOut[publisher] = LeftOut{OverLimit: count}
	}
	for entry, err := range all {
		if err != nil {
			return nil, nil, err
		}
		site := evidence.RegistrableDomain(entry.Publisher)
		used, left := bytesOf[site]+len(entry.Normal), leftOut[entry.Publisher]
		if used > MaxBytesPerSite {
			left.OverLimit++
		} else if e := newEntry(entry); e.JSON == nil {
			left.Invalid++
		} else {
			offered, bytesOf[site] = append(offered, e), used
			continue
		}
		leftOut[entry.Publisher] = left
	}
	// Of two identifiers that differ only in how the publisher is spelt, the fuller entry stands.
	slices.SortStableFunc(offered, func(a, b Entry) int { return cmp.Or(strings.Compare(a.key, b.key), len(b.JSON)-len(a.JSON)) })
	return slices.CompactFunc(offered, func(a, b Entry) bool { return a.key == b.key }), leftOut, nil
}

func newEntry(entry *entries.Entry) Entry {
	repaired, fields := entry.ForClients()
	updated, _ := time.Parse(time.RFC3339, fields.UpdatedAt)
	return Entry{
		Identifier: fields.Identifier, Publisher: entry.Publisher, DisplayName: fields.DisplayName, Type: fields.Type,
		Source: entry.Source, Updated: updated, Checks: entry.Checks, JSON: repaired, key: ard.CanonicalIdentifier(entry.Identifier),
	}
}
