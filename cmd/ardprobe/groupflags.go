package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/ardprobe/ardprobe/domains"
	"github.com/ardprobe/ardprobe/results/report"
	"github.com/ardprobe/ardprobe/results/store"
)

// groupFlags split a report's adoption by columns.
type groupFlags struct {
	by           []string
	join, column string
}

func (f *groupFlags) add(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&f.by, "by", nil, "split adoption by this `COLUMN` of the list or of --join, or by platform, cdn, tld or rank; may be repeated")
	cmd.Flags().StringVar(&f.join, "join", "", "take columns for --by from this `FILE`, a table with a column of domains")
	cmd.Flags().StringVar(&f.column, "column", "", "the `COLUMN` of --join that holds the domains: its header, or its number from 1")
}

func (f *groupFlags) open(cmd *cobra.Command, s *store.Store, run *store.Run) ([]*report.Grouping, error) {
	var join *report.Join
	switch {
	case f.join == "" && f.column != "":
		return nil, errors.New("--column does nothing without --join; to split by a column, use --by")
	case f.join == "":
	case len(f.by) == 0:
		return nil, errors.New("--join needs --by, to name the column to split by")
	case f.join == "-":
		join = &report.Join{Source: domains.Stream("standard input", cmd.InOrStdin()), Column: f.column}
	default:
		join = &report.Join{Source: domains.File(f.join), Column: f.column}
	}
	groupings, err := report.GroupBy(cmd.Context(), s, run, f.by, join)
	if err == nil && join != nil {
		cmd.PrintErr(join.Summary)
		cmd.PrintErrf("joined: %d of the run's %d domains; rows for other domains: %d\n", join.Matched, run.List.Size, join.Unlisted)
	}
	return groupings, err
}
