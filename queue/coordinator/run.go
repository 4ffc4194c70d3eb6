// Package coordinator carries out a run: it begins or resumes it, feeds the queue from the store, collects
// the workers' results, and writes the report. One process and a fleet run the same code.
package coordinator

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/ardprobe/ardprobe/crawler/health"
	"github.com/ardprobe/ardprobe/domains"
	"github.com/ardprobe/ardprobe/internal/gctune"
	"github.com/ardprobe/ardprobe/internal/outfile"
	"github.com/ardprobe/ardprobe/internal/version"
	"github.com/ardprobe/ardprobe/queue/worker"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/entries"
	"github.com/ardprobe/ardprobe/results/evidence"
	"github.com/ardprobe/ardprobe/results/quality"
	"github.com/ardprobe/ardprobe/results/report"
	"github.com/ardprobe/ardprobe/results/store"
)

// anonymousLimit is the longest list that may be probed without telling sites whom to write to.
const anonymousLimit = 100_000

var (
	// ErrNoContact refuses a long list unless Request.HasContact is set.
	ErrNoContact = fmt.Errorf("a run of over %d domains needs a contact, so that a site can find out who is asking and opt out", anonymousLimit)
	// ErrCannotProbe wraps the reason why this process's worker could not start.
	ErrCannotProbe = errors.New("cannot start probing")
)

// Request says what to probe, and how.
type Request struct {
	// StorePath names the store, which need not exist. The report's files go beside it.
	StorePath string
	Sources   []domains.Source
	Selection domains.Options
	// From, if set, takes the place of Sources and Selection.
	From     *From
	Settings results.Settings
	Start    Start
	// HasContact says that the User-Agent tells sites whom to write to.
	HasContact, Simulated, SkipReport bool
	// LocalWorker, if set, makes Options.Worker once the input is known to be good.
	LocalWorker *worker.Config
	// ListRead, if set, is told how the list was read.
	ListRead func(domains.Summary)
	Options
}

// Outcome is how far a run has come.
type Outcome struct {
	// Store and Run are set once a run has begun or been resumed, even if it then fails.
	Store *store.Store
	Run   *store.Run
	// Report has been written to ReportStem with the endings .json and .html.
	Report     *report.Report
	ReportStem string
	// Limits are those that held this process's worker back.
	Limits health.Limits
}

// Run begins or resumes a run, probes what it lacks, and writes its report. After an error, the same
// request goes on from where this one stopped. It tunes the garbage collector for each phase.
func Run(ctx context.Context, r Request) (out Outcome, err error) {
	writer, err := store.OpenWriter(r.StorePath)
	if err != nil {
		return out, err
	}
	defer writer.Close()
	if r.Metrics != nil {
		r.Metrics = replacingRegisterer{r.Metrics}
	}
	record, err := r.beginOrResume(ctx, writer)
	if err != nil {
		return out, err
	}
	out.Store, out.Run, record.ReportDue = writer.Store, record, !r.SkipReport
	concurrency := 0
	if r.LocalWorker != nil {
		concurrency = r.LocalWorker.Concurrency
	}
	restore := gctune.ForProbing(concurrency)
	err = Complete(ctx, writer, record, r.Options)
	restore()
	if err == nil {
		err = entries.SaveSnapshot(ctx, writer, record)
	}
	if err != nil || r.SkipReport {
		return out, err
	}
	if r.Worker != nil {
		out.Limits = r.Worker.Limits()
	}
	if out.Report, err = report.Build(ctx, writer.Store, record, report.Options{Evidence: true}); err != nil {
		return out, err
	}
	if out.ReportStem, err = writeReportFiles(filepath.Dir(r.StorePath), out.Report); err != nil {
		return out, err
	}
	record.ReportDue = false
	return out, writer.Save(record)
}

// input is the domains of a new run: a list that has been read, or the part of a run to refresh.
type input interface {
	Size() int
	Begin(results.Run) (*store.Run, error)
}

func (r *Request) beginOrResume(ctx context.Context, writer *store.Writer) (*store.Run, error) {
	if r.Settings.Explore && r.Settings.Method != results.Full {
		return nil, fmt.Errorf("exploring starts from home pages and robots.txt, and so needs the method %s", results.Full)
	}
	wanted := results.Run{Settings: r.Settings, Version: version.String(), Rules: results.Rules, Grades: quality.Version, KnownRoutes: evidence.RoutesToday, Simulated: r.Simulated}
	choose := r.chooseList
	if r.From != nil {
		choose = r.chooseRefresh
	}
	record, fresh, err := choose(ctx, writer, &wanted)
	if err != nil {
		return nil, err
	}
	if record == nil && fresh.Size() > anonymousLimit && !r.HasContact {
		return nil, ErrNoContact
	}
	if r.LocalWorker != nil {
		config := *r.LocalWorker
		config.Log, config.Metrics = r.Log, r.Metrics
		if r.Worker, err = worker.New(ctx, config); err != nil {
			return nil, fmt.Errorf("%w: %w", ErrCannotProbe, err)
		}
	}
	if record != nil {
		r.Log.Info().Msgf("resuming run %d: %d of %d domains are done", record.ID, record.Statuses.Total(), record.List.Size)
	} else if record, err = fresh.Begin(wanted); err == nil {
		r.Log.Info().Msgf("starting run %d: %d domains, method %s", record.ID, fresh.Size(), wanted.Settings.Method)
	}
	return record, err
}

// writeReportFiles never replaces a file: a second report of one day gets a suffix.
func writeReportFiles(folder string, r *report.Report) (stem string, err error) {
	exists := func(path string) bool { _, err := os.Lstat(path); return err == nil }
	buffered := func(write func(io.Writer, *report.Report) error) func(io.Writer) error {
		return func(file io.Writer) error {
			w := bufio.NewWriter(file)
			return cmp.Or(write(w, r), w.Flush())
		}
	}
	for n := 1; ; n++ {
		stem = filepath.Join(folder, "probe-"+r.Date)
		if n > 1 {
			stem += fmt.Sprintf("-%d", n)
		}
		if exists(stem+".json") || exists(stem+".html") {
			continue
		}
		err = outfile.Create(stem+".json", buffered(report.WriteJSON))
		if errors.Is(err, fs.ErrExist) {
			continue
		}
		if err == nil {
			err = outfile.Create(stem+".html", buffered(report.WriteHTML))
		}
		return stem, err
	}
}
