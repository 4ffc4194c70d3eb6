package main

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ardprobe/ardprobe/crawler/inspect"
	"github.com/ardprobe/ardprobe/domains"
	"github.com/ardprobe/ardprobe/queue/coordinator"
	"github.com/ardprobe/ardprobe/results"
)

func newRunCommand() *cobra.Command {
	var (
		flags                                    probeFlags
		lists                                    listFlags
		refresh                                  refreshFlags
		method                                   string
		startNew, resume, deep, sibling, explore bool
	)
	cmd := &cobra.Command{
		Use:   "run [LIST...]",
		Short: "Probe a list of domains, and write the adoption report",
		Long: `Probe every domain of a list by every publishing route, keep the evidence in the store, and
write probe-DATE.json and probe-DATE.html beside it.

With no LIST, the built-in fifty are probed; "-" is standard input. 'ardprobe list --help' names
the formats, and the lists that are fetched by name or URL.
Ctrl-C stops cleanly, and the same command resumes.`,
		Example: `  ardprobe run
  ardprobe run top-1m.csv.zip --top 10000 --contact https://example.org/crawler
  ardprobe run domains.txt --explore
  ardprobe run publishers:
  ardprobe run ct: --contact https://example.org/crawler
  ardprobe run --from latest --status unknown
  ardprobe run zone.txt.gz --nats nats://10.0.0.1 --workers 0 --contact https://example.org/crawler`,
		RunE: func(cmd *cobra.Command, args []string) error {
			p, done, err := flags.open(cmd)
			if err != nil {
				return err
			}
			defer done()
			if err := p.Settings.Method.UnmarshalText([]byte(method)); err != nil {
				return err
			}
			p.Settings.Deep, p.Settings.Siblings, p.Settings.Explore = deep, sibling, explore
			if p.From, err = refresh.open(args); err == nil && p.From == nil {
				p.Sources, p.Selection, err = lists.open(cmd, args, flags.listWay(p))
			}
			if err != nil {
				return err
			}
			switch {
			case startNew:
				p.Start = coordinator.StartNew
			case resume:
				p.Start = coordinator.ResumeOnly
			}
			if err := p.probeAndReport(cmd); err != nil {
				return err
			}
			if err := domains.Incomplete(p.Sources); err != nil {
				return unfinished(fmt.Errorf("%w\nThe run and its report cover the earlier pages", err))
			}
			return nil
		},
	}
	flags.add(cmd)
	lists.add(cmd)
	cmd.Flags().StringVar(&method, "method", "full", "the `METHOD`: full, well-known or published-2026-09-04")
	completeWith(cmd, "method", results.MethodNames())
	cmd.Flags().BoolVar(&deep, "deep", false, fmt.Sprintf("for publishers, also check artifacts, digests and trust, until a domain has had %d requests for them", inspect.MaxRequests))
	cmd.Flags().BoolVar(&sibling, "siblings", false, "for every domain, also look for agent cards and the other sibling documents")
	cmd.Flags().BoolVar(&explore, "explore", false, "also look for publishers that are not on the list: the listed sites' other hosts and inner pages, and the domains that manifests name")
	cmd.Flags().BoolVar(&startNew, "new", false, "start a new run, even if one of this list is unfinished")
	cmd.Flags().BoolVar(&resume, "resume", false, "resume the unfinished run of this list, however long it has been idle")
	cmd.MarkFlagsMutuallyExclusive("new", "resume")
	refresh.add(cmd)
	return cmd
}

// refreshFlags make `run` probe again a part of an earlier run.
type refreshFlags struct {
	from     string
	statuses []string
}

// add must come after the command's other flags.
func (f *refreshFlags) add(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.from, "from", "", "probe again a part of the `RUN` with this ID, or of the latest, by its method; the report covers its whole list")
	cmd.Flags().StringSliceVar(&f.statuses, "status", nil, "with --from, probe the domains that had this `STATUS`, or these, such as serving,unknown")
	completeWith(cmd, "status", results.StatusNames())
	cmd.MarkFlagsRequiredTogether("from", "status")
	for _, inherited := range append([]string{"method", "deep", "siblings", "explore"}, listFlagNames...) {
		cmd.MarkFlagsMutuallyExclusive("from", inherited)
	}
}

// open returns nil without --from.
func (f *refreshFlags) open(lists []string) (from *coordinator.From, err error) {
	if f.from == "" && f.statuses == nil {
		return nil, nil
	}
	if len(lists) > 0 {
		return nil, errors.New("--from takes its domains from the store, so name no list")
	}
	from = new(coordinator.From)
	if f.from != "latest" {
		if from.Parent, err = strconv.ParseUint(f.from, 10, 64); err != nil || from.Parent == 0 {
			return nil, fmt.Errorf("--from: %q is neither a run's ID nor \"latest\"", f.from)
		}
	}
	if from.Statuses, err = parseStatuses(f.statuses); err == nil && len(from.Statuses) == 0 {
		err = errors.New("--status names no status")
	}
	return from, err
}

func parseStatuses(names []string) ([]results.Status, error) {
	statuses := make([]results.Status, len(names))
	for i, name := range names {
		if err := statuses[i].UnmarshalText([]byte(strings.ToLower(strings.TrimSpace(name)))); err != nil {
			return nil, fmt.Errorf("--status: %w", err)
		}
	}
	return statuses, nil
}
