package main

import (
	"cmp"
	"errors"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/ardprobe/ardprobe/crawler"
	"github.com/ardprobe/ardprobe/domains"
	"github.com/ardprobe/ardprobe/results/diff"
)

func newReproduceCommand() *cobra.Command {
	var (
		flags   probeFlags
		lists   listFlags
		out, as string
		asJSON  bool
	)
	cmd := &cobra.Command{
		Use:   "reproduce [COUNT [LIST...]]",
		Short: "Repeat a published count, and explain each difference",
		Long: `Probe the domains of a published count again by its method, and name each domain that
differs, with the cause. If that method tries only the two well-known paths, a second run adds
what the other routes find. Both runs stay in the store.

With no COUNT, this repeats the probe of fifty domains that agenticresources.dev published on
2026-09-04. COUNT is a file in that probe's form, or a JSON report of ardprobe's. A report of
over 100,000 domains does not name them all, so its LIST must follow it. Another's file is
compared only at the paths that it is known to have asked, unless --as gives its rule.

COUNT may also have only totals: a counting rule, by name or as a file (see 'ardprobe report
--help'). Then LIST is probed, and our figures by that rule are set beside the published ones.`,
		Example: `  ardprobe reproduce
  ardprobe reproduce probe-2027-01-02.json --json --out differences.json
  ardprobe reproduce agent-web-census top-1m.csv.zip --sample-per-band 1000
  ardprobe reproduce probe-2027-01-02.json top-1m.csv.zip --contact https://example.org/crawler`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := refuseOverwrite(out, append([]string{flags.db, as}, args...)...); err != nil {
				return err
			}
			count, err := openPublished(cmd.Context(), args, as)
			if err != nil {
				return err
			}
			published := count.named
			if published != nil && published.Run() != nil && !cmd.Flags().Changed("timeout") {
				flags.request.timeout = cmp.Or(published.Run().Settings.Timeout, crawler.DefaultTimeout)
			}
			p, done, err := flags.open(cmd)
			if err != nil {
				return err
			}
			defer done()
			if published == nil {
				if p.Sources, p.Selection, err = lists.open(cmd, args[1:], flags.listWay(p)); err != nil {
					return err
				}
				return p.reproduceTotals(cmd, count.totals, out, asJSON)
			}
			spool, err := os.MkdirTemp("", "ardprobe-lists")
			if err != nil {
				return unfinished(err)
			}
			defer os.RemoveAll(spool)
			if p.Sources, p.Selection, err = publishedList(cmd, published, &lists, args, flags.listWay(p), spool); err != nil {
				return err
			}
			repeat, err := p.reproduce(cmd.Context(), published)
			if repeat == nil {
				return err
			}
			return cmp.Or(writeResult(cmd, out, asJSON, repeat), err)
		},
	}
	flags.add(cmd)
	lists.add(cmd)
	addRuleFlag(cmd, &as, "the `RULE` by which another's COUNT was made")
	addOutFlag(cmd, &out)
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the comparison as JSON")
	return cmd
}

func publishedList(cmd *cobra.Command, published *diff.File, lists *listFlags, args []string, way listWay, spool string) ([]domains.Source, domains.Options, error) {
	if len(args) < 2 {
		if slices.ContainsFunc(listFlagNames, cmd.Flags().Changed) {
			return nil, domains.Options{}, errors.New("a count is repeated on all of its domains: --top and the like only help to read a LIST")
		}
		source, err := published.List()
		return []domains.Source{source}, domains.Options{}, err
	}
	sources, selection, err := lists.open(cmd, args[1:], way)
	// The list is read once to check it, and again for each run.
	for i := 0; i < len(sources) && err == nil; i++ {
		if sources[i].Once || sources[i].Remote != nil {
			sources[i], err = sources[i].Spool(spool)
		}
	}
	if err == nil {
		err = published.CheckList(cmd.Context(), sources, selection)
	}
	return sources, selection, err
}
