package store_test

import (
	"testing"
	"time"

	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/store"
)

func TestState(t *testing.T) {
	now, old := time.Now(), time.Now().Add(-time.Hour)
	for name, c := range map[string]struct {
		record results.Run
		live   *store.Live
		want   store.State
	}{
		"just begun":       {results.Run{Started: now, Updated: now}, nil, store.Running},
		"killed at once":   {results.Run{Started: old, Updated: old}, nil, store.Stopped},
		"writing progress": {results.Run{Started: old, Updated: now}, new(store.Live), store.Running},
		"killed later":     {results.Run{Started: old, Updated: old.Add(time.Minute)}, new(store.Live), store.Stopped},
		"interrupted":      {results.Run{Started: old, Updated: now}, nil, store.Stopped},
		"finished":         {results.Run{Started: now, Updated: now, Finished: now}, nil, store.Finished},
	} {
		if got := (&store.Run{Run: c.record, Live: c.live}).State(); got != c.want {
			t.Errorf("%s: %s", name, got)
		}
	}
}
