package coordinator

import (
	"context"
	"errors"
	"fmt"
	"math/bits"
	"slices"
	"strings"
	"time"

	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/entries"
	"github.com/ardprobe/ardprobe/results/evidence"
	"github.com/ardprobe/ardprobe/results/store"
)

// Start says what to do about an unfinished run of the same list.
type Start uint8

const (
	// ResumeOrRefuse resumes it if it is recent and has the same settings and versions, and otherwise
	// fails with ErrIdle or ErrDiffers.
	ResumeOrRefuse Start = iota
	// ResumeOrNew logs those errors, and begins a new run.
	ResumeOrNew
	// ResumeOnly resumes it however long it has been idle, and never begins a new run.
	ResumeOnly
	// StartNew leaves it as it is.
	StartNew
)

// staleAfter is how long a run may be idle and still be resumed by default. After that, the web has
// changed too much for its two parts to be one measurement.
const staleAfter = 72 * time.Hour

// The reasons why no run is resumed, and none is begun.
var (
	ErrIdle            = errors.New("is unfinished, and has been idle")
	ErrDiffers         = errors.New("is unfinished, and cannot be resumed like this")
	ErrNothingToResume = errors.New("no unfinished run has this list and these settings")
)

// resumable returns the run to resume, or nil if a new one is to begin.
func (r *Request) resumable(writer *store.Writer, wanted *results.Run, sameList func(*store.Run) bool) (*store.Run, error) {
	runs, err := writer.Runs()
	if err != nil || r.Start == StartNew {
		return nil, err
	}
	// Only the latest run of the list can stand in the way: whoever began it chose to leave the others.
	var obstacle error
	runs = runs.Where(sameList)
	for i, run := range slices.Backward(runs) {
		settings, versions := differences(&run.Run, wanted)
		same, idle := len(settings)+len(versions) == 0, time.Since(run.Updated)
		if same && !run.Partial() && !run.ReportDue {
			break
		}
		switch {
		case same && (idle <= staleAfter || r.Start == ResumeOnly):
			return &run, nil
		case i < len(runs)-1:
		case same && run.List.OfPublishers():
			r.Log.Warn().Msgf("leaving run %d, which has been idle for %d days", run.ID, int(idle.Hours()/24))
		case same:
			obstacle = fmt.Errorf("run %d of this list %w for %d days", run.ID, ErrIdle, int(idle.Hours()/24))
		case !run.Partial():
		case run.Revisits() && len(settings) == 0 && r.Start != ResumeOnly:
			// Refreshes run unattended, and must survive an upgrade.
			r.Log.Warn().Msgf("leaving run %d, a refresh that another version of ardprobe did not finish: %s", run.ID, strings.Join(versions, "; "))
		default:
			obstacle = fmt.Errorf("run %d of this list %w: %s", run.ID, ErrDiffers, strings.Join(append(settings, versions...), "; "))
		}
	}
	switch {
	case obstacle == nil && r.Start == ResumeOnly:
		return nil, ErrNothingToResume
	case obstacle != nil && r.Start == ResumeOrNew:
		r.Log.Warn().Msgf("%v; beginning a new run", obstacle)
		return nil, nil
	}
	return nil, obstacle
}

// differences describes what keeps a run from being resumed: the user's settings, and ardprobe's own versions.
func differences(had, wanted *results.Run) (settings, versions []string) {
	a, b := had.Settings, wanted.Settings
	settings = slices.Concat(differs("method", a.Method, b.Method), differs("timeout", a.Timeout, b.Timeout),
		differs("deep checks", a.Deep, b.Deep), differs("sibling documents", a.Siblings, b.Siblings), differs("exploring", a.Explore, b.Explore))
	versions = slices.Concat(differs("version of the rules", had.Rules, wanted.Rules),
		differs("version of the grades", had.Versions().Grades, wanted.Versions().Grades),
		differs("number of routes", bits.OnesCount(uint(had.KnownRoutes.Set())), bits.OnesCount(uint(wanted.KnownRoutes.Set()))))
	// A User-Agent is ardprobe's name and version, a space, and the contact.
	_, contactA, _ := strings.Cut(a.UserAgent, " ")
	_, contactB, _ := strings.Cut(b.UserAgent, " ")
	agent := differs("User-Agent", a.UserAgent, b.UserAgent)
	if contactA == contactB {
		return settings, append(versions, agent...)
	}
	return append(settings, agent...), versions
}

func differs[T comparable](name string, had, wanted T) []string {
	if had == wanted {
		return nil
	}
	return []string{fmt.Sprintf("%s was %q, now %q", name, fmt.Sprint(had), fmt.Sprint(wanted))}
}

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
	var publishers []string
	var found []evidence.Lead
	if slices.Contains(statuses, results.StatusServing) {
		if publishers, found, err = entries.Publishers(ctx, writer.Store, time.Now()); err != nil {
			return nil, nil, err
		}
	}
	wanted.Exploring = len(found) > 0
	chosen, err := writer.Choose(ctx, parent, statuses, publishers...)
	if err != nil {
		return nil, nil, err
	}
	unlisted := chosen.Unlisted()
	for _, lead := range found {
		delete(unlisted, lead.Target)
	}
	if len(unlisted) > 0 {
		r.Log.Warn().Msgf("the list of run %d lacks %d of the store's %d publishers, which are not refreshed; the list %q has them all",
			parent.ID, len(unlisted), len(publishers), results.PublishersList)
	}
	return nil, chosen, nil
}
