package coordinator

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/ardprobe/ardprobe/domains"
	"github.com/ardprobe/ardprobe/internal/version"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
	"github.com/ardprobe/ardprobe/results/store"
)

// staleAfter is how long a run may lie idle and still be resumed unasked. After that its two parts
// would describe different webs.
const staleAfter = 72 * time.Hour

// Input is the domains that a run is asked to probe.
type Input interface {
	// Size returns the number of domains to probe.
	Size() int
	// Unfinished returns the run to resume, or nil if a new one is to begin.
	Unfinished(results.Settings, Start) (*store.Run, error)
	Begin(settings results.Settings, simulated bool) (*store.Run, error)
}

// List is a list that has been read, and belongs to no run yet.
type List struct {
	Summary domains.Summary
	writer  *store.Writer
	draft   *store.Draft
	record  results.List
}

// ReadList streams the sources into the store.
func ReadList(ctx context.Context, writer *store.Writer, sources []domains.Source, options domains.Options) (*List, error) {
	l := &List{writer: writer, draft: writer.Draft()}
	var err error
	l.Summary, err = domains.Read(ctx, sources, options, func(entry domains.Entry) error { return l.draft.Add(entry.Name, entry.Rank) })
	if err != nil {
		return nil, err
	}
	var names []string
	for i, read := range l.Summary.Sources {
		source := results.ListSource{Name: storedName(sources[i])}
		if remote := read.Remote; remote != nil {
			if source.ID, source.Notes = remote.ID, remote.Notes; remote.Claims != nil {
				source.Claims = l.draft.Keep(remote.Claims)
			}
		}
		if err := source.SHA256.UnmarshalText([]byte(read.SHA256)); err != nil {
			return nil, err
		}
		l.record.Sources, names = append(l.record.Sources, source), append(names, source.Name)
	}
	l.record.Name, l.record.Selection = strings.Join(names, ", "), selection(options)
	return l, nil
}

// storedName leaves out a file's folders, which say nothing to a report's reader.
func storedName(source domains.Source) string {
	if source.Remote != nil {
		return source.Name
	}
	return filepath.Base(source.Name)
}

func selection(options domains.Options) string {
	var words []string
	if options.Column != "" {
		words = append(words, "--column "+options.Column)
	}
	if options.Top > 0 {
		words = append(words, fmt.Sprintf("--top %d", options.Top))
	}
	if options.Sample > 0 {
		words = append(words, fmt.Sprintf("--sample %d --seed %d", options.Sample, options.Seed))
	}
	if len(options.Subdomains) > 0 {
		words = append(words, "--subdomains "+strings.Join(options.Subdomains, ","))
	}
	return strings.Join(words, " ")
}

// Size returns the number of domains.
func (l *List) Size() int { return l.draft.Size() }

// Start says whether an unfinished run is taken up again.
type Start uint8

// The ways to start.
const (
	// ResumeIfRecent resumes a matching run, and refuses one that has long been idle.
	ResumeIfRecent Start = iota
	StartNew
	ResumeOnly
)

// Unfinished returns the run that this list and these settings resume, or nil if they start a new one.
func (l *List) Unfinished(settings results.Settings, start Start) (*store.Run, error) {
	run, err := unfinished(l.writer, settings, start, func(run *store.Run) bool {
		return run.Refresh == nil && run.List.SHA256 == l.draft.SHA256()
	})
	if run != nil {
		err = l.draft.Discard()
	}
	return run, err
}

var errNothingToResume = errors.New("--resume: no unfinished run has this list, method, timeout and User-Agent; 'ardprobe status' lists the runs")

func unfinished(writer *store.Writer, settings results.Settings, start Start, sameList func(*store.Run) bool) (*store.Run, error) {
	runs, err := writer.Runs()
	if err != nil || start == StartNew {
		return nil, err
	}
	for _, run := range slices.Backward(runs) {
		if !sameList(&run) || run.Settings != settings || run.Rules != results.Rules {
			continue
		}
		if !run.Partial() && !run.ReportDue {
			break
		}
		if idle := time.Since(run.Updated); idle > staleAfter && start != ResumeOnly {
			return nil, fmt.Errorf("run %d of this list is unfinished, and has been idle for %d days: add --resume to go on with it, or --new to start again",
				run.ID, int(idle.Hours()/24))
		}
		return &run, nil
	}
	if start == ResumeOnly {
		return nil, errNothingToResume
	}
	return nil, nil
}

// Begin starts a new run of the list.
func (l *List) Begin(settings results.Settings, simulated bool) (*store.Run, error) {
	record := newRecord(settings, simulated)
	record.List = l.record
	return l.draft.Begin(record)
}

func newRecord(settings results.Settings, simulated bool) results.Run {
	return results.Run{Settings: settings, Version: version.String(), Rules: results.Rules, KnownRoutes: evidence.RoutesToday, Simulated: simulated}
}
