// Package gctune sets the garbage collector for each phase of a run.
package gctune

import (
	"os"
	"runtime/debug"
)

// ForList keeps garbage from doubling the heap while a list is read. Collecting often is cheap then,
// because nearly all of the heap is hashes, which hold no pointers.
func ForList() (restore func()) { return setPercent(20) }

// ForReport does the same for a long list, where most of the heap is the trend's hashes.
func ForReport(domains int) (restore func()) {
	const longList = 2_000_000
	if domains <= longList {
		return func() {}
	}
	return setPercent(40)
}

func setPercent(percent int) (restore func()) {
	old := debug.SetGCPercent(percent)
	return func() { debug.SetGCPercent(old) }
}

// ForProbing trades memory for processor time, up to a bound that grows with the concurrency asked
// for. Probing makes much garbage and keeps little. GOGC and GOMEMLIMIT take precedence.
func ForProbing(concurrency int) (restore func()) {
	const percent, limit, perSlot = 800, 320 << 20, 320 << 10
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		return func() {}
	}
	oldPercent, oldLimit := debug.SetGCPercent(percent), debug.SetMemoryLimit(max(limit, int64(concurrency)*perSlot))
	return func() {
		debug.SetGCPercent(oldPercent)
		debug.SetMemoryLimit(oldLimit)
	}
}
