package diff

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"

	json "github.com/go-json-experiment/json/v1"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/ardprobe/ardprobe/domains"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
	"github.com/ardprobe/ardprobe/results/report"
)

// File is a count on file: a JSON report of ours, or one in the form of agenticresources.dev's.
type File struct {
	name      string
	builtIn   bool
	report    report.Report
	documents map[evidence.Digest]*report.Document

	// The rest is for a file that ardprobe did not write. statesMethod says that it names one of our methods.
	statesMethod bool
	// rule is the one that the user says it was counted by.
	rule *report.CountingRule
	// unasked holds the paths that it is not known to have asked, and caution tells the reader so.
	unasked evidence.RouteSet
	caution string
}

// ErrNotReport is wrapped by every error of ReadReport.
var ErrNotReport = errors.New("is not a JSON report")

// ReadReport reads a report, and refuses one whose lists do not add up to its totals.
func ReadReport(name string, r io.Reader) (*File, error) {
	f := &File{name: name, documents: map[evidence.Digest]*report.Document{}}
	const unstated = results.Method(math.MaxUint8)
	f.report.CountedAs = unstated
	err := json.NewDecoder(transform.NewReader(r, unicode.BOMOverride(transform.Nop))).Decode(&f.report)
	if err == nil {
		err = f.check()
	}
	if err != nil {
		return nil, fmt.Errorf("%s %w: %w", name, ErrNotReport, err)
	}
	// A file that names no method is compared with the laxest, at the paths that it is known to have asked.
	f.statesMethod = f.report.CountedAs != unstated
	if !f.statesMethod {
		f.report.CountedAs = results.Published
	}
	f.readMethod()
	for i := range f.report.Documents {
		f.documents[f.report.Documents[i].SHA256] = &f.report.Documents[i]
	}
	return f, nil
}

// check also brings the names into the form that a run would give them.
func (f *File) check() error {
	r := &f.report
	var names []*string
	for i := range r.Serving {
		names = append(names, &r.Serving[i].Domain)
	}
	for _, list := range [][]string{r.NotServing, r.Unknown, r.NoSite, r.OptedOut} {
		for i := range list {
			names = append(names, &list[i])
		}
	}
	known := make(map[string]bool, len(names))
	for _, name := range names {
		normal, err := domains.Normalize(*name)
		if err != nil {
			return fmt.Errorf("it names %.80q: %w", *name, err)
		}
		if known[normal] {
			return fmt.Errorf("it names %s twice", normal)
		}
		*name, known[normal] = normal, true
	}
	switch {
	case r.Totals.Domains == 0 && r.Run.ID == 0:
		return errors.New(`it has no "totals" with a number of "domains"`)
	case len(names) == 0 && r.Run.ID == 0 && r.Totals.ServingAnyPath > 0:
		total := report.Total{Domains: r.Totals.Domains, Serving: r.Totals.ServingAnyPath}
		return &TotalsOnly{report.CountingRule{Name: f.name, Description: cmp.Or(r.Probe, f.name), Published: []report.Total{total}}}
	case len(r.Serving) != r.Totals.ServingAnyPath:
		return fmt.Errorf("its totals say that %d domains serve, and it names %d", r.Totals.ServingAnyPath, len(r.Serving))
	case !r.NamesOmitted && len(names) != r.Totals.Domains:
		return fmt.Errorf("its totals count %d domains, and it names %d", r.Totals.Domains, len(names))
	}
	return nil
}

// Run returns the record of the run behind the report, or nil if the report is not ours.
func (f *File) Run() *results.Run {
	if f.report.Run.ID == 0 {
		return nil
	}
	return &f.report.Run
}

// Method returns the method under which the report counts.
func (f *File) Method() results.Method { return f.report.CountedAs }

func (f *File) about() about {
	r := &f.report
	a := about{
		Count: Count{Name: f.name, Date: r.Date, Method: r.CountedAs, Simulated: r.Simulated, Domains: max(r.Totals.Domains, r.Run.List.Size)},
		run:   f.Run(), caution: f.caution, userAgent: r.UserAgent, partial: r.Partial, namesAll: !r.Partial && !r.NamesOmitted,
	}
	if r.NamesOmitted {
		a.unnamed, a.unnamedByPaths = r.AllRoutes.Statuses.Unknown, r.WellKnown.Unknown
	}
	return a
}

func (f *File) read(_ context.Context, method results.Method, wanted func(string, results.Status) bool, states map[string]*State) error {
	for domain, s := range f.states(method) {
		if wanted(domain, s.Status) {
			states[domain], s.untried = s, evidence.AllRoutes&^f.report.Run.KnownRoutes.Set()|f.unasked
		}
	}
	return nil
}

// states starts from what the report says of the two paths, and adds the other routes.
func (f *File) states(method results.Method) map[string]*State {
	r, all := &f.report, map[string]*State{}
	name := func(status results.Status, names []string) {
		for _, domain := range names {
			all[domain] = &State{Status: status}
		}
	}
	name(results.StatusNotServing, r.NotServing)
	name(results.StatusUnknown, r.Unknown)
	name(results.StatusNoSite, r.NoSite)
	name(results.StatusOptedOut, r.OptedOut)
	if method == results.Full {
		name(results.StatusUnknown, r.AllRoutes.Unknown)
	}
	for _, serving := range r.Serving {
		s := &State{Status: results.StatusServing, Entries: serving.Entries}
		if serving.ARDJSON {
			s.Routes = append(s.Routes, evidence.ARDJSON)
		}
		if serving.AICatalogJSON {
			s.Routes = append(s.Routes, evidence.AICatalogJSON)
		}
		all[serving.Domain] = s
	}
	for _, p := range r.Publishers {
		s := &State{Status: results.StatusServing, Entries: p.Entries}
		s.keepSources(p.Sources, method)
		if s.sources == nil {
			continue
		}
		if byPaths := all[p.Domain]; method != results.Full && byPaths != nil {
			s.Entries = byPaths.Entries
		}
		s.keepUnseen(p.UnknownRoutes, method)
		all[p.Domain] = s
	}
	return all
}

func (f *File) entries(source results.Source) ([]report.Entry, bool, error) {
	doc := f.documents[source.SHA256]
	if doc == nil {
		return nil, false, nil
	}
	return doc.Entries, len(doc.Entries) == source.Entries, nil
}

// Simulated reports whether the count is of the simulated web.
func (f *File) Simulated() bool { return f.report.Simulated }
