package main

import (
	"errors"
	"fmt"
	"io"

	"github.com/ardprobe/ardprobe/results/entries"
)

func (e *exporter) entries() error {
	return e.list(func(l, earlier *entries.Listing, leftOut func(entries.Omission) error) error {
		var counts map[entries.Change]int
		err := e.write(func(w io.Writer) (err error) {
			counts, err = l.WriteEntries(e.cmd.Context(), w, earlier, leftOut)
			return err
		})
		if err == nil && earlier == nil {
			e.cmd.PrintErrf("Entries as of run %d: %d\n", e.run.ID, counts[""])
		} else if err == nil {
			e.cmd.PrintErrf("Entries from run %d to run %d: %d added, %d changed, %d removed\n",
				e.since, e.run.ID, counts[entries.Added], counts[entries.Changed], counts[entries.Removed])
		}
		return err
	})
}

func (e *exporter) catalogs() error {
	if isStdout(e.out) {
		return errors.New("--format catalogs writes a file for each publisher: name a folder with --out")
	}
	return e.list(func(l, earlier *entries.Listing, leftOut func(entries.Omission) error) error {
		folder, err := entries.OpenFolder(e.out)
		if err != nil {
			return err
		}
		counts, err := l.WriteCatalogs(e.cmd.Context(), folder, earlier, leftOut)
		switch {
		case err != nil:
			return unfinished(err)
		case earlier == nil:
			e.cmd.PrintErrf("Entries as of run %d: %d; catalogs: %d\n", e.run.ID, counts.Entries, counts.Files)
		case folder.HoldsWholeExport():
			e.cmd.PrintErrf("The folder holds a whole export, and was brought up to date. Entries as of run %d: %d; catalogs: %d\n", e.run.ID, counts.Entries, counts.Files)
		default:
			e.cmd.PrintErrf("Catalogs from run %d to run %d: %d added or changed, %d emptied\n", e.since, e.run.ID, counts.Files-counts.Emptied, counts.Emptied)
		}
		e.cmd.PrintErrf("Trust manifests stripped, as strict importers would reject them: %d\n", counts.TrustStripped)
		return nil
	})
}

// list runs an export of the listing, and accounts for what it leaves out. earlier is nil without --since.
func (e *exporter) list(export func(l, earlier *entries.Listing, leftOut func(entries.Omission) error) error) (err error) {
	var earlier *entries.Listing
	if e.cmd.Flags().Changed("since") {
		if earlier, err = entries.OpenEarlier(e.cmd.Context(), e.store, e.since, e.run, e.listing); err != nil {
			return fmt.Errorf("--since: %w", err)
		}
	}
	l, err := entries.Open(e.cmd.Context(), e.store, e.run, e.listing)
	if err != nil {
		return err
	}
	omissions := entries.Omissions{}
	listTo := func(w io.Writer) error { return export(l, earlier, omissions.Recorder(w)) }
	if e.leftOut == "" {
		err = listTo(io.Discard)
	} else {
		err = writeOutput(e.cmd, e.leftOut, listTo)
	}
	if err == nil {
		e.cmd.PrintErr(omissions)
	}
	if err == nil && len(omissions) > 0 && e.leftOut == "" {
		e.cmd.PrintErrln("--left-out FILE lists them all.")
	}
	return err
}
