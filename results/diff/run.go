package diff

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ardprobe/ardprobe/ard"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
	"github.com/ardprobe/ardprobe/results/report"
	"github.com/ardprobe/ardprobe/results/store"
)

type runSide struct {
	store *store.Store
	run   *store.Run
	// rejudged reads the run under today's rules.
	rejudged bool
	// only, if set, lets read pass over the rows of other statuses, and see is shown each row that it reads.
	only []results.Status
	see  func(*results.Row)
}

// OfRun returns a stored run as a side.
func OfRun(s *store.Store, run *store.Run) Side { return runSide{store: s, run: run} }

// underSameRules has two stored runs of different rules both judged under today's. A report keeps no
// evidence, and cannot be judged again.
func underSameRules(old, now Side) (Side, Side) {
	a, oldIsRun := old.(runSide)
	b, nowIsRun := now.(runSide)
	if !oldIsRun || !nowIsRun || a.run.Rules == b.run.Rules {
		return old, now
	}
	a.rejudged, b.rejudged = true, true
	return a, b
}

func (r runSide) about() about {
	return about{
		Count: Count{
			Name: fmt.Sprint("run ", r.run.ID), Date: r.run.Started.UTC().Format(time.DateOnly),
			Method: r.run.Settings.Method, Simulated: r.run.Simulated, Domains: r.run.List.Size,
		},
		run: &r.run.Run, rejudged: r.rejudged, userAgent: r.run.Settings.UserAgent, partial: r.run.Partial(), namesAll: !r.run.Partial(),
	}
}

func (r runSide) read(ctx context.Context, method results.Method, wanted func(string, results.Status) bool, states map[string]*State) error {
	records := r.store.Scan(ctx, r.run, r.only...)
	if r.rejudged {
		records = r.store.ScanCurrent(ctx, r.run)
	}
	for record, err := range records {
		if err != nil {
			return err
		}
		if r.see != nil {
			r.see(&record.Row)
		}
		status := record.Status
		if method != results.Full {
			status = record.PathsStatus()
		}
		if !wanted(record.Domain, status) {
			continue
		}
		// The name is a slice of a whole batch of the list.
		if states[strings.Clone(record.Domain)], err = r.state(record, method, status); err != nil {
			return err
		}
	}
	return nil
}

func (r runSide) state(record *store.Record, method results.Method, status results.Status) (*State, error) {
	s := &State{Status: status, Entries: record.Entries}
	s.keepSources(record.Sources, method)
	if len(s.sources) < len(record.Sources) {
		bodies, err := r.bodies(s.sources...)
		if err != nil {
			return nil, err
		}
		s.Entries = results.CountEntries(s.sources, results.WellKnown, func(source results.Source) []ard.Entry {
			return source.Parse(bodies[source.SHA256]).Entries
		})
	}
	for route := range evidence.RouteCount {
		if record.Reasons[route] == evidence.NotTried {
			s.untried = s.untried.With(route)
		}
	}
	s.keepUnseen(record.UnseenRoutes(), method)
	for _, route := range s.Unseen {
		s.Reason = cmp.Or(s.Reason, record.Reasons[route])
	}
	return s, nil
}

// keepUnseen keeps the unseen routes that the method tries.
func (s *State) keepUnseen(routes []evidence.Route, method results.Method) {
	s.Unseen = slices.DeleteFunc(slices.Clone(routes), func(route evidence.Route) bool { return !method.Tries(route) })
}

// keepSources keeps the sources on the method's routes.
func (s *State) keepSources(sources []results.Source, method results.Method) {
	for _, source := range sources {
		if source.CountsUnder(method) {
			s.sources, s.Routes = append(s.sources, source), slices.Compact(append(s.Routes, source.Route))
		}
	}
}

func (r runSide) bodies(sources ...results.Source) (evidence.Bodies, error) {
	digests := make([]evidence.Digest, len(sources))
	for i, source := range sources {
		digests[i] = source.SHA256
	}
	return r.store.Bodies(slices.Values(digests))
}

func (r runSide) entries(source results.Source) ([]report.Entry, bool, error) {
	bodies, err := r.bodies(source)
	if err != nil {
		return nil, false, err
	}
	doc := source.Parse(bodies[source.SHA256])
	entries := make([]report.Entry, len(doc.Entries))
	for i, entry := range doc.Entries {
		entries[i] = report.EntryOf(entry)
	}
	// The method Published also counts arrays that hold no entry.
	return entries, len(entries) == source.Entries, nil
}
