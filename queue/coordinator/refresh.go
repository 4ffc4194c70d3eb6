package coordinator

import (
	"context"
	"fmt"
	"slices"

	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/store"
)

// From asks for a refresh of an earlier run.
type From struct {
	// Parent is 0 for the latest finished run on the real web.
	Parent   uint64
	Statuses []results.Status
}

// parentRun returns the run to refresh, or says why it cannot be.
func (f *From) parentRun(writer *store.Writer) (*store.Run, error) {
	runs, err := writer.Runs()
	if err != nil {
		return nil, err
	}
	for _, run := range slices.Backward(runs) {
		switch {
		case f.Parent != run.ID && (f.Parent != 0 || run.Partial() || run.Simulated):
		case run.Partial():
			return nil, fmt.Errorf("--from: run %d is unfinished; resume it first", run.ID)
		case run.Simulated:
			return nil, fmt.Errorf("--from: run %d probed the simulated web", run.ID)
		case run.Rules != results.Rules:
			return nil, fmt.Errorf("--from: run %d was judged under other rules; probe its whole list again", run.ID)
		default:
			return &run, nil
		}
	}
	return nil, fmt.Errorf("--from: %s holds no such finished run; 'ardprobe status' lists its runs", writer.Path())
}

// Refresh is the part of an earlier run that is to be probed again.
type Refresh struct {
	Parent   *store.Run
	ofLatest bool
	statuses []results.Status
	writer   *store.Writer
	chosen   *store.Refresh
}

// Choose reads the parent's rows, and picks the domains.
func (f *From) Choose(ctx context.Context, writer *store.Writer) (*Refresh, error) {
	parent, err := f.parentRun(writer)
	if err != nil {
		return nil, err
	}
	r := &Refresh{Parent: parent, ofLatest: f.Parent == 0, statuses: slices.Compact(slices.Sorted(slices.Values(f.Statuses))), writer: writer}
	r.chosen, err = writer.Choose(ctx, parent, r.statuses)
	return r, err
}

// Size returns the number of domains chosen.
func (r *Refresh) Size() int { return r.chosen.Size() }

// Unfinished returns the same refresh of the same parent, if it was begun and not finished.
func (r *Refresh) Unfinished(settings results.Settings, start Start) (*store.Run, error) {
	return unfinished(r.writer, settings, start, func(run *store.Run) bool {
		// A refresh that was killed between its last row and its report is itself the latest finished run.
		reportDue := r.ofLatest && run.ID == r.Parent.ID && run.ReportDue
		return run.Refresh != nil && (run.Refresh.Parent == r.Parent.ID || reportDue) && slices.Equal(run.Refresh.Statuses, r.statuses)
	})
}

// Begin starts the refresh.
func (r *Refresh) Begin(settings results.Settings, simulated bool) (*store.Run, error) {
	return r.chosen.Begin(newRecord(settings, simulated))
}
