package report

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/ardprobe/ardprobe/domains"
	"github.com/ardprobe/ardprobe/results/store"
)

// Join is a user's table of facts about domains, in any form that a list may have.
type Join struct {
	Source domains.Source
	// Column names the column of domains, as in domains.Options.
	Column string

	// GroupBy fills in the rest. Matched counts the run's domains that the table has a row for, and Unlisted
	// the table's rows for other domains.
	Summary           domains.Summary
	Matched, Unlisted int
}

// listedName is a domain of a run, by the hash of its name without "www.".
type listedName struct {
	hash    uint64
	ordinal uint32
	www     bool
	// exact says that the table has had a row for this very name, which outranks one for its twin.
	exact, matched bool
}

func hashOfSite(name string) (hash uint64, www bool) {
	bare, www := strings.CutPrefix(name, "www.")
	return xxhash.Sum64String(bare), www
}

func listedNames(ctx context.Context, s *store.Store, run *store.Run) ([]listedName, error) {
	names := make([]listedName, 0, run.List.Size)
	for entry, err := range s.Entries(ctx, run) {
		if err != nil {
			return nil, err
		}
		hash, www := hashOfSite(entry.Name)
		names = append(names, listedName{hash: hash, ordinal: entry.Ordinal, www: www})
	}
	slices.SortFunc(names, func(a, b listedName) int { return cmp.Compare(a.hash, b.hash) })
	return names, nil
}

// joiner matches a table's rows with a run's domains, and holds none of the table.
type joiner struct {
	*Join
	run   *store.Run
	names []listedName
	// wanted, places and groupings have an element for each column to split by.
	wanted    []string
	places    []int
	groupings []*Grouping
	// headings counts the columns that the table has shown so far: a JSON record may bring more.
	headings int
}

// read fills in the groupings of those columns that the table has.
func (j *Join) read(ctx context.Context, s *store.Store, run *store.Run, columns []string, groupings []*Grouping) error {
	names, err := listedNames(ctx, s, run)
	if err != nil {
		return err
	}
	m := joiner{Join: j, run: run, names: names, wanted: columns, places: make([]int, len(columns)), groupings: groupings}
	if j.Summary, err = domains.ReadTable(ctx, j.Source, j.Column, m.add); err == nil && j.Matched == 0 {
		err = fmt.Errorf("%s names none of the domains of run %d", j.Source.Name, run.ID)
	}
	for _, name := range names {
		for _, g := range groupings {
			if g != nil && name.matched {
				g.groups[name.ordinal] = max(g.groups[name.ordinal], groupNoValue)
			}
		}
	}
	return err
}

func (m *joiner) findColumns(headings []string) error {
	m.headings = len(headings)
	for i, column := range m.wanted {
		if m.groupings[i] != nil {
			continue
		}
		switch place, err := domains.FindColumn(headings, column); {
		case err == nil:
			m.places[i], m.groupings[i] = place, newGrouping(m.run, headings[place], filepath.Base(m.Source.Name))
		case !errors.Is(err, domains.ErrNoSuchColumn):
			return err
		}
	}
	return nil
}

func (m *joiner) add(entry domains.Entry, headings []string) error {
	if len(headings) > m.headings {
		if err := m.findColumns(headings); err != nil {
			return err
		}
	}
	hash, www := hashOfSite(entry.Name)
	at, found := slices.BinarySearchFunc(m.names, hash, func(name listedName, hash uint64) int { return cmp.Compare(name.hash, hash) })
	if !found {
		m.Unlisted++
	}
	for ; at < len(m.names) && m.names[at].hash == hash; at++ {
		name := &m.names[at]
		exact := name.www == www
		if name.exact && !exact {
			continue
		}
		if err := m.put(name.ordinal, entry, exact && !name.exact); err != nil {
			return err
		}
		if !name.matched {
			m.Matched++
		}
		name.exact, name.matched = exact, true
	}
	return nil
}

func (m *joiner) put(ordinal uint32, entry domains.Entry, replace bool) error {
	for i, g := range m.groupings {
		if g == nil {
			continue
		}
		index, err := g.index(entry.Cells.At(m.places[i]))
		switch had := g.groups[ordinal]; {
		case err != nil:
			return err
		case replace || had <= groupNoValue:
			g.groups[ordinal] = index
		case index != had && index != groupNoValue:
			return fmt.Errorf("%s has two rows, with %q and %q under %q; keep one", entry.Name, g.labels[had], g.labels[index], g.column)
		}
	}
	return nil
}
