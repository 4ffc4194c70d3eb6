package main

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/ardprobe/ardprobe/internal/plain"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/store"
)

func newStatusCommand() *cobra.Command {
	var db string
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "status",
		Short:   "List the store's runs, and show the one under way",
		Example: "  ardprobe status\n  ardprobe status --db zone.db --json",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			s, err := store.Open(db)
			if err != nil {
				return err
			}
			runs, err := s.Runs()
			if err != nil {
				return err
			}
			return writeOutput(cmd, "", func(w io.Writer) error {
				if asJSON {
					return writeStatusJSON(w, runs)
				}
				return writeStatus(w, runs)
			})
		},
	}
	addDBFlag(cmd, &db)
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one JSON line for each run")
	return cmd
}

func writeStatusJSON(w io.Writer, runs []store.Run) error {
	type line struct {
		results.Run
		State store.State `json:"state"`
		Done  int         `json:"done"`
		Live  *store.Live `json:"live,omitempty"`
	}
	for _, run := range runs {
		l := line{Run: run.Run, State: run.State(), Done: run.Statuses.Total()}
		if run.UnderWay() {
			l.Live = run.Live
		}
		if err := writeJSONLine(w, l); err != nil {
			return err
		}
	}
	return nil
}

func writeStatus(w io.Writer, runs []store.Run) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "RUN\tSTARTED (UTC)\tSTATE\tDONE\tSERVING\tUNKNOWN\tMETHOD\tLIST")
	for _, run := range runs {
		list := strings.TrimSpace(run.List.Name + " " + run.ListNote())
		if run.Simulated {
			list += " (simulated)"
		}
		fmt.Fprintf(table, "%d\t%s\t%s\t%d/%d\t%d\t%d\t%s\t%s\n", run.ID, run.Started.Format(time.DateTime), run.State(),
			run.Statuses.Total(), run.List.Size, run.Statuses[results.StatusServing], run.Statuses[results.StatusUnknown],
			run.Settings.Method, plain.Line(list))
	}
	for _, run := range runs {
		if run.UnderWay() {
			fmt.Fprintf(table, "\nRun %d: %s\nWorkers (%d): %s\n", run.ID, run.Progress(),
				len(run.Live.Workers), plain.Line(strings.Join(run.Live.Workers, ", ")))
		}
	}
	return table.Flush()
}
