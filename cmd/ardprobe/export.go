package main

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/entries"
	"github.com/ardprobe/ardprobe/results/store"
)

type exporter struct {
	reader               readerFlags
	format, out, leftOut string
	statuses             []string
	since                uint64
	listing              entries.Options

	cmd   *cobra.Command
	store *store.Store
	run   *store.Run
}

func newExportCommand() *cobra.Command {
	e := new(exporter)
	e.cmd = &cobra.Command{
		Use:   "export",
		Short: "Write a run's rows, what a registry imports, or a bundle of evidence",
		Long: `Write what a store holds. Nothing is probed.

  jsonl, csv, parquet  one row for each listed domain, in list order
  entries              one JSON line for each distinct entry, nested ones too
  catalogs             one strict manifest for each publisher, in the folder --out
  bundle               a zip of the run's record, evidence and report, for 'ardprobe verify'

entries and catalogs hold what each domain in the store was last seen to publish, and only the
entries that their source may speak for. Standard error says what was left out.`,
		Example: `  ardprobe export --format csv --status serving --out publishers.csv
  ardprobe export --format entries --since 3
  ardprobe export --format catalogs --out catalogs --left-out refused.jsonl
  ardprobe export --format bundle --out evidence.zip`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return e.export() },
	}
	e.reader.add(e.cmd)
	addOutFlag(e.cmd, &e.out)
	flags := e.cmd.Flags()
	flags.StringVar(&e.format, "format", "", "the `FORMAT`: "+exportFormatNames+" (default jsonl, unless --out ends in .csv, .parquet or .zip)")
	flags.StringSliceVar(&e.statuses, "status", nil, "only rows with this `STATUS`, or these, such as serving,unknown")
	flags.Uint64Var(&e.since, "since", 0, "only the entries added, changed or removed since the `RUN` with this ID")
	flags.BoolVar(&e.listing.Unverified, "unverified", false, "also export entries that their source may not speak for")
	flags.StringVar(&e.leftOut, "left-out", "", "list every entry that was left out in this `FILE`, as JSON lines")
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
	for _, flag := range []string{"status", "since", "unverified", "left-out"} {
		if e.cmd.Flags().Changed(flag) && !slices.Contains(format.flags, flag) {
			return fmt.Errorf("--%s does not go with --format %s; see 'ardprobe export --help'", flag, e.format)
		}
	}
	if screen, ok := e.cmd.OutOrStdout().(*os.File); ok && format.binary && isStdout(e.out) && term.IsTerminal(int(screen.Fd())) {
		return fmt.Errorf("--format %s is not text: name a file with --out", e.format)
	}
	if e.leftOut != "" && (filepath.Clean(e.leftOut) == filepath.Clean(e.out) || e.leftOut == "-" && isStdout(e.out)) {
		return errors.New("--left-out and --out must differ")
	}
	err := cmp.Or(refuseOverwrite(e.out, e.reader.db), refuseOverwrite(e.leftOut, e.reader.db))
	if err != nil {
		return err
	}
	if e.store, e.run, err = e.reader.open(); err != nil {
		return err
	}
	if e.run.Simulated {
		e.cmd.PrintErrf("Run %d is simulated: it says nothing of the real web.\n", e.run.ID)
	}
	return format.write(e)
}
