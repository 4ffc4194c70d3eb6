package main

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"strconv"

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
		ranks   bool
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
  mcp-registry:  the remote servers' hosts and domains in the official MCP registry, or at a URL after the colon
  registry:URL   the publishers that an ARD registry lists, and those it refers to
  ct:            names that suggest agents, from 100 MB of the newest certificates in the public logs
  ct:SIZE:PATTERN:URL
                 any of: how much to download, which names to keep, and which log or log list

ct: keeps its names and positions in a file beside the store. Each use reads certificates that it has
not read before, and gives every name so far, the new ones first.

Standard error says how each list was read, and what was skipped.`,
		Example: `  ardprobe list top-1m.csv.zip --top 1000
  ardprobe list tranco:100000 mcp-registry: --out domains.txt
  ardprobe list 'ct:500MB:mcp,*.gov' --contact you@example.org
  ardprobe list gov.zone --sample 500 --seed 7 --out sample.txt
  ardprobe list top-1m.csv.zip --sample-per-band 1000 --ranks --out sample.csv
  ardprobe list customers.xlsx --column Website --subdomains www,api,docs`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := refuseOverwrite(out, args...); err != nil {
				return err
			}
			sources, options, err := lists.open(cmd, args, listWay{db: db, machine: &machine, request: &request})
			if err != nil {
				return err
			}
			path, done, err := listDestination(out, sources)
			defer done()
			if err != nil {
				return err
			}
			defer gctune.ForList()()
			var summary domains.Summary
			err = writeOutput(cmd, path, func(w io.Writer) error {
				var line []byte
				if ranks {
					line = []byte("rank,domain\n")
				}
				summary, err = domains.Read(cmd.Context(), sources, options, func(entry domains.Entry) error {
					if ranks && entry.Rank != 0 {
						line = strconv.AppendUint(line, uint64(entry.Rank), 10)
					}
					if ranks {
						line = append(line, ',')
					}
					line = append(append(line, entry.Name...), '\n')
					_, err := w.Write(line)
					line = line[:0]
					return unfinished(err)
				})
				return err
			})
			if err != nil {
				return err
			}
			_, err = fmt.Fprint(cmd.ErrOrStderr(), summary)
			if incomplete := domains.Incomplete(sources); incomplete != nil {
				err = fmt.Errorf("%w\nThe names of the earlier pages were written to %s", incomplete, cmp.Or(path, "standard output"))
			}
			return unfinished(err)
		},
	}
	lists.add(cmd)
	cmd.Flags().BoolVar(&ranks, "ranks", false, "keep the ranks: print CSV with the columns rank and domain")
	machine.add(cmd)
	request.add(cmd)
	addDBFlag(cmd, &db)
	addOutFlag(cmd, &out)
	return cmd
}

// listDestination returns out, unless an incomplete list would replace a file there. To know that,
// it fetches the remote sources into files, which done removes.
func listDestination(out string, sources []domains.Source) (path string, done func(), err error) {
	if info, _ := os.Stat(out); info == nil || !info.Mode().IsRegular() {
		return out, func() {}, nil
	}
	spool, err := os.MkdirTemp("", "ardprobe")
	for i := 0; i < len(sources) && err == nil; i++ {
		if sources[i].Remote != nil {
			sources[i], err = sources[i].Spool(spool)
		}
	}
	if domains.Incomplete(sources) != nil {
		out += ".partial"
	}
	return out, func() { _ = os.RemoveAll(spool) }, err
}
