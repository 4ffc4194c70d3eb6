// Package pace waits and retries until a context ends.
package pace

import (
	"context"
	"fmt"
	"time"
)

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
