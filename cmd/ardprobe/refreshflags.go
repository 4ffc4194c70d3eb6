package main

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ardprobe/ardprobe/queue/coordinator"
	"github.com/ardprobe/ardprobe/results"
)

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
	for _, parents := range []string{"method", "deep", "siblings", "column", "top", "sample", "seed", "subdomains"} {
		cmd.MarkFlagsMutuallyExclusive("from", parents)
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
