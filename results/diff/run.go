package diff

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ardprobe/ardprobe/ard"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/listing"
	"github.com/ardprobe/ardprobe/results/report"
	"github.com/ardprobe/ardprobe/results/store"
)

type runSide struct {
	store *store.Store
	run   *store.Run
}

// OfRun returns a stored run as a side.
func OfRun(s *store.Store, run *store.Run) Side { return runSide{s, run} }

func (r runSide) about() about {
	return about{
		Count: Count{
			Name: fmt.Sprint("run ", r.run.ID), Date: r.run.Started.UTC().Format(time.DateOnly),
			Method: r.run.Settings.Method, Simulated: r.run.Simulated, Domains: r.run.List.Size,
		},
		run: &r.run.Run, userAgent: r.run.Settings.UserAgent, partial: r.run.Partial(), namesAll: !r.run.Partial(),
	}
}

func (r runSide) read(ctx context.Context, method results.Method, wanted func(string, results.Status) bool, states map[string]*State) error {
	for record, err := range r.store.Scan(ctx, r.run) {
		if err != nil {
			return err
		}
		status := record.Status
		if method != results.Full {
			status = pathsStatus(&record.Row)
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

// pathsStatus is the status that the row would have if only the well-known paths had been tried.
func pathsStatus(row *results.Row) results.Status {
	switch max(row.Outcomes[results.ARDJSON], row.Outcomes[results.AICatalogJSON]) {
	case results.Found:
		return results.StatusServing
	case results.Unknown:
		return results.StatusUnknown
	case results.Skipped:
		if row.Status == results.StatusOptedOut {
			return results.StatusOptedOut
		}
		return results.StatusNoSite
	default:
		return results.StatusNotServing
	}
}

func (r runSide) state(record *store.Record, method results.Method, status results.Status) (*State, error) {
	s := &State{Status: status, Entries: record.Entries}
	if s.take(record.Sources, method); len(s.sources) < len(record.Sources) {
		if err := s.recount(r); err != nil {
			return nil, err
		}
	}
	for route := range results.RouteCount {
		switch outcome := record.Outcomes[route]; {
		case !method.Tries(route):
		case outcome == results.Unknown:
			s.Unseen, s.Reason = append(s.Unseen, route), cmp.Or(s.Reason, record.Reasons[route])
		case outcome == results.Found && !results.WellKnown.Tries(route):
			// One pointer that works makes the route found, whatever came of the others.
			observation, err := record.Observation()
			if err != nil {
				return nil, err
			}
			if listing.PartlySeen(observation, route) {
				s.Unseen = append(s.Unseen, route)
			}
		}
	}
	return s, nil
}

// take keeps the sources on the method's routes.
func (s *State) take(sources []results.Source, method results.Method) {
	for _, source := range sources {
		if method.Tries(source.Route) {
			s.sources, s.Routes = append(s.sources, source), slices.Compact(append(s.Routes, source.Route))
		}
	}
}

// recount counts the entries again, after some routes were set aside.
func (s *State) recount(side Side) error {
	s.Entries = 0
	for _, source := range s.sources {
		s.Entries = max(s.Entries, source.Entries)
	}
	held, err := holdingsOf(side, s, new(State))
	if held != nil {
		s.Entries = max(s.Entries, len(held.inOrder))
	}
	return err
}

func (r runSide) entries(source results.Source) ([]report.Entry, bool, error) {
	bodies, err := r.store.Bodies(slices.Values([]results.Digest{source.SHA256}))
	if err != nil {
		return nil, false, err
	}
	parse := ard.Parse
	if source.Route == results.JSONLD {
		parse = ard.ParseJSONLD
	}
	doc := parse(bodies[source.SHA256])
	entries := make([]report.Entry, len(doc.Entries))
	for i, entry := range doc.Entries {
		entries[i] = entryOf(entry)
	}
	// The method Published also counts arrays that hold no entry.
	return entries, len(entries) == source.Entries, nil
}

// entryOf describes an entry as a report does, so that a run can be compared with a file.
func entryOf(entry ard.Entry) report.Entry {
	content := jsontext.Value(entry.Raw).Clone()
	if content.Canonicalize(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)) != nil {
		content = entry.Raw
	}
	fields, sum := entry.Fields(), sha256.Sum256(content)
	return report.Entry{Identifier: fields.Identifier, Version: fields.Version, Key: report.Hash(entry.Key()), Content: report.Hash(sum[:])}
}
