package health

import (
	"context"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ardprobe/ardprobe/results/evidence"
)

// link is a machine with endless work, in which each try takes a second.
type link struct {
	slots                    *Slots
	handshake, waitingForDNS atomic.Int64
	failure                  atomic.Uint32
}

func startLink(t *testing.T, ceiling int) *link {
	l := &link{slots: newSlots(ceiling)}
	l.handshake.Store(int64(30 * time.Millisecond))
	go l.slots.adapt(t.Context(), func() time.Duration { return time.Duration(l.handshake.Load()) }, func() int { return int(l.waitingForDNS.Load()) })
	go func() {
		for l.slots.Acquire(t.Context(), Fresh) == nil {
			time.AfterFunc(time.Second, func() {
				l.slots.NoteTry(&evidence.Try{Home: &evidence.Fetch{Failure: evidence.Reason(l.failure.Load())}})
				l.slots.Release()
			})
		}
	}()
	return l
}

func TestSlotsGrowToTheCeilingWhileAllIsWell(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := startLink(t, 500)
		if synctest.Wait(); l.slots.Busy() != firstSlots {
			t.Errorf("%d tries at the start", l.slots.Busy())
		}
		if time.Sleep(5100 * time.Millisecond); l.slots.Busy() != 500 {
			t.Errorf("%d tries after five seconds", l.slots.Busy())
		}
	})
}

func TestSlotsShrinkUnderStrain(t *testing.T) {
	for name, strain := range map[string]func(*link){
		"slow handshakes": func(l *link) { l.handshake.Store(int64(2 * time.Second)) },
		"timeouts":        func(l *link) { l.failure.Store(uint32(evidence.Timeout)) },
		"own faults":      func(l *link) { l.slots.NoteFault() },
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				l := startLink(t, 500)
				time.Sleep(5100 * time.Millisecond)
				strain(l)
				lowest := l.slots.Limit()
				for range 6 {
					time.Sleep(adjustEvery)
					lowest = min(lowest, l.slots.Limit())
				}
				if lowest > 400 {
					t.Errorf("the limit stayed at %d or more", lowest)
				}
			})
		})
	}
}

func TestSlotsDoNotGrowWhileTheResolverSetsThePace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := startLink(t, 500)
		l.waitingForDNS.Store(firstSlots)
		if time.Sleep(time.Minute); l.slots.Limit() != firstSlots {
			t.Errorf("the limit is %d", l.slots.Limit())
		}
	})
}

func TestABegunDomainGoesFirstAndACancelledWaitCostsNoSlot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		slots := newSlots(1)
		_ = slots.Acquire(t.Context(), Fresh)
		impatient, cancel := context.WithCancel(t.Context())
		var order []Priority
		for i, priority := range []Priority{Begun, Fresh, Begun} {
			go func() {
				if slots.Acquire([]context.Context{impatient, t.Context(), t.Context()}[i], priority) == nil {
					order = append(order, priority)
					slots.Release()
				}
			}()
			synctest.Wait()
		}
		cancel()
		synctest.Wait()
		slots.Release()
		if synctest.Wait(); !slices.Equal(order, []Priority{Begun, Fresh}) || slots.Busy() != 0 {
			t.Errorf("served %v, with %d slots still busy", order, slots.Busy())
		}
	})
}
