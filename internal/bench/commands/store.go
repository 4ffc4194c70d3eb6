//go:build unix

package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"runtime"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
	"github.com/ardprobe/ardprobe/results/quality"
	"github.com/ardprobe/ardprobe/results/store"
	"github.com/ardprobe/ardprobe/results/store/storetest"
)

const storeFile = "ardprobe.db"

var record = results.Run{List: results.List{Name: "made up"}, Rules: results.Rules, Grades: quality.Version, KnownRoutes: evidence.RoutesToday, Settings: results.Settings{Timeout: 12 * time.Second}}

// makeStore writes two runs whose lists have half of their domains in common, and a refresh of the
// second one's publishers.
func makeStore(ctx context.Context, domains int) error {
	const draft = storeFile + ".draft"
	_ = os.Remove(draft)
	writer, err := store.OpenWriter(draft)
	if err != nil {
		return err
	}
	defer func() { _ = errors.Join(writer.Close(), os.Remove(draft+".lock")) }()
	var run *store.Run
	for _, first := range []int{0, domains / 2} {
		list := writer.Draft()
		for n := range domains {
			if err := list.Add(domain(first+n), uint32(n+1)); err != nil {
				return err
			}
		}
		if run, err = list.Begin(record); err != nil {
			return err
		}
		if err := fill(ctx, writer, run, first); err != nil {
			return err
		}
	}
	refresh, err := writer.Choose(ctx, run, []results.Status{results.StatusServing})
	if err != nil {
		return err
	}
	if run, err = refresh.Begin(record); err != nil {
		return err
	}
	if err := fill(ctx, writer, run, domains/2); err != nil {
		return err
	}
	return os.Rename(draft, storeFile)
}

// fill gives a result to each domain of the run that has none. Its list starts at domain number first.
func fill(ctx context.Context, writer *store.Writer, run *store.Run, first int) error {
	journal, err := writer.Journal(run)
	if err != nil {
		return err
	}
	const batchesPerCommit = 256
	for turn := 0; turn < run.Batches(); turn += batchesPerCommit {
		made := make([][]store.Result, min(batchesPerCommit, run.Batches()-turn))
		var group errgroup.Group
		group.SetLimit(runtime.NumCPU())
		for i := range made {
			group.Go(func() error {
				start := run.Order.Batch(turn+i) * store.BatchSize
				for ordinal := start; ordinal < min(start+store.BatchSize, run.List.Size); ordinal++ {
					if journal.Has(uint32(ordinal)) {
						continue
					}
					s := site(first+ordinal, int(run.ID), turn+i)
					result, err := store.NewResult(uint32(ordinal), &s.Observation, results.Full, s.Bodies)
					if err != nil {
						return err
					}
					made[i] = append(made[i], result)
				}
				return nil
			})
		}
		err := cmp.Or(group.Wait(), ctx.Err())
		for _, result := range slices.Concat(made...) {
			err = cmp.Or(err, journal.Add(result))
		}
		if err := cmp.Or(err, journal.Commit()); err != nil {
			return err
		}
	}
	return nil
}

// site makes 1% of the domains publishers of one to eight entries, and a fifth of them fail. A tenth
// of the publishers change between runs. A batch's visits are spread over eight seconds.
func site(n, run, turn int) (s *storetest.Site) {
	name, luck := domain(n), scatter(-n-2)
	switch percent, variety := luck%100, luck/100; {
	case percent == 0:
		names := []string{"search", "billing", "docs", "support", "orders", "status", "maps", "mail"}[:1+variety%8]
		if variety/8%10 == uint64(run) {
			names[0] = "changed"
		}
		s = storetest.Publisher(name, storetest.Manifest(name, names...))
	case percent <= 20:
		s = storetest.Failing(name, []evidence.Reason{evidence.NXDomain, evidence.NoAddress, evidence.Refused, evidence.Timeout, evidence.Challenge}[variety%5])
	default:
		s = storetest.Plain(name)
	}
	const start, day = 1_798_761_600, 24 * 60 * 60
	s.Tries[0].At = evidence.Time(start + run*day + turn/4 + int(luck>>61))
	return s
}
