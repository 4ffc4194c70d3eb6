package coordinator

import (
	"context"
	"time"

	"github.com/ardprobe/ardprobe/internal/plain"
	"github.com/ardprobe/ardprobe/results/entries"
	"github.com/ardprobe/ardprobe/results/finds"
	"github.com/ardprobe/ardprobe/results/store"
)

// explore probes the leads of a run whose list is done, wave after wave, and then finishes the run.
// Each wave is drawn up from rows that no longer change, so it does not depend on who probed what, or when.
func explore(ctx context.Context, writer *store.Writer, run *store.Run, options Options) error {
	planner, err := finds.NewPlanner(ctx, writer.Store, run)
	if err != nil {
		return err
	}
	for last := run; ; {
		if len(run.Waves) > 0 {
			last = run.Waves.Latest()
			options.Log.Info().Msgf("exploring, wave %d: %s", last.Wave, plain.Count(last.List.Size, "lead"))
			if err := probeList(ctx, writer, last, options); err != nil {
				return err
			}
		}
		wave, err := beginWave(ctx, writer, planner, run, last)
		if err != nil {
			return err
		}
		if wave == nil {
			return writer.Finish(run)
		}
		run.Waves = append(run.Waves, *wave)
	}
}

// beginWave returns nil if there is nothing left to probe.
func beginWave(ctx context.Context, writer *store.Writer, planner *finds.Planner, run, last *store.Run) (wave *store.Run, err error) {
	draft := writer.DraftWave(last)
	if run.Settings.Explore {
		if last.LeadsOverLimit, err = planner.Follow(ctx, last, draft.Add); err == nil {
			err = writer.Save(last)
		}
		if err != nil {
			return nil, err
		}
		if wave, err = draft.Begin(); wave != nil || err != nil {
			return wave, err
		}
	}
	// A host that has left DNS, or a page that has lost its link tag, is no longer a lead. Unless it is asked
	// again, its entries stay in the exports for ever.
	_, earlier, err := entries.Publishers(ctx, writer.Store, time.Now())
	if err == nil {
		err = planner.Revisit(earlier, draft.Add)
	}
	if err != nil {
		return nil, err
	}
	return draft.Begin()
}
