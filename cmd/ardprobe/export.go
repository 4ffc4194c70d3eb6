package main

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/export"
)

func init() { commands = append(commands, newExportCommand) }

func newExportCommand() *cobra.Command {
	var (
		reader      readerFlags
		format, out string
		statuses    []string
	)
	cmd := &cobra.Command{
		Use:     "export",
		Short:   "Write a run's rows",
		Example: `  ardprobe export --format csv --status serving --out publishers.csv`,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			options := export.Options{Format: export.Format(format), Statuses: make([]results.Status, len(statuses))}
			for i, name := range statuses {
				if err := options.Statuses[i].UnmarshalText([]byte(name)); err != nil {
					return err
				}
			}
			s, run, err := reader.open()
			if err != nil {
				return err
			}
			if run.Partial() {
				fmt.Fprintf(cmd.ErrOrStderr(), "Run %d is partial: %d of its %d domains have a row.\n", run.ID, run.Statuses.Total(), run.List.Size)
			}
			if run.Simulated {
				fmt.Fprintf(cmd.ErrOrStderr(), "Run %d is simulated: it says nothing of the real web.\n", run.ID)
			}
			return writeOutput(cmd, out, func(w io.Writer) error {
				_, err := export.Rows(cmd.Context(), w, s, run, options)
				return err
			})
		},
	}
	reader.add(cmd)
	addOutFlag(cmd, &out)
	cmd.Flags().StringVar(&format, "format", "jsonl", "jsonl, csv or parquet")
	cmd.Flags().StringSliceVar(&statuses, "status", nil, "only rows with this `STATUS`, or these, such as serving,unknown")
	return cmd
}
