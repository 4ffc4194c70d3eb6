package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/ardprobe/ardprobe/domains"
	"github.com/ardprobe/ardprobe/domains/remote"
	"github.com/ardprobe/ardprobe/internal/console"
	"github.com/ardprobe/ardprobe/queue/coordinator"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/entries"
	"github.com/ardprobe/ardprobe/results/store"
)

// listFlags are the flags of every command that reads lists.
type listFlags struct {
	options domains.Options
}

// listFlagNames are the flags that add defines.
var listFlagNames = []string{"column", "top", "sample", "sample-per-band", "seed", "subdomains"}

func (f *listFlags) add(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.options.Column, "column", "", "the `COLUMN` that holds the domains: its header, or its number from 1")
	flags.IntVar(&f.options.Top, "top", 0, "keep the `N` best-ranked domains, or the first N of a list with no ranks")
	flags.IntVar(&f.options.Sample, "sample", 0, "keep a uniform sample of `N` domains")
	flags.IntVar(&f.options.SamplePerBand, "sample-per-band", 0, "keep a uniform sample of `N` domains from each rank band: 1 to 100, 101 to 1,000 and so on")
	flags.Uint64Var(&f.options.Seed, "seed", 0, "the same `NUMBER` draws the same sample")
	flags.StringSliceVar(&f.options.Subdomains, "subdomains", nil, "add these `LABELS` below each domain, such as www,api,docs")
}

// listWay is how the lists that are no files are reached. exclusions may be nil.
type listWay struct {
	db         string
	machine    *machineFlags
	request    *requestFlags
	exclusions *coordinator.Exclusions
}

func (f *probeFlags) listWay(p *probing) listWay {
	return listWay{f.db, &f.worker.machine, &f.request, p.Exclusions}
}

func (w listWay) open(cmd *cobra.Command) (*remote.Web, error) {
	settings, err := w.request.settings()
	if err != nil {
		return nil, err
	}
	web := &remote.Web{UserAgent: settings.UserAgent, Timeout: settings.Timeout, StatePrefix: w.db, Log: console.New(cmd.ErrOrStderr()).Log}
	web.Politeness.PerAddress = w.request.perAddress
	if w.exclusions != nil {
		web.Politeness.Excluded = w.exclusions.Parsed()
	}
	network, err := w.machine.open()
	web.Client, web.Resolvers = network.Web, network.Resolvers
	return web, err
}

// open gives the lists that args name: the built-in one if there are none, and standard input for "-".
// Nothing is fetched until a list is read.
func (f *listFlags) open(cmd *cobra.Command, args []string, way listWay) ([]domains.Source, domains.Options, error) {
	if err := f.check(cmd); err != nil {
		return nil, f.options, err
	}
	if len(args) == 0 {
		return []domains.Source{domains.BuiltIn()}, f.options, nil
	}
	sources := make([]domains.Source, len(args))
	for i, arg := range args {
		switch {
		case strings.EqualFold(arg, results.PublishersList):
			sources[i] = publishersOf(cmd.Context(), way.db)
		case remote.IsRemote(arg):
			web, err := way.open(cmd)
			if err == nil {
				sources[i], err = web.List(cmd.Context(), arg)
			}
			if err != nil {
				return nil, f.options, err
			}
		case arg != "-":
			sources[i] = domains.File(arg)
		case slices.Contains(args[:i], "-"):
			return nil, f.options, errors.New("standard input (-) can be read only once")
		default:
			sources[i] = domains.Stream("standard input", cmd.InOrStdin())
		}
	}
	return sources, f.options, nil
}

// publishersOf counts as a remote list, so that a run of it is resumed even if the publishers have changed.
func publishersOf(ctx context.Context, db string) domains.Source {
	note := fmt.Sprintf("the hosts in the store that publish, or did in the last %.0f days; their share says nothing about adoption", entries.LapsedFor.Hours()/24)
	return domains.Source{Name: results.PublishersList, Remote: &domains.Remote{Notes: []string{note}}, Open: func() (io.ReadCloser, error) {
		s, err := store.Open(db)
		if err != nil {
			return nil, fmt.Errorf("%s takes its domains from a store: %w", results.PublishersList, err)
		}
		hosts, _, err := entries.Publishers(ctx, s, time.Now())
		if err == nil && len(hosts) == 0 {
			err = fmt.Errorf("%s no run of the real web in %s has found a publisher lately; probe another list first", results.PublishersList, db)
		}
		return io.NopCloser(strings.NewReader(strings.Join(hosts, "\n"))), err
	}}
}

func (f *listFlags) check(cmd *cobra.Command) error {
	given := cmd.Flags().Changed
	switch {
	case given("top") && f.options.Top < 1:
		return fmt.Errorf("--top must be 1 or more, not %d", f.options.Top)
	case given("sample") && f.options.Sample < 1:
		return fmt.Errorf("--sample must be 1 or more, not %d", f.options.Sample)
	case given("sample-per-band") && f.options.SamplePerBand < 1:
		return fmt.Errorf("--sample-per-band must be 1 or more, not %d", f.options.SamplePerBand)
	case given("sample") && given("sample-per-band"):
		return errors.New("give --sample or --sample-per-band, not both")
	case given("seed") && !given("sample") && !given("sample-per-band"):
		return errors.New("--seed does nothing without --sample or --sample-per-band")
	}
	return nil
}
