package report

import (
	"context"
	"iter"
	"slices"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/store"
)

// Step compares two successive finished runs.
type Step struct {
	From RunRef `json:"from"`
	To   RunRef `json:"to"`
	// Method is the narrower of the two runs' methods, under which both are counted.
	Method results.Method `json:"method"`
	// Before and After have one denominator: the domains that were fully seen in both runs.
	Before  Share `json:"before"`
	After   Share `json:"after"`
	Adopted int   `json:"adopted"`
	Dropped int   `json:"dropped"`
	// NotCompared counts the domains on both lists that either run did not fully see.
	NotCompared int `json:"not_compared"`
	// Joined and Left are the list's own churn.
	Joined int `json:"joined_list"`
	Left   int `json:"left_list"`
}

// RunRef names a run.
type RunRef struct {
	ID   uint64 `json:"id"`
	Date string `json:"date"`
	List string `json:"list"`
}

func refOf(run *store.Run) RunRef {
	return RunRef{ID: run.ID, Date: run.Started.UTC().Format(time.DateOnly), List: run.List.Name}
}

// census holds a run in eight bytes a domain: a hash of the name, whose lowest bits give way to
// the row's visibility under each method. Two lists of ten million share a hash by chance about once
// in 3,000 reports, which moves the trend by one domain.
type census []uint64

const (
	visibilityBits = 2
	visibilityMask = 1<<visibilityBits - 1
	nameShift      = visibilityBits * (uint(results.Published) + 1)
)

// newlyFound marks a publisher that serves only by routes which the run before did not try. It may
// have served then too, so it is not compared with that run.
const newlyFound = present + 1

// with adds a row. earlier are the runs before the row's own, newest first.
func (c census) with(row *results.Row, earlier []store.Run) census {
	mark := xxhash.Sum64String(row.Domain) << nameShift
	for method := range results.Published + 1 {
		seen := visibilityUnder(method, row)
		// Sources are in the order of the routes, in which the later ones come last.
		if seen == present && method == results.Full && len(earlier) > 0 && !earlier[0].KnownRoutes.Set().Has(row.Sources[0].Route) {
			seen = newlyFound
		}
		mark |= uint64(seen) << (visibilityBits * method)
	}
	return append(c, mark)
}

func visibilityIn(mark uint64, method results.Method) visibility {
	return visibility(mark >> (visibilityBits * method) & visibilityMask)
}

// earlierRuns returns the finished runs before this one, newest first. A partial run has no trend,
// because what it has yet to probe would look like churn. A run of known publishers has no part in
// one, because it does not look at the domains that might have adopted.
func earlierRuns(s *store.Store, run *store.Run) ([]store.Run, error) {
	runs, err := s.Runs()
	runs = runs.Before(run).Finished().Where(func(other *store.Run) bool { return !run.Partial() && !run.Revisits() && !other.Revisits() })
	slices.Reverse(runs)
	return runs, err
}

// takeCensus counts the first of the runs, which are newest first. It reuses the memory of spare.
func takeCensus(ctx context.Context, scan scanner, runs []store.Run, spare census) (census, error) {
	c := slices.Grow(spare[:0], runs[0].List.Size)
	for record, err := range scan(ctx, &runs[0]) {
		if err != nil {
			return nil, err
		}
		c = c.with(&record.Row, runs[1:])
	}
	slices.Sort(c)
	return c, nil
}

type scanner func(context.Context, *store.Run) iter.Seq2[*store.Record, error]

// compare takes two sorted censuses.
func compare(from, to *store.Run, before, after census, counted results.Method) Step {
	step := Step{From: refOf(from), To: refOf(to), Method: max(from.Settings.Method, to.Settings.Method, counted)}
	var pairs [present + 1][newlyFound + 1]int
	common := 0
	for i, j := 0, 0; i < len(before) && j < len(after); {
		switch a, b := before[i]>>nameShift, after[j]>>nameShift; {
		case a < b:
			i++
		case a > b:
			j++
		default:
			pairs[min(visibilityIn(before[i], step.Method), present)][visibilityIn(after[j], step.Method)]++
			i, j, common = i+1, j+1, common+1
		}
	}
	pairs[present][present] += pairs[present][newlyFound]
	step.Adopted, step.Dropped = pairs[absent][present], pairs[present][absent]
	kept := pairs[present][present]
	seen := kept + step.Adopted + step.Dropped + pairs[absent][absent]
	step.Before, step.After = newShare(kept+step.Dropped, seen), newShare(kept+step.Adopted, seen)
	step.NotCompared, step.Joined, step.Left = common-seen, len(after)-common, len(before)-common
	return step
}
