package main

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/ardprobe/ardprobe/domains"
	"github.com/ardprobe/ardprobe/internal/gctune"
)

func newListCommand() *cobra.Command {
	var (
		lists   listFlags
		machine machineFlags
		request requestFlags
		db, out string
	)
	cmd := &cobra.Command{
		Use:   "list [LIST...]",
		Short: "Print the domains exactly as run would take them, one a line",
		Long: `Print the domains exactly as run would take them, one a line. Nothing is probed.

A LIST is a file of names or URLs, a CSV or xlsx table (Tranco, Umbrella, CrUX, Majestic,
Cloudflare Radar, Common Crawl or your own), a zone file, a report or an export. It may be
compressed with gzip, zstd or zip. "-" is standard input; no LIST is the built-in fifty.

"publishers:" is every host in the store that publishes, or did in the last 30 days.

These are fetched:

  tranco:N       the top N of the latest Tranco list
  tranco:ID[:N]  the top million, or the top N, of the Tranco list with that ID
  https://...    a list in any of the formats above
  mcp-registry:  the hosts of the remote servers in the official MCP registry
  registry:URL   the publishers that an ARD registry lists, and those it refers to

Standard error says how each list was read, and what was skipped.`,
		Example: `  ardprobe list top-1m.csv.zip --top 1000
  ardprobe list tranco:100000 mcp-registry: --out domains.txt
  ardprobe list gov.zone --sample 500 --seed 7 --out sample.txt
  ardprobe list customers.xlsx --column Website --subdomains www,api,docs`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := refuseOverwrite(out, args...); err != nil {
				return err
			}
			sources, options, err := lists.open(cmd, args, listWay{db: db, machine: &machine, request: &request})
			if err != nil {
				return err
			}
			defer gctune.ForList()()
			var summary domains.Summary
			err = writeOutput(cmd, out, func(w io.Writer) error {
				var line []byte
				summary, err = domains.Read(cmd.Context(), sources, options, func(entry domains.Entry) error {
					line = append(append(line[:0], entry.Name...), '\n')
					_, err := w.Write(line)
					return unfinished(err)
				})
				return err
			})
			if err != nil {
				return err
			}
			_, err = fmt.Fprint(cmd.ErrOrStderr(), summary)
			return unfinished(err)
		},
	}
	lists.add(cmd)
	machine.add(cmd)
	request.add(cmd)
	addDBFlag(cmd, &db)
	addOutFlag(cmd, &out)
	return cmd
}
