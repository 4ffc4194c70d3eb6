package serve

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	json "github.com/go-json-experiment/json/v1"

	"github.com/ardprobe/ardprobe/ard"
	"github.com/ardprobe/ardprobe/internal/plain"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
)

const (
	// The entries of older rows are not compared once this many rows, or bytes of documents, have been read.
	maxComparedRows  = 60
	maxComparedBytes = 48 << 20
	// namedChanges is the number of entries that are named for each kind of change.
	namedChanges = 5
)

type historyView struct {
	runRow
	Shown bool
	// Changes say what differs from the last row before it in which the site was seen.
	Changes []string
}

// history has a line for each probe, newest first. A refresh that left the domain alone adds none.
func (s *server) history(rows []runRow, shown runRow) (views []historyView, err error) {
	for i, row := range rows {
		if row.Run.Refresh == nil || !slices.ContainsFunc(rows[i+1:], row.sameProbe) {
			views = append(views, historyView{runRow: row, Shown: row.Run.ID == shown.Run.ID || shown.Run.Refresh != nil && row.sameProbe(shown)})
		}
	}
	reader := entrySetReader{server: s, byRun: map[uint64]entrySet{}}
	for i := range views {
		now, earlier := &views[i], views[i+1:]
		k := slices.IndexFunc(earlier, func(e historyView) bool { return e.seen() && e.Run.Simulated == now.Run.Simulated })
		if k >= 0 && now.seen() {
			if now.Changes, err = reader.changes(earlier[k].runRow, now.runRow); err != nil {
				return nil, err
			}
		}
	}
	return views, nil
}

func (a runRow) seen() bool {
	return a.Status != results.StatusUnknown && a.Status != results.StatusOptedOut
}

// entrySet holds the entries that a row's documents had, by identifier.
type entrySet map[string]entryState

type entryState struct {
	name string
	// first is the first of its copies.
	first ard.Entry
	// copies holds the digest of each distinct copy of the entry.
	copies map[[sha256.Size]byte]bool
	routes evidence.RouteSet
	nested bool
}

type entrySetReader struct {
	*server
	byRun map[uint64]entrySet
	bytes int
}

// read returns nil once the limits are reached.
func (r *entrySetReader) read(row runRow) (entrySet, error) {
	if row.Status != results.StatusServing {
		return entrySet{}, nil
	}
	if known := r.byRun[row.Run.ID]; known != nil || len(r.byRun) >= maxComparedRows || r.bytes >= maxComparedBytes {
		return known, nil
	}
	o, err := r.observe(row)
	if err != nil {
		return nil, err
	}
	for _, body := range o.bodies {
		r.bytes += len(body)
	}
	entries := entrySet{}
	for _, m := range o.manifests {
		for _, entry := range m.Document.Entries {
			fields := entry.Fields()
			identifier := ard.NormalIdentifier(fields.Identifier)
			state, known := entries[identifier]
			if !known {
				state = entryState{name: cmp.Or(fields.DisplayName, identifier, "an entry with no name"), first: entry, copies: map[[sha256.Size]byte]bool{}}
			}
			state.copies[sha256.Sum256(entry.Canonical())] = true
			state.routes, state.nested = state.routes.With(m.Route), state.nested || m.Depth > 0
			entries[identifier] = state
		}
	}
	r.byRun[row.Run.ID] = entries
	return entries, nil
}

// changes never takes a route that one of the rows did not see for one that came or went.
func (r *entrySetReader) changes(old, now runRow) (changes []string, err error) {
	for route := range evidence.RouteCount {
		before, _ := old.RouteSource(route)
		after, _ := now.RouteSource(route)
		switch was, is := old.Outcomes[route], now.Outcomes[route]; {
		case is == results.Found && !was.Conclusive():
			changes = append(changes, fmt.Sprintf("Found by %s, which run %d did not see", route.Label(), old.Run.ID))
		case is == results.Found && was != results.Found:
			changes = append(changes, "Now published by "+route.Label())
		case was == results.Found && !is.Conclusive():
			changes = append(changes, fmt.Sprintf("The route %s, which held a manifest, was not checked: %s", route.Label(), reasonWords(now.Reasons[route])))
		case was == results.Found && is != results.Found:
			changes = append(changes, fmt.Sprintf("No longer published by %s: %s", route.Label(), reasonWords(now.Reasons[route])))
		case before.URL != after.URL:
			changes = append(changes, "The manifest moved to "+after.URL)
		}
	}
	after, err := r.read(now)
	if err != nil {
		return nil, err
	}
	before, err := r.read(old)
	if err != nil {
		return nil, err
	}
	if before == nil || after == nil {
		return append(changes, "Entries this far back are not compared"), nil
	}
	if changes = append(changes, entryChanges(old, now, before, after)...); changes == nil {
		return []string{"No change"}, nil
	}
	return changes, nil
}

func entryChanges(old, now runRow, before, after entrySet) (changes []string) {
	var added, changed, removed []string
	for _, identifier := range slices.Sorted(maps.Keys(after)) {
		is := after[identifier]
		switch was, known := before[identifier]; {
		case !known && old.wouldShow(is):
			added = append(added, is.name)
		case !known || is.sameAs(was):
		case len(changed) < namedChanges:
			changed = append(changed, is.name+whatDiffers(was.first, is.first))
		default:
			changed = append(changed, is.name)
		}
	}
	for _, identifier := range slices.Sorted(maps.Keys(before)) {
		if _, stays := after[identifier]; !stays && now.wouldShow(before[identifier]) {
			removed = append(removed, before[identifier].name)
		}
	}
	describe := func(verb string, names []string) {
		if more := len(names) - namedChanges; more > 0 {
			names = append(names[:namedChanges], "and "+plain.Number(more)+" more")
		}
		if names != nil {
			changes = append(changes, verb+": "+strings.Join(names, ", "))
		}
	}
	describe("Added", added)
	describe("Changed", changed)
	describe("Removed", removed)
	return changes
}

// whatDiffers names, in brackets, the members in which two entries differ.
func whatDiffers(old, now ard.Entry) string {
	var before, after map[string]json.RawMessage
	// What is no object has no members.
	_, _ = json.Unmarshal(old.Canonical(), &before), json.Unmarshal(now.Canonical(), &after)
	var names []string
	for _, name := range slices.Concat(slices.Collect(maps.Keys(before)), slices.Collect(maps.Keys(after))) {
		if bytes.Equal(before[name], after[name]) {
			continue
		}
		if name == "version" && after[name] != nil {
			name = "now version " + now.Fields().Version
		}
		names = append(names, name)
	}
	slices.Sort(names)
	if names == nil {
		return ""
	}
	return " (" + strings.Join(slices.Compact(names), ", ") + ")"
}

// sameAs ignores a copy that came or went with a route.
func (e entryState) sameAs(other entryState) bool {
	within := func(a, b entryState) bool {
		return !slices.ContainsFunc(slices.Collect(maps.Keys(a.copies)), func(sum [sha256.Size]byte) bool { return !b.copies[sum] })
	}
	if e.routes == other.routes {
		return maps.Equal(e.copies, other.copies)
	}
	return within(e, other) || within(other, e)
}

// wouldShow reports whether the row saw all the places where another row had an entry.
func (a runRow) wouldShow(entry entryState) bool {
	for route := range entry.routes.All() {
		if !a.Outcomes[route].Conclusive() || slices.Contains(a.PartlySeen, route) {
			return false
		}
	}
	return !entry.nested || a.Quality == nil || a.Quality.NestedUnseen == 0
}
