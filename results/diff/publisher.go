package diff

import (
	"slices"

	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
	"github.com/ardprobe/ardprobe/results/report"
)

// Entries names the top-level entries that differ.
type Entries struct {
	Added   []Entry `json:"added"`
	Changed []Entry `json:"changed"`
	Removed []Entry `json:"removed"`
}

// Entry names an entry as it was served.
type Entry struct {
	Identifier string `json:"identifier"`
	Version    string `json:"version,omitempty"`
}

// comparePublisher is for a domain that serves on both sides.
func (d *Diff) comparePublisher(c Change, old, now Side) error {
	note := func(kind Kind, entries *Entries) {
		c.Kind, c.Entries = kind, entries
		d.add(c)
	}
	if c.Old.lacksAny(c.New.Routes) || c.New.lacksAny(c.Old.Routes) {
		note(Moved, nil)
	}
	hiddenNow := c.New.hidesAnyOf(c.Old)
	if hiddenNow {
		note(PartlyUnseen, nil)
	}
	sameBytes := func(a, b results.Source) bool { return a.SHA256 == b.SHA256 }
	if c.Old.sources != nil && slices.EqualFunc(c.Old.sources, c.New.sources, sameBytes) {
		return nil
	}
	before, err := holdingsOf(old, c.Old, c.New)
	if err != nil {
		return err
	}
	after, err := holdingsOf(now, c.New, c.Old)
	if err != nil {
		return err
	}
	if before != nil && after != nil {
		if e := compareEntries(before, after); len(e.Added)+len(e.Changed)+len(e.Removed) > 0 {
			note(EntriesChanged, e)
		}
	} else if c.New.Entries < c.Old.Entries && !hiddenNow || c.New.Entries > c.Old.Entries && !c.Old.hidesAnyOf(c.New) {
		note(EntriesChanged, nil)
	}
	return nil
}

// lacksAny reports whether one of the routes was seen, and gave nothing.
func (s *State) lacksAny(routes []evidence.Route) bool {
	return slices.ContainsFunc(routes, func(route evidence.Route) bool {
		return !slices.Contains(s.Routes, route) && !slices.Contains(s.Unseen, route) && !s.untried.Has(route)
	})
}

// hides reports whether this side could not see the place of a source that the other found.
func (s *State) hides(source results.Source) bool {
	return s.untried.Has(source.Route) || slices.Contains(s.Unseen, source.Route) &&
		!slices.ContainsFunc(s.sources, func(own results.Source) bool { return own.Route == source.Route && own.URL == source.URL })
}

func (s *State) hidesAnyOf(other *State) bool {
	if other.sources == nil {
		return slices.ContainsFunc(other.Routes, func(route evidence.Route) bool { return slices.Contains(s.Unseen, route) })
	}
	return slices.ContainsFunc(other.sources, s.hides)
}

// holdings are a domain's distinct entries on one side.
type holdings struct {
	inOrder []*holding
	byKey   map[report.Hash]*holding
}

type holding struct {
	report.Entry
	// contents has one for each copy that differs.
	contents []report.Hash
	// hidden says that the other side could not see some place that holds the entry.
	hidden bool
}

// holdingsOf returns nil if the side does not list every entry.
func holdingsOf(side Side, own, other *State) (*holdings, error) {
	if own.sources == nil {
		return nil, nil
	}
	h := &holdings{byKey: map[report.Hash]*holding{}}
	for _, source := range own.sources {
		if source.Registry {
			continue
		}
		entries, whole, err := side.entries(source)
		if !whole {
			return nil, err
		}
		hidden, here := other.hides(source), map[report.Hash]bool{}
		for _, entry := range entries {
			held := h.byKey[entry.Key]
			if held == nil {
				held = &holding{Entry: entry}
				h.byKey[entry.Key], h.inOrder = held, append(h.inOrder, held)
			}
			held.hidden = held.hidden || hidden
			// Of repeats within one document the first stands.
			if !hidden && !here[entry.Key] && !slices.Contains(held.contents, entry.Content) {
				held.contents = append(held.contents, entry.Content)
			}
			here[entry.Key] = true
		}
	}
	return h, nil
}

func compareEntries(before, after *holdings) *Entries {
	e := &Entries{[]Entry{}, []Entry{}, []Entry{}}
	for _, held := range after.inOrder {
		old := before.byKey[held.Key]
		name := Entry{held.Identifier, held.Version}
		switch {
		case old == nil && !held.hidden:
			e.Added = append(e.Added, name)
		case old != nil && len(old.contents) > 0 && slices.ContainsFunc(held.contents, func(h report.Hash) bool { return !slices.Contains(old.contents, h) }):
			e.Changed = append(e.Changed, name)
		}
	}
	for _, held := range before.inOrder {
		if after.byKey[held.Key] == nil && !held.hidden {
			e.Removed = append(e.Removed, Entry{held.Identifier, held.Version})
		}
	}
	return e
}
