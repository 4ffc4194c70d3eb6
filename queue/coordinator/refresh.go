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
	run := runs.Finished().Where(func(r *store.Run) bool { return !r.Simulated }).Latest()
	if f.Parent != 0 {
		run = runs.Where(func(r *store.Run) bool { return r.ID == f.Parent }).Latest()
	}
	switch {
	case run == nil:
		return nil, fmt.Errorf("%s holds no such finished run; 'ardprobe status' lists its runs", writer.Path())
	case run.Partial():
		return nil, fmt.Errorf("run %d is unfinished; resume it first", run.ID)
	case run.Simulated:
		return nil, fmt.Errorf("run %d probed the simulated web", run.ID)
	}
	return run, nil
}

// chooseRefresh returns the refresh to resume, or else the domains of a new one.
func (r *Request) chooseRefresh(ctx context.Context, writer *store.Writer, wanted *results.Run) (*store.Run, input, error) {
	parent, err := r.From.parentRun(writer)
	if err != nil {
		return nil, nil, fmt.Errorf("cannot refresh: %w", err)
	}
	// One report covers the rows of both runs, so they must have looked for the same things.
	wanted.Settings.Method, wanted.Settings.Deep, wanted.Settings.Siblings = parent.Settings.Method, parent.Settings.Deep, parent.Settings.Siblings
	statuses := slices.Compact(slices.Sorted(slices.Values(r.From.Statuses)))
	run, err := r.resumable(writer, wanted, func(run *store.Run) bool {
		// A refresh that was killed between its last row and its report is itself the latest finished run.
		reportDue := r.From.Parent == 0 && run.ID == parent.ID && run.ReportDue
		return run.Refresh != nil && (run.Refresh.Parent == parent.ID || reportDue) && slices.Equal(run.Refresh.Statuses, statuses)
	})
	if run != nil || err != nil {
		return run, nil, err
	}
	chosen, err := writer.Choose(ctx, parent, statuses)
	return nil, chosen, err
}
