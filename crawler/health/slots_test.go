package health

import (
	"context"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// link is a machine with endless work, in which each try takes a second.
type link struct {
	slots    *Slots
	load     atomic.Pointer[load]
	reported chan bottleneck
}

const quick = 30 * time.Millisecond

func startLink(t *testing.T, ceiling int) *link {
	l := &link{slots: newSlots(ceiling, byOpenFiles), reported: make(chan bottleneck, 8)}
	l.load.Store(&load{handshake: quick})
	go l.slots.adapt(t.Context(), func() load { return *l.load.Load() }, func(cause bottleneck, _ int) { l.reported <- cause })
	go func() {
		// Off the beat of the adjustments, so that work is always waiting at those.
		time.Sleep(time.Millisecond)
		for l.slots.Acquire(t.Context(), Fresh) == nil {
			time.AfterFunc(time.Second+time.Microsecond, l.slots.Release)
		}
	}()
	return l
}

func TestSlotsGrowToTheCeilingWhileAllIsWell(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := startLink(t, 3000)
		if time.Sleep(quick); l.slots.inUse() != firstSlots {
			t.Errorf("%d tries at the start", l.slots.inUse())
		}
		if time.Sleep(time.Minute); l.slots.inUse() != 3000 || len(l.reported) != 1 || <-l.reported != byOpenFiles {
			t.Errorf("%d tries after a minute, or the cause was not reported once", l.slots.inUse())
		}
	})
}

func TestSlotsYieldToEachBottleneck(t *testing.T) {
	for name, c := range map[string]struct {
		load    load
		cause   bottleneck
		shrinks bool
	}{
		"queueing":    {load{handshake: 200 * time.Millisecond}, byQueueing, false},
		"swamped":     {load{handshake: 2 * time.Second}, byQueueing, true},
		"resolver":    {load{handshake: quick, heldBack: 1000}, byRate, false},
		"tight":       {load{handshake: quick, memory: 0.6}, byMemory, false},
		"full memory": {load{handshake: quick, memory: 0.9}, byMemory, true},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				l := startLink(t, defaultCeiling)
				time.Sleep(4*time.Second + quick)
				before := l.slots.Limit()
				l.load.Store(&c.load)
				cause := <-l.reported
				if after := l.slots.Limit(); cause != c.cause || after > before || c.shrinks != (after < before) {
					t.Errorf("from %d slots to %d, for %q", before, after, cause)
				}
			})
		})
	}
}

func TestSlotsShrinkAfterAFaultOfOurs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := startLink(t, 500)
		l.slots.NoteFault()
		if time.Sleep(adjustEvery + quick); l.slots.Limit() >= firstSlots {
			t.Errorf("the limit is %d", l.slots.Limit())
		}
	})
}

func TestABegunDomainGoesFirstAndACancelledWaitCostsNoSlot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		slots := newSlots(1, byCeiling)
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
		if synctest.Wait(); !slices.Equal(order, []Priority{Begun, Fresh}) || slots.inUse() != 0 {
			t.Errorf("served %v, with %d slots still busy", order, slots.inUse())
		}
	})
}

func TestACeilingCountsOnlyOnceItHasKeptDomainsWaiting(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		slots := newSlots(1, byOpenFiles)
		go slots.adapt(t.Context(), func() load { return load{} }, func(bottleneck, int) {})
		_ = slots.Acquire(t.Context(), Fresh)
		if time.Sleep(time.Minute); slots.heldBackBy(byOpenFiles) {
			t.Error("the limit is blamed, and nothing has waited")
		}
		go func() { _ = slots.Acquire(t.Context(), Fresh) }()
		if time.Sleep(3 * time.Second); !slots.heldBackBy(byOpenFiles) {
			t.Error("the limit is not blamed")
		}
	})
}
