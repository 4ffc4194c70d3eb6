package pace_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/ardprobe/ardprobe/internal/pace"
)

func TestSleepEndsWithItsContext(t *testing.T) {
	cause := errors.New("stopped")
	ctx, cancel := context.WithCancelCause(t.Context())
	cancel(cause)
	if err := pace.Sleep(ctx, time.Hour); !errors.Is(err, cause) {
		t.Errorf("got %v", err)
	}
}
