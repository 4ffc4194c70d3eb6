package main

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/ardprobe/ardprobe/domains"
	"github.com/ardprobe/ardprobe/internal/console"
	"github.com/ardprobe/ardprobe/internal/plain"
	"github.com/ardprobe/ardprobe/queue/coordinator"
	"github.com/ardprobe/ardprobe/queue/wire"
	"github.com/ardprobe/ardprobe/queue/worker"
	"github.com/ardprobe/ardprobe/results/report"
	"github.com/ardprobe/ardprobe/results/store"
)

// probing is a run as the commands run, demo and reproduce ask for it, and the console that shows it.
type probing struct {
	coordinator.Request
	console *console.Console
	// direct says that this machine makes every connection itself, with no proxy and no other worker.
	direct bool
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
	e := ending{run: &out.Run.Run, db: p.StorePath, limits: out.Limits, hasContact: p.HasContact, lacksIPv6: p.direct && lacksIPv6(ownAddresses())}
	if e.Obstacles, err = report.ObstaclesOf(cmd.Context(), out.Store, out.Run); err != nil {
		return err
	}
	return writeOutput(cmd, "", func(w io.Writer) error {
		err := report.WriteSummary(w, out.Report)
		e.write(w)
		fmt.Fprintf(w, "\nReport: %[1]s.html and %[1]s.json\n", plain.Line(out.ReportStem))
		return err
	})
}

// workerFlags are what a probing process brings to any run.
type workerFlags struct {
	machine     machineFlags
	concurrency int
}

func (f *workerFlags) add(cmd *cobra.Command) {
	f.machine.add(cmd)
	cmd.Flags().IntVar(&f.concurrency, "concurrency", 0, "have at most `N` domains in flight (default: grow from 64 as far as the network, open files and memory allow)")
}

func (f *workerFlags) config(name string) (*worker.Config, error) {
	if f.concurrency < 0 {
		return nil, errors.New("--concurrency may not be negative")
	}
	network, err := f.machine.open()
	network.Concurrency = f.concurrency
	return &worker.Config{Name: name, Config: network}, err
}

// probeFlags are the flags of every command that makes a run on the real web.
type probeFlags struct {
	db, exclude, metrics string
	request              requestFlags
	worker               workerFlags
	nats                 natsFlags
	workers              int
	resetExclusions      bool
	rate, dnsRate        float64
}

func (f *probeFlags) add(cmd *cobra.Command) {
	addDBFlag(cmd, &f.db)
	addMetricsFlag(cmd, &f.metrics)
	f.request.add(cmd)
	f.worker.add(cmd)
	f.nats.add(cmd)
	flags := cmd.Flags()
	flags.StringVar(&f.exclude, "exclude", "", "send nothing to the domains and address ranges in `FILE`, which is read again when it changes; the store keeps them for later runs")
	flags.BoolVar(&f.resetExclusions, "reset-exclusions", false, "drop the exclusions that the store has kept, so that only those of --exclude apply")
	flags.IntVar(&f.workers, "workers", 1, "with `N` = 0, only coordinate the workers of --nats; otherwise this process probes too")
	flags.Float64Var(&f.rate, "rate", 0, "start at most `N` domains a second, all workers together (default no limit)")
	flags.Float64Var(&f.dnsRate, "dns-rate", 0, "send at most `N` DNS queries a second, all workers together (default no limit)")
}

// open returns a probing that lacks only its list, and what to call when it is over.
func (f *probeFlags) open(cmd *cobra.Command) (p *probing, done func(), err error) {
	p = &probing{
		Request: coordinator.Request{StorePath: f.db, HasContact: f.request.contact != ""},
		console: console.New(cmd.ErrOrStderr()), direct: f.worker.machine.proxy == "" && len(f.nats.URLs) == 0,
	}
	p.Limits = wire.Limits{Domains: f.rate, DNS: f.dnsRate, PerAddress: f.request.perAddress}
	if err := f.check(); err != nil {
		return nil, nil, err
	}
	if p.Settings, err = f.request.settings(); err != nil {
		return nil, nil, err
	}
	if p.Exclusions, err = f.exclusions(); err != nil {
		return nil, nil, err
	}
	if f.workers > 0 {
		if p.LocalWorker, err = f.worker.config("local"); err != nil {
			return nil, nil, err
		}
	}
	var stopMetrics func()
	if p.Metrics, stopMetrics, err = serveMetrics(f.metrics); err != nil || len(f.nats.URLs) == 0 {
		return p, stopMetrics, err
	}
	if p.Queue, err = f.nats.connect(p.console.Log); err != nil {
		stopMetrics()
		return nil, nil, err
	}
	return p, func() { p.Queue.Close(); stopMetrics() }, nil
}

func (f *probeFlags) exclusions() (exclusions *coordinator.Exclusions, err error) {
	exclusions = new(coordinator.Exclusions)
	if f.exclude != "" {
		if exclusions, err = coordinator.OpenExclusions(f.exclude); err != nil {
			return nil, fmt.Errorf("--exclude: %w", err)
		}
	}
	exclusions.Reset = f.resetExclusions
	// The store's opt-outs also hold while a list is fetched. The run reports a store that cannot be opened.
	if s, openErr := store.Open(f.db); openErr == nil {
		err = exclusions.Inherit(s)
	}
	return exclusions, err
}

func (f *probeFlags) check() error {
	switch {
	case f.workers < 0:
		return errors.New("--workers may not be negative")
	case f.workers == 0 && len(f.nats.URLs) == 0:
		return errors.New("--workers 0 needs --nats URL, where other workers can join")
	case f.rate != 0 && !isRate(f.rate), f.dnsRate != 0 && !isRate(f.dnsRate):
		return fmt.Errorf("--rate and --dns-rate must be between %g and %.0f, or 0 for no limit", slowestRate, fastestRate)
	default:
		return nil
	}
}
