// Package gctune sets the garbage collector for each phase of a run.
package gctune

import (
	"os"
	"runtime/debug"
)

// ForList keeps garbage from doubling the heap while a list is read. Collecting often is cheap then,
// because nearly all of the heap is hashes, which hold no pointers.
func ForList() (restore func()) {
	old := debug.SetGCPercent(20)
	return func() { debug.SetGCPercent(old) }
}

// ForProbing trades memory for processor time, up to a bound that grows with the concurrency asked
// for. Probing makes much garbage and keeps little. GOGC and GOMEMLIMIT take precedence.
func ForProbing(concurrency int) (restore func()) {
	const percent, limit, perSlot = 200, 500 << 20, 128 << 10
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		return func() {}
	}
	oldPercent, oldLimit := debug.SetGCPercent(percent), debug.SetMemoryLimit(max(limit, int64(concurrency)*perSlot))
	return func() {
		debug.SetGCPercent(oldPercent)
		debug.SetMemoryLimit(oldLimit)
	}
}
