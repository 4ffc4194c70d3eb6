package report

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/ardprobe/ardprobe/domains"
	"github.com/ardprobe/ardprobe/internal/ordered"
	"github.com/ardprobe/ardprobe/internal/plain"
	"github.com/ardprobe/ardprobe/results/evidence"
	"github.com/ardprobe/ardprobe/results/store"
)

// Grouping puts each domain of a run's list in a group, by its value in one column.
type Grouping struct {
	column, source string
	// noValue labels the domains with an empty cell, and noRow those that the source says nothing of.
	noValue, noRow string
	// groups has an index of labels for each ordinal.
	groups  []uint32
	labels  []string
	indexes map[string]uint32
}

// The first two groups have no label of their own.
const (
	groupNoRow = iota
	groupNoValue
)

// maxGroups keeps a column of names or addresses from filling the memory.
const maxGroups = 100_000

func newGrouping(run *store.Run, column, source string) *Grouping {
	return &Grouping{
		column: column, source: source, noValue: "(empty)", noRow: "(not in " + source + ")",
		groups: make([]uint32, run.List.Size), labels: []string{groupNoRow: "", groupNoValue: ""}, indexes: map[string]uint32{"": groupNoValue},
	}
}

// index ignores letter case. A group is labelled by its first spelling.
func (g *Grouping) index(value string) (uint32, error) {
	index, known := g.indexes[value]
	if known {
		return index, nil
	}
	value = strings.Clone(value)
	folded := strings.ToLower(value)
	if index, known = g.indexes[folded]; !known {
		if len(g.labels)-groupNoValue > maxGroups {
			return 0, fmt.Errorf("the column %q has over %s different values, which are too many to compare", g.column, plain.Number(maxGroups))
		}
		index, g.labels = uint32(len(g.labels)), append(g.labels, value)
	}
	g.indexes[value], g.indexes[folded] = index, index
	return index, nil
}

func (g *Grouping) put(ordinal uint32, value string) (err error) {
	g.groups[ordinal], err = g.index(value)
	return err
}

// The columns that every run has, unless a column of the user's takes the name.
const (
	byPlatform = "platform"
	byCDN      = "cdn"
	byTLD      = "tld"
	byRank     = "rank"
)

// GroupBy groups a run's domains by each of the columns. A name is looked for in the joined file, which
// may be nil, then in the run's list, and then among those that every run has.
func GroupBy(ctx context.Context, s *store.Store, run *store.Run, columns []string, join *Join) (groupings []*Grouping, err error) {
	groupings = make([]*Grouping, len(columns))
	var offered []string
	if join != nil {
		if err := join.read(ctx, s, run, columns, groupings); err != nil {
			return nil, err
		}
		offered = join.Summary.Columns
		if !slices.ContainsFunc(groupings, func(g *Grouping) bool { return g != nil }) {
			return nil, fmt.Errorf("%s has no column to split by that was asked for; beside its domains it has %s", join.Source.Name, quotedList(offered))
		}
	}
	hosting := sync.OnceValues(func() (map[string]*Grouping, error) { return groupByHosting(ctx, s, run) })
	for i, column := range columns {
		if groupings[i] == nil {
			groupings[i], err = groupByStored(ctx, s, run, column, hosting)
		}
		if errors.Is(err, domains.ErrNoSuchColumn) {
			err = fmt.Errorf("%w; run %d can be split by %s, or by the columns of a joined file", err, run.ID,
				quotedList(slices.Concat(offered, run.List.Columns, []string{byPlatform, byCDN, byTLD, byRank})))
		}
		if err != nil {
			return nil, err
		}
	}
	return groupings, nil
}

func quotedList(names []string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = strconv.Quote(name)
	}
	return cmp.Or(strings.Join(quoted, ", "), "none")
}

func groupByStored(ctx context.Context, s *store.Store, run *store.Run, column string, hosting func() (map[string]*Grouping, error)) (*Grouping, error) {
	place, err := domains.FindColumn(run.List.Columns, column)
	if err == nil {
		g := newGrouping(run, run.List.Columns[place], "the list")
		for i := range g.groups {
			g.groups[i] = groupNoValue
		}
		return g, s.EachCells(ctx, run, func(ordinal uint32, cells string) error { return g.put(ordinal, domains.Cells(cells).At(place)) })
	}
	column = strings.ToLower(strings.TrimSpace(column))
	switch {
	case !errors.Is(err, domains.ErrNoSuchColumn):
	case column == byPlatform || column == byCDN:
		both, err := hosting()
		return both[column], err
	case column == byTLD || column == byRank:
		return groupByEntry(ctx, s, run, column)
	}
	return nil, err
}

func groupByEntry(ctx context.Context, s *store.Store, run *store.Run, column string) (*Grouping, error) {
	g := newGrouping(run, column, "the list")
	for entry, err := range s.Entries(ctx, run) {
		value := ""
		if column == byTLD {
			value = entry.Name[strings.LastIndexByte(entry.Name, '.')+1:]
		} else if entry.Rank != 0 {
			value = strconv.FormatUint(uint64(entry.Rank), 10)
		}
		if err == nil {
			err = g.put(entry.Ordinal, value)
		}
		if err != nil {
			return nil, err
		}
	}
	return g, nil
}

// groupByHosting makes the groupings by platform and by CDN together, since each takes all the evidence.
func groupByHosting(ctx context.Context, s *store.Store, run *store.Run) (map[string]*Grouping, error) {
	type hosted struct {
		ordinal uint32
		evidence.Hosting
	}
	read := func(records []store.Record) ([]hosted, error) {
		found := make([]hosted, 0, len(records))
		for i := range records {
			h, err := records[i].Hosting()
			if err != nil {
				return nil, err
			}
			if h.Recorded {
				found = append(found, hosted{records[i].Ordinal, h})
			}
		}
		return found, nil
	}
	by := func(column string) *Grouping {
		g := newGrouping(run, column, "the sites' headers and DNS names")
		g.noValue, g.noRow = "(no known provider)", "(no answer recorded)"
		return g
	}
	platform, cdn, recorded := by(byPlatform), by(byCDN), false
	for site, err := range ordered.Each(ordered.Map(s.ScanBatches(ctx, run), read)) {
		if err == nil {
			err = cmp.Or(platform.put(site.ordinal, cmp.Or(site.Platform, site.FrontEnd)), cdn.put(site.ordinal, site.FrontEnd))
		}
		if err != nil {
			return nil, err
		}
		recorded = true
	}
	if !recorded {
		return nil, fmt.Errorf("run %d has no evidence of who hosts its sites: none answered, or an earlier ardprobe made it; probe the list again", run.ID)
	}
	return map[string]*Grouping{byPlatform: platform, byCDN: cdn}, nil
}
