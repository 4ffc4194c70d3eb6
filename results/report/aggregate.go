package report

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
	"github.com/ardprobe/ardprobe/results/finds"
)

// BodySource fetches stored bodies, as Store.Bodies does.
type BodySource func(iter.Seq[evidence.Digest]) (evidence.Bodies, error)

// Observer fetches the evidence behind a row, as Record.Observation does.
type Observer func() (*evidence.Observation, error)

// withBodies returns the evidence, and the stored bodies that it refers to.
func (observe Observer) withBodies(source BodySource) (*evidence.Observation, evidence.Bodies, error) {
	o, err := observe()
	if err != nil {
		return nil, nil, err
	}
	bodies, err := source(o.Digests())
	return o, bodies, err
}

// Aggregator makes a Report from rows, with no store and no clock. Past MaxNamed domains, its
// memory grows with the publishers alone.
type Aggregator struct {
	run         results.Run
	method      results.Method
	first, last evidence.Time

	statuses, pathStatuses results.Tally
	adoption               ratio
	pathNames              [results.StatusCount][]string
	unknownNames           []string

	coverage  coverage
	routes    routeTally
	groups    groupTally
	rules     ruleTally
	listed    listedTally
	quality   qualityTally
	inspected inspectedTally
	directory directory
	claims    claimTally
	by        breakdownTally
	// finds is nil unless CountFinds was called for a run that looked beyond its list.
	finds *finds.Counter
	// err is a failure to read the claims, which Report returns.
	err error
}

// NewAggregator starts the report of a run whose rows were judged under method: the run's own,
// or another for a recount.
func NewAggregator(run results.Run, method results.Method, bodies BodySource) *Aggregator {
	a := &Aggregator{run: run, method: method, directory: newDirectory(bodies)}
	a.rules = newRuleTally(&a.run, method, bodies)
	a.rules.shapes = a.directory.shapes
	a.err = cmp.Or(a.claims.load(&run.List, bodies), a.listed.load(&run.List, bodies))
	if a.names() {
		a.unknownNames = []string{}
		for status := range a.pathNames {
			a.pathNames[status] = []string{}
		}
	}
	return a
}

func (a *Aggregator) names() bool { return a.run.List.Size <= MaxNamed }

// CountFinds adds to the report what the run found beyond its list. The rows of its waves must then be
// added first, in order.
func (a *Aggregator) CountFinds(waves []results.Run) { a.finds = finds.NewCounter(&a.run, waves) }

// countsRequests reports whether the row's evidence holds requests that exploring made in this run.
func (a *Aggregator) countsRequests(row *results.Row) bool {
	return a.finds != nil && (row.Lead != nil || a.run.Settings.Explore)
}

// Add counts a row. Rows come in list order, with Ordinal, Domain and Rank set. It calls observe once at most, and
// only where the row leaves a figure open: a counting rule, a registry's claim, trust, drift or the cost of exploring.
func (a *Aggregator) Add(row *results.Row, observe Observer) error {
	var observation *evidence.Observation
	observeOnce := func() (_ *evidence.Observation, err error) {
		if observation == nil {
			observation, err = observe()
		}
		return observation, err
	}
	if a.countsRequests(row) {
		if _, err := observeOnce(); err != nil {
			return err
		}
	}
	if a.finds != nil {
		a.finds.Add(row, observation)
	}
	if row.Lead != nil {
		return nil
	}
	return a.addListed(row, observeOnce)
}

func (a *Aggregator) addListed(row *results.Row, observe Observer) error {
	if a.statuses.Total() == 0 {
		a.first = row.ProbedAt
	}
	a.first, a.last = min(a.first, row.ProbedAt), max(a.last, row.ProbedAt)

	byPaths, seen := row.PathsStatus(), visibilityUnder(a.method, row)
	a.statuses[row.Status]++
	a.pathStatuses[byPaths]++
	a.adoption.see(seen)
	if a.names() {
		a.pathNames[byPaths] = append(a.pathNames[byPaths], row.Domain)
		if row.Status == results.StatusUnknown {
			a.unknownNames = append(a.unknownNames, row.Domain)
		}
	}
	a.coverage.add(row)
	a.routes.add(row, seen)
	a.groups.add(row, seen)
	a.by.add(row, seen)
	if err := a.rules.add(row, seen, a.listed.add(row, seen), observe); err != nil {
		return err
	}
	a.quality.add(row)
	if err := a.inspected.add(row, observe, a.method, a.directory.bodies); err != nil {
		return err
	}
	if err := a.claims.add(row, observe, a.method, a.directory.bodies); err != nil || row.Status != results.StatusServing {
		return err
	}
	return a.directory.add(row)
}

// Report returns the figures of the rows added. Call it once.
func (a *Aggregator) Report() (*Report, error) {
	if a.err != nil {
		return nil, a.err
	}
	rows := a.statuses.Total()
	r := &Report{
		Probe:     "ardprobe ARD publisher probe",
		Simulated: a.run.Simulated,
		Partial:   rows < a.run.List.Size,
		Date:      a.run.Started.UTC().Format(time.DateOnly),
		Method:    describeMethod(&a.run, a.method),
		UserAgent: a.run.Settings.UserAgent,
		Totals: Totals{
			Domains:        rows,
			ServingAnyPath: a.pathStatuses[results.StatusServing],
		},
		NotServing:   a.pathNames[results.StatusNotServing],
		Unknown:      a.pathNames[results.StatusUnknown],
		NoSite:       a.pathNames[results.StatusNoSite],
		OptedOut:     a.pathNames[results.StatusOptedOut],
		NamesOmitted: !a.names(),
		WellKnown:    statusesOf(a.pathStatuses),
		Run:          a.run,
		CountedAs:    a.method,
		FirstProbe:   a.first,
		LastProbe:    a.last,
		AllRoutes:    AllRoutes{Statuses: statusesOf(a.statuses), Adoption: a.adoption.share(), Unknown: a.unknownNames},
		Unseen:       a.coverage.figures(a.statuses),
		Registries:   a.claims.figures(),
	}
	if r.Simulated {
		r.Probe += " (simulated)"
	}
	a.routes.fill(r)
	a.groups.fill(r)
	a.by.fill(r)
	a.quality.fill(r)
	a.inspected.fill(r)
	if err := a.directory.fill(r); err != nil {
		return nil, err
	}
	if err := a.rules.fill(r); err != nil {
		return nil, err
	}
	a.listed.fill(r)
	if a.finds != nil {
		r.Finds, _ = a.finds.Close()
	}
	r.Headline = headline(r)
	return r, nil
}

// table holds a tally for each key. Its zero value is ready for use.
type table[K cmp.Ordered, V any] map[K]*V

func (t *table[K, V]) at(key K) *V {
	value := (*t)[key]
	if value == nil {
		if *t == nil {
			*t = table[K, V]{}
		}
		value = new(V)
		(*t)[key] = value
	}
	return value
}

// sorted yields the tallies in the order of their keys.
func (t table[K, V]) sorted() iter.Seq2[K, *V] {
	return func(yield func(K, *V) bool) {
		for _, key := range slices.Sorted(maps.Keys(t)) {
			if !yield(key, t[key]) {
				return
			}
		}
	}
}

// largestFirst sorts by size, and keeps the order of ties.
func largestFirst[T any](items []T, size func(T) int) {
	slices.SortStableFunc(items, func(a, b T) int { return cmp.Compare(size(b), size(a)) })
}
