package main

import (
	"errors"
	"fmt"
	"os"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/ardprobe/ardprobe/results/diff"
)

func newDiffCommand() *cobra.Command {
	var (
		reader readerFlags
		out    string
		asJSON bool
	)
	cmd := &cobra.Command{
		Use:   "diff [OLD [NEW]]",
		Short: "Say what changed between two runs or report files",
		Long: `Say who adopted, dropped or moved, and which entries were added, changed or removed.
A site that could not be seen is never counted as dropped. Nothing is probed.

OLD and NEW are each a run's ID or a JSON report. NEW is the latest run unless given, and OLD
the last finished run of the same list before NEW. Two lists are compared where they overlap.`,
		Example: `  ardprobe diff
  ardprobe diff 3 5 --json
  ardprobe diff probe-2026-12-01.json probe-2027-01-01.json`,
		Args: cobra.MaximumNArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 2 && reader.run != 0 {
				return errors.New("--run and NEW both name the new run: give one")
			}
			if err := refuseOverwrite(out, append([]string{reader.db}, args...)...); err != nil {
				return err
			}
			old, now, err := openSides(cmd, reader, args)
			if err != nil {
				return err
			}
			d, err := diff.Compare(cmd.Context(), old, now, diff.Options{})
			if err != nil {
				return err
			}
			return writeResult(cmd, out, asJSON, d)
		},
	}
	reader.add(cmd)
	addOutFlag(cmd, &out)
	cmd.Flags().BoolVar(&asJSON, "json", false, "print every change as JSON")
	return cmd
}

func openSides(cmd *cobra.Command, reader readerFlags, args []string) (old, now diff.Side, err error) {
	if len(args) > 0 {
		if old, err = openSide(reader, args[0]); err != nil {
			return nil, nil, err
		}
	}
	if len(args) == 2 {
		now, err = openSide(reader, args[1])
		return old, now, err
	}
	s, latest, err := reader.open()
	if err != nil {
		return nil, nil, err
	}
	if old != nil {
		return old, diff.OfRun(s, latest), nil
	}
	before, after, err := diff.LastPair(cmd.Context(), s, latest, reader.run == 0)
	switch {
	case err != nil:
		return nil, nil, err
	case before == nil:
		return nil, nil, fmt.Errorf("%s holds no finished run to compare run %d with: probe again, or name a report", s.Path(), latest.ID)
	case after.ID != latest.ID:
		cmd.PrintErrf("Run %d shares no domain with an earlier run, so runs %d and %d are compared.\n", latest.ID, before.ID, after.ID)
	}
	return diff.OfRun(s, before), diff.OfRun(s, after), nil
}

// openSide takes a number for a run's ID, and anything else for a file.
func openSide(reader readerFlags, arg string) (diff.Side, error) {
	if id, err := strconv.ParseUint(arg, 10, 64); err == nil && id > 0 {
		reader.run = id
		s, run, err := reader.open()
		return diff.OfRun(s, run), err
	}
	return readReport(arg)
}

func readReport(path string) (*diff.File, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return diff.ReadReport(path, file)
}
