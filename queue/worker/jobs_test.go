package worker

import (
	"context"
	"testing"
	"testing/synctest"
	"time"
)

func TestNoDomainIsBegunAtALimit(t *testing.T) {
	for load, want := range map[[2]int32]bool{{maxBegun - 1, maxUnsent - 1}: true, {maxBegun, 0}: false, {0, maxUnsent}: false} {
		synctest.Test(t, func(t *testing.T) {
			j := &jobs{assignment: new(assignment)}
			j.ready.Store(true)
			j.latest.Store(&heardPlan{at: time.Now()})
			j.begun.Store(load[0])
			j.unsent.Store(load[1])
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			defer cancel()
			if got := j.awaitCapacity(ctx); got != want {
				t.Errorf("with %v begun and unsent: got %t", load, got)
			}
		})
	}
}
