package main

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/ardprobe/ardprobe/domains"
	"github.com/ardprobe/ardprobe/internal/console"
	"github.com/ardprobe/ardprobe/internal/plain"
	"github.com/ardprobe/ardprobe/queue/coordinator"
	"github.com/ardprobe/ardprobe/results/report"
)

// probing is a run as the commands run, demo and reproduce ask for it, and the console that shows it.
type probing struct {
	coordinator.Request
	console *console.Console
}

func (p *probing) probe(ctx context.Context) (coordinator.Outcome, error) {
	p.Log, p.Progress = p.console.Log, p.console.Show
	p.ListRead = func(summary domains.Summary) { fmt.Fprint(p.console, summary) }
	out, err := coordinator.Run(ctx, p.Request)
	p.console.Clear()
	switch {
	case err == nil || out.Run == nil:
		return out, err
	case out.Run.Partial():
		return out, unfinished(fmt.Errorf("%w\nRun %d is unfinished, and no report was written. The same command resumes it", err, out.Run.ID))
	default:
		return out, unfinished(fmt.Errorf("%w\nRun %d has all its rows. The same command writes its report", err, out.Run.ID))
	}
}

func (p *probing) probeAndReport(cmd *cobra.Command) error {
	out, err := p.probe(cmd.Context())
	if err != nil {
		return err
	}
	return writeOutput(cmd, "", func(w io.Writer) error {
		err := report.WriteSummary(w, out.Report)
		fmt.Fprintf(w, "\nReport: %[1]s.html and %[1]s.json\n", plain.Line(out.ReportStem))
		return err
	})
}
