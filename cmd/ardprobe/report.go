package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ardprobe/ardprobe/internal/plain"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/report"
)

func newReportCommand() *cobra.Command {
	var (
		as                  string
		reader              readerFlags
		series              seriesFlag
		groups              groupFlags
		format, method, out string
	)
	cmd := &cobra.Command{
		Use:   "report",
		Short: "Sum up a run as text, JSON or a web page",
		Long: `Sum up a run: who publishes, by which route, what could not be seen, and what other
counting rules would have given. Nothing is probed, and the run may still be under way.

--method judges the stored evidence again under that method. A full run can be recounted as
well-known or published-2026-09-04, and a well-known run as published-2026-09-04.

--as counts by someone else's rule, and shows how each of its choices moves the count. RULE is a
YAML or JSON file, or one of these:

` + plain.Wrap("  ", "  ", strings.Join(report.RuleNames(), ", ")),
		Example: `  ardprobe report
  ardprobe report --format html --out report.html
  ardprobe report --as neuronto
  ardprobe report --join companies.csv --by sector --by platform
  ardprobe report --run 3 --method published-2026-09-04 --format json`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			write, ok := map[string]func(io.Writer, *report.Report) error{
				"text": report.WriteText, "json": report.WriteJSON, "html": report.WriteHTML,
			}[format]
			if !ok {
				return fmt.Errorf("no format is called %q: use one of text, json, html", format)
			}
			options := report.Options{Evidence: format == "html"}
			if cmd.Flags().Changed("method") {
				options.Method = new(results.Method)
				if err := options.Method.UnmarshalText([]byte(method)); err != nil {
					return err
				}
			}
			if cmd.Flags().Changed("as") {
				var err error
				if options.As, err = openRule(as); err != nil {
					return err
				}
			}
			if err := refuseOverwrite(out, reader.db, as, groups.join); err != nil {
				return err
			}
			s, run, earlier, err := series.open(cmd, reader)
			if err != nil {
				return err
			}
			options.Earlier = earlier
			if options.By, err = groups.open(cmd, s, run); err != nil {
				return err
			}
			r, err := report.Build(cmd.Context(), s, run, options)
			if err != nil {
				return err
			}
			return writeOutput(cmd, out, func(w io.Writer) error { return unfinished(write(w, r)) })
		},
	}
	reader.add(cmd)
	groups.add(cmd)
	series.add(cmd, "follow the same sites over these runs, and report on the last")
	cmd.Flags().StringVar(&format, "format", "text", "the `FORMAT`: text, json or html")
	cmd.Flags().StringVar(&method, "method", "", "recount under this `METHOD`: full, well-known or published-2026-09-04")
	addRuleFlag(cmd, &as, "also count by this `RULE`, and walk from its count to ours")
	completeWith(cmd, "format", []string{"text", "json", "html"})
	completeWith(cmd, "method", results.MethodNames())
	addOutFlag(cmd, &out)
	return cmd
}
