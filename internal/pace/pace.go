// Package pace tells when to slow down, and waits.
package pace

import (
	"context"
	"fmt"
	"math"
	"time"
)

const (
	// fewestFailures keeps a handful of broken domains from looking like overload.
	fewestFailures = 8
	tolerance      = 0.03
	deviations     = 3
)

// Trend tells a rise in failures, which slowing down may cure, from the steady share that any list
// and any network bring. The zero value expects no failures.
type Trend struct{ background float64 }

// Rose takes the counts of one interval, and reports whether failures stand out from the background.
// The caller is expected to slow down when they do.
func (t *Trend) Rose(attempts, failures int) bool {
	if attempts == 0 {
		return false
	}
	share := min(1, float64(failures)/float64(attempts))
	noise := deviations * math.Sqrt(t.background*(1-t.background)/float64(attempts))
	rose := failures >= fewestFailures && share > t.background+tolerance+noise
	// A rise joins the background quickly, and leaves it as quickly if slowing down cures it. Small
	// changes move it slowly, so that neither chance nor creeping overload is taken for normal.
	weight := 0.04
	if rose || share < t.background-noise {
		weight = 0.3
	}
	t.background += weight * (share - t.background)
	return rose
}

// Sleep waits for d, or returns the cause of the context's end.
func Sleep(ctx context.Context, d time.Duration) error {
	if d > 0 {
		timer := time.NewTimer(d)
		defer timer.Stop()
		select {
		case <-timer.C:
		case <-ctx.Done():
		}
	}
	return context.Cause(ctx)
}

// Retry calls try, counting attempts from 1, until it succeeds or asks for no pause. If the context
// ends during a pause, the error holds both its cause and the last failure.
func Retry(ctx context.Context, try func(attempt int) (pause time.Duration, err error)) error {
	for attempt := 1; ; attempt++ {
		pause, err := try(attempt)
		if err == nil || pause == 0 {
			return err
		}
		if cause := Sleep(ctx, pause); cause != nil {
			return fmt.Errorf("%w; the last attempt gave: %w", cause, err)
		}
	}
}
