package store

import (
	"fmt"
	"time"

	"github.com/ardprobe/ardprobe/results"
)

// Live describes a run under way, as of its last write.
type Live struct {
	// Rate is in domains a second.
	Rate    float64  `json:"rate"`
	Workers []string `json:"workers"`
	Paused  bool     `json:"paused,omitempty"`
}

// staleAfter is several times the interval at which a run under way writes its record.
const staleAfter = 10 * time.Second

// UnderWay reports whether some process is working on the run now.
func (r *Run) UnderWay() bool { return r.Live != nil && time.Since(r.Updated) < staleAfter }

// State is how far a run has come.
type State string

// The states.
const (
	Running  State = "running"
	Stopped  State = "stopped"
	Finished State = "finished"
)

// State counts a run that has just begun, and has written no progress yet, as Running.
func (r *Run) State() State {
	starting := r.Live == nil && r.Updated.Equal(r.Started) && time.Since(r.Started) < staleAfter && (r.Statuses.Total() == 0 || r.Refresh != nil)
	switch {
	case !r.Partial():
		return Finished
	case r.UnderWay() || starting:
		return Running
	default:
		return Stopped
	}
}

// Progress says in one line how far a run under way has come.
func (r *Run) Progress() string {
	live, wave := r.Live, ""
	run := r.WithWaves().Latest()
	if run.Wave > 0 {
		wave = fmt.Sprintf("exploring, wave %d: ", run.Wave)
	}
	done := run.Statuses.Total()
	pace := fmt.Sprintf("%.0f/s", live.Rate)
	switch {
	case len(live.Workers) == 0:
		pace = "waiting for workers"
	case live.Paused:
		pace = "paused for the network"
	case done == run.List.Size:
		pace = "asking failed domains again"
	case live.Rate > 0:
		left := min(float64(run.List.Size-done)/live.Rate, 1e9)
		pace += fmt.Sprintf(", %s left", time.Duration(left+1)*time.Second)
	}
	label := ""
	if run.Simulated {
		label = " (simulated)"
	}
	return wave + fmt.Sprintf("%d/%d, %s, %d publishers%s", done, run.List.Size, pace, run.Statuses[results.StatusServing], label)
}
