package pace

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

func TestRetryStopsAtSuccessAPermanentErrorOrTheDeadline(t *testing.T) {
	failure := errors.New("failure")
	for _, c := range []struct {
		succeedsAt, givesUpAt int
		took                  time.Duration
		want                  []error
	}{
		{succeedsAt: 3, took: 3 * time.Second, want: []error{nil}},
		{givesUpAt: 2, took: time.Second, want: []error{failure}},
		{took: time.Minute, want: []error{failure, context.DeadlineExceeded}},
	} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			start := time.Now()
			err := Retry(ctx, func(attempt int) (time.Duration, error) {
				switch attempt {
				case c.succeedsAt:
					return time.Hour, nil
				case c.givesUpAt:
					return 0, failure
				}
				return time.Duration(attempt) * time.Second, failure
			})
			for _, want := range c.want {
				if took := time.Since(start); !errors.Is(err, want) || took != c.took {
					t.Errorf("got %v after %s, want %v after %s", err, took, want, c.took)
				}
			}
		})
	}
}
