package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/ardprobe/ardprobe/domains"
	"github.com/ardprobe/ardprobe/internal/console"
	"github.com/ardprobe/ardprobe/internal/gctune"
	"github.com/ardprobe/ardprobe/internal/outfile"
	"github.com/ardprobe/ardprobe/internal/plain"
	"github.com/ardprobe/ardprobe/queue/coordinator"
	"github.com/ardprobe/ardprobe/queue/worker"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/report"
	"github.com/ardprobe/ardprobe/results/store"
)

// anonymousLimit is the longest list that may be probed without telling sites whom to write to.
const anonymousLimit = 100_000

// probing is one run, as the commands run, demo and reproduce ask for it.
type probing struct {
	db        string
	sources   []domains.Source
	selection domains.Options
	// from, if set, takes the place of a list.
	from      *coordinator.From
	settings  results.Settings
	start     coordinator.Start
	contact   bool
	simulated bool
	// worker is nil if a fleet does all the probing.
	worker  *worker.Config
	options coordinator.Options
	console *console.Console
}

// probe reads the list and probes it, and returns the finished run.
func (p *probing) probe(ctx context.Context) (*store.Store, *store.Run, error) {
	writer, err := store.OpenWriter(p.db)
	if err != nil {
		return nil, nil, err
	}
	defer writer.Close()
	record, err := p.probeInto(ctx, writer, false)
	return writer.Store, record, err
}

func (p *probing) probeInto(ctx context.Context, writer *store.Writer, reportDue bool) (*store.Run, error) {
	record, err := p.begin(ctx, writer)
	if errors.Is(err, store.ErrWrite) {
		err = unfinished(err)
	}
	if err != nil {
		return nil, err
	}
	record.ReportDue = reportDue
	concurrency := 0
	if p.worker != nil {
		concurrency = p.worker.Concurrency
	}
	defer gctune.ForProbing(concurrency)()
	p.options.Log, p.options.Progress = p.console.Log, p.console.Show
	err = coordinator.Complete(ctx, writer, record, p.options)
	p.console.Clear()
	if err != nil {
		return nil, unfinished(fmt.Errorf("%w\nRun %d is unfinished, and no report was written. The same command resumes it", err, record.ID))
	}
	return record, nil
}

func (p *probing) input(ctx context.Context, writer *store.Writer) (coordinator.Input, error) {
	if p.from != nil {
		refresh, err := p.from.Choose(ctx, writer)
		if err != nil {
			return nil, err
		}
		// One report covers the rows of both runs, so they must have looked for the same things.
		parent := refresh.Parent.Settings
		p.settings.Method, p.settings.Deep, p.settings.Siblings = parent.Method, parent.Deep, parent.Siblings
		return refresh, nil
	}
	if kept, err := coordinator.KeptList(writer, p.sources, p.selection, p.settings, p.start); kept != nil || err != nil {
		return kept, err
	}
	defer gctune.ForList()()
	list, err := coordinator.ReadList(ctx, writer, p.sources, p.selection)
	if err != nil {
		return nil, err
	}
	fmt.Fprint(p.console, list.Summary)
	return list, nil
}

func (p *probing) begin(ctx context.Context, writer *store.Writer) (*store.Run, error) {
	list, err := p.input(ctx, writer)
	if err != nil {
		return nil, err
	}
	if list.Size() > anonymousLimit && !p.contact {
		return nil, fmt.Errorf("a run of over %d domains needs --contact URL, so that a site can find out who is asking and opt out", anonymousLimit)
	}
	record, err := list.Unfinished(p.settings, p.start)
	if err != nil {
		return nil, err
	}
	if p.worker != nil {
		p.worker.Log, p.worker.Metrics = p.console.Log, p.options.Metrics
		if p.options.Worker, err = worker.New(ctx, *p.worker); err != nil {
			return nil, unfinished(err)
		}
	}
	if record != nil {
		p.console.Log.Info().Msgf("resuming run %d: %d of %d domains are done", record.ID, record.Statuses.Total(), record.List.Size)
		return record, nil
	}
	if record, err = list.Begin(p.settings, p.simulated); err == nil {
		p.console.Log.Info().Msgf("starting run %d: %d domains, method %s", record.ID, list.Size(), p.settings.Method)
	}
	return record, err
}

// probeAndReport probes, writes the report's files beside the store, and prints its summary.
func (p *probing) probeAndReport(cmd *cobra.Command) error {
	writer, err := store.OpenWriter(p.db)
	if err != nil {
		return err
	}
	defer writer.Close()
	record, err := p.probeInto(cmd.Context(), writer, true)
	if err != nil {
		return err
	}
	defer gctune.ForReading()()
	r, err := report.Build(cmd.Context(), writer.Store, record, report.Options{Evidence: true})
	var stem string
	if err == nil {
		stem, err = writeReportFiles(filepath.Dir(p.db), r)
	}
	if err == nil {
		record.ReportDue = false
		err = writer.Save(record)
	}
	if err != nil {
		return unfinished(fmt.Errorf("%w\nRun %d has all its rows. The same command writes its report", err, record.ID))
	}
	return writeOutput(cmd, "", func(w io.Writer) error {
		err := report.WriteSummary(w, r)
		fmt.Fprintf(w, "\nReport: %[1]s.html and %[1]s.json\n", plain.Line(stem))
		return err
	})
}

// writeReportFiles never replaces a file: a second report of one day gets a suffix.
func writeReportFiles(folder string, r *report.Report) (stem string, err error) {
	exists := func(path string) bool { _, err := os.Lstat(path); return err == nil }
	for n := 1; ; n++ {
		if stem = filepath.Join(folder, "probe-"+r.Date); n > 1 {
			stem += fmt.Sprintf("-%d", n)
		}
		if exists(stem+".json") || exists(stem+".html") {
			continue
		}
		err = outfile.Create(stem+".json", buffered(func(w io.Writer) error { return report.WriteJSON(w, r) }))
		if errors.Is(err, fs.ErrExist) {
			continue
		}
		if err == nil {
			err = outfile.Create(stem+".html", buffered(func(w io.Writer) error { return report.WriteHTML(w, r) }))
		}
		return stem, err
	}
}
