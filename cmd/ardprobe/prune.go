package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/ardprobe/ardprobe/internal/plain"
	"github.com/ardprobe/ardprobe/results/entries"
	"github.com/ardprobe/ardprobe/results/store"
)

func newPruneCommand() *cobra.Command {
	var (
		db       string
		keepDays uint16
	)
	cmd := &cobra.Command{
		Use:   "prune [RUN...]",
		Short: "Delete runs, and give their space back",
		Long: `Delete the runs with these IDs, which 'ardprobe status' lists, or those older than --keep-days, and
shrink the store. That takes free disk space for a copy of what remains. The runs that stay export
the same entries as before, and report files are left alone. If it is stopped, repeat it.`,
		Example: "  ardprobe prune 1 2\n  ardprobe prune --keep-days 30",
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if byAge := cmd.Flags().Changed("keep-days"); byAge == (len(args) > 0) {
				return errors.New("name the runs to delete, or give --keep-days, but not both; see 'ardprobe prune --help'")
			}
			ids, err := parseRunIDs(args)
			if err != nil {
				return err
			}
			if _, err := store.Open(db); err != nil {
				return err
			}
			writer, err := store.OpenWriter(db)
			if err != nil {
				return err
			}
			defer writer.Close()
			runs, err := writer.Runs()
			if err != nil {
				return err
			}
			if len(args) == 0 {
				ids = runs.Expired(time.Now().AddDate(0, 0, -int(keepDays)))
			}
			before := mebibytes(db)
			if err = entries.Prune(cmd.Context(), writer, ids); err != nil {
				return err
			}
			left := runs.Where(func(r *store.Run) bool { return !slices.Contains(ids, r.ID) })
			outcome := "Deleted."
			if len(left) == len(runs) {
				outcome = "Nothing to delete."
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "%s The store went from %.1f to %.1f MiB, and holds %s.\n", outcome, before, mebibytes(db), plain.Count(len(left), "run"))
			return err
		},
	}
	addDBFlag(cmd, &db)
	cmd.Flags().Uint16Var(&keepDays, "keep-days", 0, "delete the runs that ended over `N` days ago, except the latest and any under a refresh that stays")
	return cmd
}

func mebibytes(path string) float64 {
	info, err := os.Stat(path)
	if err != nil {
		return 0
	}
	return float64(info.Size()) / (1 << 20)
}
