package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ardprobe/ardprobe/internal/plain"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/bundle"
	"github.com/ardprobe/ardprobe/results/entries"
	"github.com/ardprobe/ardprobe/results/evidence"
	"github.com/ardprobe/ardprobe/results/export"
	"github.com/ardprobe/ardprobe/results/store"
)

type exporter struct {
	reader                        readerFlags
	format, out, leftOut, saveRun string
	table                         string
	statuses                      []string
	since                         uint64
	listing                       entries.Options
	series                        seriesFlag

	cmd   *cobra.Command
	store *store.Store
	run   *store.Run
	// earlier are the runs before run in a series.
	earlier store.History
}

func newExportCommand() *cobra.Command {
	e := new(exporter)
	e.cmd = &cobra.Command{
		Use:   "export",
		Short: "Write a run's rows, what a registry imports, or a bundle of evidence",
		Long: `Write what a store holds. Nothing is probed.

  jsonl, csv, parquet  one row for each listed domain, in list order, or the evidence as a --table
  entries              one JSON line for each identifier, from nested catalogs too
  catalogs             one strict manifest for each publisher, in the folder --out
  bundle               a zip of the run's record, evidence and report, for 'ardprobe verify'
  bug-report           the evidence of the unseen and broken rows, with no secrets

entries and catalogs hold what each domain in the store was last seen to publish, and only the
entries that their source may speak for. A document that vanishes stays, marked, for up to three
looks. Standard error says what was left out.`,
		Example: `  ardprobe export --format csv --status serving --out publishers.csv
  ardprobe export --table requests --out requests.parquet
  ardprobe export --format entries --since 3 --save-run exported
  ardprobe export --format catalogs --out catalogs --left-out refused.jsonl
  ardprobe export --format bundle --out evidence.zip
  ardprobe export --format bundle --runs all --out series.zip
  ardprobe export --format bug-report --out bug-report.jsonl`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return e.export() },
	}
	e.reader.add(e.cmd)
	e.series.add(e.cmd, "bundle a series of runs, with the growth over them")
	addOutFlag(e.cmd, &e.out)
	flags := e.cmd.Flags()
	flags.StringVar(&e.format, "format", "", "the `FORMAT`: "+exportFormatNames+" (default jsonl, unless --out ends in .csv, .parquet or .zip)")
	flags.StringVar(&e.table, "table", "rows", "the `TABLE` to write as jsonl, csv or parquet: rows, requests, documents, entries, or the finds of --explore")
	completeWith(e.cmd, "table", export.TableNames())
	flags.StringSliceVar(&e.statuses, "status", nil, "only rows with this `STATUS`, or these, such as serving,unknown")
	flags.Uint64Var(&e.since, "since", 0, "only the entries or catalogs added, changed or removed since the `RUN` with this ID")
	flags.BoolVar(&e.listing.Unverified, "unverified", false, "also export entries that their source may not speak for")
	flags.StringVar(&e.leftOut, "left-out", "", "list every entry that was left out in this `FILE`, as JSON lines")
	flags.StringVar(&e.saveRun, "save-run", "", "once the export is whole, write the ID of the run that it reflects to this `FILE`, for the next --since")
	completeWith(e.cmd, "format", slices.Sorted(maps.Keys(exportFormats())))
	completeWith(e.cmd, "status", results.StatusNames())
	return e.cmd
}

func (e *exporter) export() error {
	implied := map[string]string{".csv": "csv", ".parquet": "parquet", ".zip": "bundle"}[strings.ToLower(filepath.Ext(e.out))]
	e.format = strings.ToLower(cmp.Or(e.format, implied, "jsonl"))
	format, known := exportFormats()[e.format]
	if !known {
		return fmt.Errorf("no format is called %q: use %s", e.format, exportFormatNames)
	}
	for _, flag := range []string{"table", "status", "since", "unverified", "left-out", "runs"} {
		if e.cmd.Flags().Changed(flag) && !slices.Contains(format.flags, flag) {
			return fmt.Errorf("--%s does not go with --format %s; see 'ardprobe export --help'", flag, e.format)
		}
	}
	if format.binary && goesToTerminal(e.cmd, e.out) {
		return fmt.Errorf("--format %s is not text: name a file with --out", e.format)
	}
	err := e.checkOutputs()
	if err != nil {
		return err
	}
	if e.store, e.run, e.earlier, err = e.series.open(e.cmd, e.reader); err != nil {
		return err
	}
	if e.run.Simulated {
		e.cmd.PrintErrf("Run %d is simulated: it says nothing of the real web.\n", e.run.ID)
	}
	if err := format.write(e); err != nil || e.saveRun == "" {
		return err
	}
	return writeOutput(e.cmd, e.saveRun, func(w io.Writer) error {
		_, err := fmt.Fprintln(w, e.run.ID)
		return err
	})
}

func (e *exporter) checkOutputs() error {
	flagOf := map[string]string{}
	for _, output := range []struct{ flag, path string }{{"--out", cmp.Or(e.out, "-")}, {"--left-out", e.leftOut}, {"--save-run", e.saveRun}} {
		if output.path == "" {
			continue
		}
		path, _ := filepath.Abs(output.path)
		if other, taken := flagOf[path]; taken {
			return fmt.Errorf("%s and %s must differ", output.flag, other)
		}
		flagOf[path] = output.flag
		if err := refuseOverwrite(output.path, e.reader.db); err != nil {
			return err
		}
	}
	return nil
}

type exportFormat struct {
	write func(*exporter) error
	// flags are those that go with this format, and not with all.
	flags  []string
	binary bool
}

func exportFormats() map[string]exportFormat {
	return map[string]exportFormat{
		"jsonl":      {write: (*exporter).rows, flags: []string{"table", "status"}},
		"csv":        {write: (*exporter).rows, flags: []string{"table", "status"}},
		"parquet":    {write: (*exporter).rows, flags: []string{"table", "status"}, binary: true},
		"entries":    {write: (*exporter).entries, flags: []string{"since", "unverified", "left-out"}},
		"catalogs":   {write: (*exporter).catalogs, flags: []string{"since", "unverified", "left-out"}},
		"bundle":     {write: (*exporter).bundle, flags: []string{"runs"}, binary: true},
		"bug-report": {write: (*exporter).bugReport},
	}
}

const exportFormatNames = "jsonl, csv, parquet, entries, catalogs, bundle or bug-report"

// write is writeOutput for a write that reads the store as it goes.
func (e *exporter) write(write func(io.Writer) error) error {
	return writeOutput(e.cmd, e.out, func(w io.Writer) error {
		err := write(w)
		if errors.Is(err, store.ErrDamaged) || errors.Is(err, bundle.ErrUnfinished) {
			return err
		}
		return unfinished(err)
	})
}

func (e *exporter) rows() error {
	statuses, err := parseStatuses(e.statuses)
	if err != nil {
		return err
	}
	if e.table = strings.ToLower(e.table); !slices.Contains(export.TableNames(), e.table) {
		return fmt.Errorf("no table is called %q: use one of %s", e.table, strings.Join(export.TableNames(), ", "))
	}
	options := export.Options{Format: export.Format(e.format), Table: export.Table(e.table), Statuses: statuses}
	if options.Table == export.TableFinds && !e.run.Settings.Explore && len(e.run.Waves) == 0 {
		e.cmd.PrintErrf("Run %d did not explore, so it has no finds: see 'ardprobe run --explore'.\n", e.run.ID)
	}
	if e.run.Partial() {
		e.cmd.PrintErrf("Run %d is partial: %d of its %d domains have a row.\n", e.run.ID, e.run.Statuses.Total(), e.run.List.Size)
	}
	return e.write(func(w io.Writer) error {
		_, err := export.Rows(e.cmd.Context(), w, e.store, e.run, options)
		return err
	})
}

func (e *exporter) bundle() error {
	var sum evidence.Digest
	err := e.write(func(w io.Writer) (err error) {
		if e.earlier != nil {
			sum, err = bundle.WriteSeries(e.cmd.Context(), w, e.store, append(e.earlier, *e.run))
		} else {
			sum, err = bundle.Write(e.cmd.Context(), w, e.store, e.run)
		}
		return err
	})
	if err == nil {
		what := fmt.Sprint("run ", e.run.ID)
		if e.earlier != nil {
			what += " and " + plain.Count(len(e.earlier), "earlier run")
		}
		e.cmd.PrintErrf("Bundled %s. Publish its SHA-256 with it: %s\n", what, sum)
	}
	return err
}

func (e *exporter) bugReport() error {
	var packed, leftOut int
	err := e.write(func(w io.Writer) (err error) {
		packed, leftOut, err = export.BugReport(e.cmd.Context(), w, e.store, e.run, ownAddresses())
		return err
	})
	if err != nil {
		return err
	}
	if packed == 0 {
		e.cmd.PrintErrf("No row of run %d has a route that is unseen or broken, so the file only describes the run. If the run stopped with an error, send that message too.\n", e.run.ID)
		return nil
	}
	e.cmd.PrintErrf("Packed %s of run %d with a route that is unseen or broken. The file names them, and the URLs that they led to: read it before you send it.\n",
		plain.Count(packed, "domain"), e.run.ID)
	if leftOut > 0 {
		e.cmd.PrintErrf("To keep it small, it leaves out %s more with common reasons.\n", plain.Number(leftOut))
	}
	return nil
}
