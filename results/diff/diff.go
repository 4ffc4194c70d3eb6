// Package diff says what changed between two counts, each a stored run or a report. It never takes
// a site or a route that was not seen for one that stopped publishing.
package diff

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
	"github.com/ardprobe/ardprobe/results/report"
)

// Kind is one way in which a domain differs.
type Kind string

// The kinds. docs/reproducing.md explains each.
const (
	Adopted        Kind = "adopted"
	Dropped        Kind = "dropped"
	Moved          Kind = "moved"
	EntriesChanged Kind = "entries_changed"
	Unseen         Kind = "unseen"
	PartlyUnseen   Kind = "partly_unseen"
	FirstSeen      Kind = "first_seen"
	OptedOut       Kind = "opted_out"
	Joined         Kind = "joined_list"
	Left           Kind = "left_list"
	Undetermined   Kind = "undetermined"
)

var kinds = []Kind{Adopted, Dropped, Moved, EntriesChanged, Unseen, PartlyUnseen, FirstSeen, OptedOut, Joined, Left, Undetermined, Found, NotAsked}

// Diff is the comparison of two counts.
type Diff struct {
	Old Count `json:"old"`
	New Count `json:"new"`
	// Method is the narrower of the two, and only its routes are compared.
	Method results.Method `json:"compared_as"`
	// Cautions point out where the two counts do not measure the same thing.
	Cautions []string     `json:"cautions"`
	Totals   map[Kind]int `json:"totals"`
	// Overlap is set if the lists differ, and both sides name all of theirs.
	Overlap *Overlap `json:"overlap,omitempty"`
	// Growth is what a report of the same two runs gives. It is nil unless both sides are whole, finished runs.
	Growth *report.Growth `json:"growth,omitempty"`
	// Changes are in the order of their kinds, and then by name. A domain may have several.
	Changes []Change `json:"changes"`
	// Finds is nil unless one side found publishers beyond its list.
	Finds *Finds `json:"finds,omitempty"`
}

// Count sums up one side, over the routes compared.
type Count struct {
	Name      string         `json:"name"`
	Date      string         `json:"date"`
	Method    results.Method `json:"method"`
	Simulated bool           `json:"simulated"`
	Domains   int            `json:"domains"`
	Serving   int            `json:"serving"`
	// ARDJSON and AICatalogJSON count the domains that serve at each well-known path.
	ARDJSON       int `json:"serving_ard_json"`
	AICatalogJSON int `json:"serving_ai_catalog_json"`
	Unknown       int `json:"unknown"`
}

// Change is one difference at one domain.
type Change struct {
	Domain string `json:"domain"`
	Kind   Kind   `json:"kind"`
	// Old and New are nil for a side that does not name the domain.
	Old *State `json:"old"`
	New *State `json:"new"`
	// Entries is nil if a side gives only their number.
	Entries *Entries `json:"entries,omitempty"`
}

// State is what one side says of a domain.
type State struct {
	Status results.Status `json:"status"`
	// Reason says why the domain, or a route of it, was not seen. A report does not keep it.
	Reason  evidence.Reason  `json:"reason,omitzero"`
	Routes  []evidence.Route `json:"routes,omitempty"`
	Unseen  []evidence.Route `json:"unseen_routes,omitempty"`
	Entries int              `json:"entries"`

	// sources is nil if the side gives only the number of entries.
	sources []results.Source
	// untried are the routes that did not exist when the domain was probed.
	untried evidence.RouteSet
}

// triedAny reports whether this side looked at one of the routes.
func (s *State) triedAny(routes []evidence.Route) bool {
	return s.untried == 0 || slices.ContainsFunc(routes, func(route evidence.Route) bool { return !s.untried.Has(route) })
}

func (s *State) is(status results.Status) bool { return s != nil && s.Status == status }

// Options change what is compared.
type Options struct {
	// Repeat says that the new count repeats the old on the same domains. Then a domain that did not
	// serve and cannot be seen now is a difference too.
	Repeat bool
}

// Compare says what changed from old to now.
func Compare(ctx context.Context, old, now Side, options Options) (*Diff, error) {
	old, now = underSameRules(old, now)
	a, b := old.about(), now.about()
	d := &Diff{Old: a.Count, New: b.Count, Method: max(a.Method, b.Method), Totals: map[Kind]int{}, Changes: []Change{}}
	d.Cautions = cautions(a, b, options)
	before, after, err := d.states(ctx, old, now, options)
	if err != nil {
		return nil, err
	}
	d.Old.Unknown += a.unnamedUnknown(d.Method)
	d.New.Unknown += b.unnamedUnknown(d.Method)
	domains := slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after))
	slices.Sort(domains)
	for _, domain := range slices.Compact(domains) {
		if err := cmp.Or(d.compare(Change{Domain: domain, Old: before[domain], New: after[domain]}, old, now), ctx.Err()); err != nil {
			return nil, err
		}
	}
	d.sortChanges()
	if options.Repeat {
		return d, nil
	}
	if d.Method == results.Full {
		d.Finds, err = compareFinds(ctx, old, now)
	}
	return d, cmp.Or(err, d.addSameSites(ctx, old, now))
}

// compare adds the changes at one domain.
func (d *Diff) compare(c Change, old, now Side) error {
	if c.Old.is(results.StatusServing) && c.New.is(results.StatusServing) {
		return d.comparePublisher(c, old, now)
	}
	if c.Kind = c.kind(old.about(), now.about()); c.Kind != "" {
		d.add(c)
	}
	return nil
}

func (d *Diff) sortChanges() {
	slices.SortStableFunc(d.Changes, func(x, y Change) int { return slices.Index(kinds, x.Kind) - slices.Index(kinds, y.Kind) })
}

func (d *Diff) add(c Change) {
	d.Changes = append(d.Changes, c)
	d.Totals[c.Kind]++
}

// states returns what each side says of the domains that matter on either. Of two runs that make a series,
// it works out the growth in the same reading.
func (d *Diff) states(ctx context.Context, old, now Side, options Options) (before, after map[string]*State, err error) {
	before, after = map[string]*State{}, map[string]*State{}
	publishers := old
	if run, stored := old.(runSide); stored {
		run.only = []results.Status{results.StatusServing}
		publishers = run
	}
	err = publishers.read(ctx, d.Method, func(_ string, status results.Status) bool { return status == results.StatusServing }, before)
	if err != nil {
		return nil, nil, err
	}
	readNew := func(side Side) error {
		return side.read(ctx, d.Method, func(domain string, status results.Status) bool {
			d.New.see(status)
			hidden := status == results.StatusUnknown || status == results.StatusOptedOut
			return status == results.StatusServing || options.Repeat && hidden || before[domain] != nil
		}, after)
	}
	readOld := func(side Side) error {
		return side.read(ctx, d.Method, func(domain string, status results.Status) bool {
			d.Old.see(status)
			return after[domain] != nil && before[domain] == nil
		}, before)
	}
	if series := seriesOf(old, now); series != nil && !options.Repeat {
		// Follow reads the last run first, as readOld needs.
		d.Growth, err = report.Follow(series, func(index int, see func(*results.Row)) error {
			side, read := old.(runSide), readOld
			if index == 1 {
				side, read = now.(runSide), readNew
			}
			side.see = see
			return read(side)
		})
	} else if err = readNew(now); err == nil {
		err = readOld(old)
	}
	d.Old.countPaths(before)
	d.New.countPaths(after)
	return before, after, err
}

func (c *Count) see(status results.Status) {
	switch status {
	case results.StatusServing:
		c.Serving++
	case results.StatusUnknown:
		c.Unknown++
	}
}

func (c *Count) countPaths(states map[string]*State) {
	for _, s := range states {
		if slices.Contains(s.Routes, evidence.ARDJSON) {
			c.ARDJSON++
		}
		if slices.Contains(s.Routes, evidence.AICatalogJSON) {
			c.AICatalogJSON++
		}
	}
}

// kind is for a domain that does not serve on both sides. It is empty if there is nothing to say.
func (c *Change) kind(old, now about) Kind {
	served, serves := c.Old.is(results.StatusServing), c.New.is(results.StatusServing)
	switch {
	case !served && !serves && (c.Old == nil || c.Old.Status == c.New.Status):
		return ""
	case c.Old == nil && old.namesAll:
		return Joined
	case c.New == nil && now.namesAll:
		return Left
	case c.Old == nil || c.New == nil:
		return Undetermined
	case c.New.is(results.StatusUnknown):
		return Unseen
	case c.New.is(results.StatusOptedOut):
		return OptedOut
	case served && !c.New.triedAny(c.Old.Routes):
		return Unseen
	case served:
		return Dropped
	case c.Old.is(results.StatusUnknown) || c.Old.is(results.StatusOptedOut) || !c.Old.triedAny(c.New.Routes):
		return FirstSeen
	default:
		return Adopted
	}
}
