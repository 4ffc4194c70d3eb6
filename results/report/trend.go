package report

import (
	"iter"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
	"github.com/ardprobe/ardprobe/results/store"
)

// Step compares two successive finished runs, each pair on its own domains. Growth follows one panel.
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

func refOf(run *results.Run) RunRef {
	return RunRef{ID: run.ID, Date: run.Started.UTC().Format(time.DateOnly), List: run.List.Name}
}

// domainStates holds a run in eight bytes a domain. From the lowest bit up: the row's visibility under each
// method (for a Step), its panelState (for Growth), and a hash of the name. Two wholly different
// lists of ten million share a hash by chance about once in 360 reports, which moves a figure by one domain.
type domainStates []uint64

const (
	visibilityBits  = 2
	visibilityMask  = 1<<visibilityBits - 1
	panelStateShift = visibilityBits * (uint(results.Published) + 1)
	panelStateBits  = 3
	nameShift       = panelStateShift + panelStateBits
)

// newlyFound marks a publisher that serves only by routes which the run before did not try. It may
// have served then too, so it is not compared with that run.
const newlyFound = present + 1

// with adds a row. tried are the routes that the run before the row's own knew.
func (c domainStates) with(row *results.Row, tried evidence.RouteSet, p *panel) domainStates {
	packed := xxhash.Sum64String(row.Domain)<<nameShift | uint64(p.stateOf(row))<<panelStateShift
	for method := range results.Published + 1 {
		seen := visibilityUnder(method, row)
		// Sources are in the order of the routes, in which the later ones come last.
		if seen == present && method == results.Full && !tried.Has(row.Sources[0].Route) {
			seen = newlyFound
		}
		packed |= uint64(seen) << (visibilityBits * method)
	}
	return append(c, packed)
}

func visibilityIn(packed uint64, method results.Method) visibility {
	return visibility(packed >> (visibilityBits * method) & visibilityMask)
}

func panelStateIn(packed uint64) panelState {
	return panelState(packed >> panelStateShift & (1<<panelStateBits - 1))
}

// matches yields the indexes of each domain that is in both a and b, which are sorted.
func matches(a, b domainStates) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		for i, j := 0, 0; i < len(a) && j < len(b); {
			switch x, y := a[i]>>nameShift, b[j]>>nameShift; {
			case x < y:
				i++
			case x > y:
				j++
			case !yield(i, j):
				return
			default:
				i, j = i+1, j+1
			}
		}
	}
}

// compare needs before and after sorted.
func compare(from, to *store.Run, before, after domainStates, counted results.Method) Step {
	step := Step{From: refOf(&from.Run), To: refOf(&to.Run), Method: max(from.Settings.Method, to.Settings.Method, counted)}
	var pairs [present + 1][newlyFound + 1]int
	common := 0
	for i, j := range matches(before, after) {
		pairs[min(visibilityIn(before[i], step.Method), present)][visibilityIn(after[j], step.Method)]++
		common++
	}
	pairs[present][present] += pairs[present][newlyFound]
	step.Adopted, step.Dropped = pairs[absent][present], pairs[present][absent]
	kept := pairs[present][present]
	seen := kept + step.Adopted + step.Dropped + pairs[absent][absent]
	step.Before, step.After = newShare(kept+step.Dropped, seen), newShare(kept+step.Adopted, seen)
	step.NotCompared, step.Joined, step.Left = common-seen, len(after)-common, len(before)-common
	return step
}
