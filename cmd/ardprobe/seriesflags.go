package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ardprobe/ardprobe/results/report"
	"github.com/ardprobe/ardprobe/results/store"
)

// seriesFlag names the runs over which a panel of sites is followed.
type seriesFlag struct{ runs []string }

func (f *seriesFlag) add(cmd *cobra.Command, usage string) {
	cmd.Flags().StringSliceVar(&f.runs, "runs", nil, usage+`: their `+"`IDS`"+`, such as 1,3,5, or "all" for every run of the list`)
}

// open returns the run to read, which ends the series, and the runs before it. Those are nil without the flag.
func (f *seriesFlag) open(cmd *cobra.Command, reader readerFlags) (s *store.Store, last *store.Run, earlier store.History, err error) {
	if s, last, err = reader.open(); err != nil || !cmd.Flags().Changed("runs") {
		return s, last, nil, err
	}
	var series store.History
	switch {
	case slices.Equal(f.runs, []string{"all"}):
		series, err = report.SeriesOf(cmd.Context(), s, last)
	case reader.run != 0:
		err = errors.New("the last of them is the run that is read, so leave out --run")
	default:
		series, err = f.named(s)
	}
	if err = cmp.Or(err, series.CheckSeries()); err != nil {
		return nil, nil, nil, fmt.Errorf("--runs: %w", err)
	}
	return s, series.Latest(), series[:len(series)-1], nil
}

func (f *seriesFlag) named(s *store.Store) (series store.History, err error) {
	ids, err := parseRunIDs(f.runs)
	if err != nil {
		return nil, err
	}
	slices.Sort(ids)
	for _, id := range slices.Compact(ids) {
		run, err := s.Run(id)
		if err != nil {
			return nil, err
		}
		series = append(series, *run)
	}
	return series, nil
}

func parseRunIDs(texts []string) (ids []uint64, err error) {
	ids = make([]uint64, len(texts))
	for i, text := range texts {
		if ids[i], err = strconv.ParseUint(strings.TrimSpace(text), 10, 64); err != nil || ids[i] == 0 {
			return nil, fmt.Errorf("%q is no run's ID: 'ardprobe status' lists them", text)
		}
	}
	return ids, nil
}
