package store

import (
	"errors"

	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
)

// A wave is kept as a run is, under its run's key with its number added. So all that feeds, collects,
// resumes and reads a run does the same for a wave, and the run's own list and rows never change.

// runKey names the record and the bucket of a run or a wave.
type runKey struct {
	id   uint64
	wave int
}

func (k runKey) bytes() []byte {
	if k.wave == 0 {
		return key(k.id)
	}
	return append(key(k.id), byte(k.wave))
}

func (r *Run) key() runKey { return runKey{r.ID, r.Wave} }

// WithWaves returns the run, and then its waves.
func (r *Run) WithWaves() History { return append(History{*r}, r.Waves...) }

// addWave takes in the record of the run's next wave, whose writes are the run's too.
func (r *Run) addWave(wave Run) {
	r.Waves = append(r.Waves, wave)
	if r.Partial() && !wave.Updated.Before(r.Updated) {
		r.Updated, r.Live = wave.Updated, wave.Live
	}
}

// WaveDraft is the list of a wave that has not begun.
type WaveDraft struct {
	draft *Draft
	after *Run
}

// DraftWave starts the list of the wave that follows a run's list, or its last wave.
func (w *Writer) DraftWave(after *Run) WaveDraft {
	d := w.Draft()
	d.wave = runKey{after.ID, after.Wave + 1}
	return WaveDraft{d, after}
}

// Add appends a lead to the list.
func (d WaveDraft) Add(lead evidence.Lead) error {
	return d.draft.addLine(func(lines []byte) []byte { return results.AppendLeadLine(lines, &lead) })
}

// Begin returns the wave's record, or nil if it has no lead.
func (d WaveDraft) Begin() (*Run, error) {
	if d.draft.size == 0 {
		return nil, nil
	}
	a := d.after
	record := results.Run{
		List: results.List{Name: "leads"}, Settings: a.Settings, Version: a.Version, Rules: a.Rules, Grades: a.Grades,
		KnownRoutes: a.KnownRoutes, Resolvers: a.Resolvers, Simulated: a.Simulated,
	}
	// Only listed sites are searched. A find gives its leads by its manifests alone.
	record.Settings.Explore = false
	wave, err := d.draft.Begin(record)
	if err == nil {
		wave.CanaryHosts = a.CanaryHosts
	}
	return wave, err
}

var errStrayWave = errors.New("a wave belongs to no run")
