package pace_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/ardprobe/ardprobe/internal/pace"
)

func TestTrend(t *testing.T) {
	var trend pace.Trend
	if trend.Rose(0, 0) || trend.Rose(5, 5) {
		t.Error("a handful of failures is a rise")
	}
	rises := 0
	for range 50 {
		if trend.Rose(1000, 100) {
			rises++
		}
	}
	if rises == 0 || rises > 4 {
		t.Errorf("a steady tenth of failures was a rise %d times", rises)
	}
	if !trend.Rose(1000, 200) {
		t.Error("a doubling is no rise")
	}
}

func TestChanceIsSeldomARise(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var trend pace.Trend
	rises := 0
	for range 1000 {
		failures := 0
		for range 100 {
			if random.IntN(10) == 0 {
				failures++
			}
		}
		if trend.Rose(100, failures) {
			rises++
		}
	}
	if rises > 6 {
		t.Errorf("%d rises in 1000 intervals of random loss", rises)
	}
}

func TestSleepEndsWithItsContext(t *testing.T) {
	cause := errors.New("stopped")
	ctx, cancel := context.WithCancelCause(t.Context())
	cancel(cause)
	if err := pace.Sleep(ctx, time.Hour); !errors.Is(err, cause) {
		t.Errorf("got %v", err)
	}
}
