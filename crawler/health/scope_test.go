package health

import (
	"context"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/time/rate"
)

// crawl is what became of sites that were tried through a scope, as Probe tries them.
type crawl struct {
	blamed, believedDead, tries, controls atomic.Int32
	took                                  time.Duration
}

// crawlThrough tries that many sites, 200 at a time. Every twentieth is dead; the others, and the
// controls, work if the gateway lets them through.
func crawlThrough(t *testing.T, sites int, gateway func() bool) *crawl {
	const rtt, leastDoubt = 100 * time.Millisecond, 0.003 * 0.003
	c, start := new(crawl), time.Now()
	var one sync.Mutex
	random := rand.New(rand.NewPCG(3, 4))
	passes := func() bool {
		one.Lock()
		passed, took := gateway(), rtt/2+time.Duration(random.Int64N(int64(rtt)))
		one.Unlock()
		time.Sleep(took)
		return passed
	}
	s := &faultScope{limiter: newLimiter(), life: t.Context(), slowed: func(float64, time.Duration) {}, control: func(context.Context) controlResult {
		c.controls.Add(1)
		if passes() {
			return controlResult{outcome: passed}
		}
		return controlResult{outcome: failed}
	}}
	slots := make(chan struct{}, 200)
	var all sync.WaitGroup
	for i := range sites {
		all.Go(func() {
			var failedAt time.Time
			for doubt := 1.0; doubt > leastDoubt; time.Sleep(3 * time.Second) {
				slots <- struct{}{}
				_ = s.wait(t.Context())
				begun := time.Now()
				c.tries.Add(1)
				passed := passes()
				s.noteTry()
				if <-slots; passed && i%20 != 0 {
					if !failedAt.IsZero() {
						s.noteCured(failedAt)
					}
					return
				}
				failedAt = begun
				doubt *= max(0.003, <-s.suspect(begun))
			}
			if i%20 == 0 {
				c.believedDead.Add(1)
			} else {
				c.blamed.Add(1)
			}
		})
	}
	all.Wait()
	c.took = time.Since(start)
	return c
}

func TestNoSiteIsBlamedForABadGateway(t *testing.T) {
	const sites = 2000
	losing := func(share float64) func() func() bool {
		return func() func() bool {
			random := rand.New(rand.NewPCG(1, 2))
			return func() bool { return random.Float64() >= share }
		}
	}
	for name, c := range map[string]struct {
		gateway func() func() bool
		within  time.Duration
	}{
		"a limit of 100 a second": {func() func() bool { return rate.NewLimiter(100, 100).Allow }, 90 * time.Second},
		"a limit of 10 a second":  {func() func() bool { return rate.NewLimiter(10, 5).Allow }, 15 * time.Minute},
		"a loss of a tenth":       {losing(0.1), 3 * time.Minute},
		"a loss of a third":       {losing(0.33), 8 * time.Minute},
		"a ban of 40 seconds": {func() func() bool {
			requests, end := 0, time.Time{}
			return func() bool {
				if requests++; requests == 500 {
					end = time.Now().Add(40 * time.Second)
				}
				return time.Now().After(end)
			}
		}, 2 * time.Minute},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				got := crawlThrough(t, sites, c.gateway())
				if got.blamed.Load() > sites/200 || got.believedDead.Load() != sites/20 || got.took > c.within {
					t.Errorf("%d live sites blamed and %d dead ones believed, in %s by the fake clock", got.blamed.Load(), got.believedDead.Load(), got.took)
				}
				time.Sleep(time.Minute)
			})
		})
	}
}

func TestDeadSitesOnASoundNetworkCostFewControlsAndNoPace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		got := crawlThrough(t, 4000, func() bool { return true })
		if got.tries.Load() != 4200 || got.controls.Load() > 100 || got.took > 15*time.Second {
			t.Errorf("%d tries and %d controls in %s by the fake clock", got.tries.Load(), got.controls.Load(), got.took)
		}
	})
}
