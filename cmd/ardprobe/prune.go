package main

import (
	"fmt"
	"os"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/ardprobe/ardprobe/results/store"
)

func newPruneCommand() *cobra.Command {
	var db string
	cmd := &cobra.Command{
		Use:   "prune RUN...",
		Short: "Delete runs, and give their space back",
		Long: `Delete the runs with these IDs, which 'ardprobe status' lists, and shrink the store. That takes
free disk space for a copy of what remains. Report files are left alone.`,
		Example: "  ardprobe prune 1 2",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			ids := make([]uint64, len(args))
			for i, arg := range args {
				if ids[i], err = strconv.ParseUint(arg, 10, 64); err != nil {
					return fmt.Errorf("%q is no run's ID: 'ardprobe status' lists them", arg)
				}
			}
			if _, err := store.Open(db); err != nil {
				return err
			}
			writer, err := store.OpenWriter(db)
			if err != nil {
				return err
			}
			defer writer.Close()
			before := mebibytes(db)
			if err = writer.Prune(ids); err != nil {
				return err
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "Deleted. The store went from %.1f to %.1f MiB.\n", before, mebibytes(db))
			return err
		},
	}
	addDBFlag(cmd, &db)
	return cmd
}

func mebibytes(path string) float64 {
	info, err := os.Stat(path)
	if err != nil {
		return 0
	}
	return float64(info.Size()) / (1 << 20)
}
