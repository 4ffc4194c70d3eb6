package ordered_test

import (
	"errors"
	"runtime"
	"sync/atomic"
	"testing"

	"pgregory.net/rapid"

	"github.com/ardprobe/ardprobe/internal/ordered"
)

func TestResultsComeInOrderUpToTheFirstError(t *testing.T) {
	failure := errors.New("failure")
	rapid.Check(t, func(t *rapid.T) {
		place := rapid.IntRange(0, 40)
		size, badItem, badWork, stop := place.Draw(t, "size"), place.Draw(t, "badItem"), place.Draw(t, "badWork"), place.Draw(t, "stop")
		failIf := func(bad bool) error { return map[bool]error{true: failure}[bad] }
		items := func(yield func(int, error) bool) {
			for i := range size {
				if !yield(i, failIf(i == badItem)) {
					return
				}
			}
		}
		var running atomic.Int32
		work := func(i int) (int, error) {
			running.Add(1)
			defer running.Add(-1)
			for range i % 3 {
				runtime.Gosched()
			}
			return -i, failIf(i == badWork)
		}
		seen := 0
		for out, err := range ordered.Map(items, work) {
			if (err != nil) != (seen == min(badItem, badWork)) || err == nil && out != -seen {
				t.Fatalf("result %d is %d, %v", seen, out, err)
			}
			if seen++; seen > stop {
				break
			}
		}
		if want := min(size, min(badItem, badWork, stop)+1); seen != want || running.Load() != 0 {
			t.Fatalf("%d results, want %d; %d still at work", seen, want, running.Load())
		}
	})
}
