// Package gctune sets the garbage collector for each phase of a run.
package gctune

import (
	"os"
	"runtime"
	"runtime/debug"
)

// ForList keeps garbage from doubling the heap while a list is read. Collecting often is cheap then,
// because nearly all of the heap is hashes, which hold no pointers.
func ForList() (restore func()) { return setPercent(20) }

// ForReading suits the commands that read a whole run. They make much garbage, and keep anything
// from nothing to every publisher. Memory that is never touched costs none, and counts as heap, so it
// spaces out the collections of a small heap without letting a large one double. GOGC and GOMEMLIMIT
// take precedence.
func ForReading() (restore func()) {
	if userSet() {
		return func() {}
	}
	// In one piece, it would all be cleared, and so touched, if it began in memory that had been used.
	var ballast [64][]byte
	restorePercent := setPercent(-1)
	for i := range ballast {
		ballast[i] = make([]byte, 2<<20)
	}
	debug.SetGCPercent(40)
	return func() {
		restorePercent()
		runtime.KeepAlive(ballast)
	}
}

func setPercent(percent int) (restore func()) {
	old := debug.SetGCPercent(percent)
	return func() { debug.SetGCPercent(old) }
}

// ForProbing trades memory for processor time, up to a bound that grows with the concurrency asked
// for. Probing makes much garbage and keeps little. GOGC and GOMEMLIMIT take precedence.
func ForProbing(concurrency int) (restore func()) {
	const percent, limit, perSlot = 800, 320 << 20, 320 << 10
	if userSet() {
		return func() {}
	}
	oldPercent, oldLimit := debug.SetGCPercent(percent), debug.SetMemoryLimit(max(limit, int64(concurrency)*perSlot))
	return func() {
		debug.SetGCPercent(oldPercent)
		debug.SetMemoryLimit(oldLimit)
	}
}

func userSet() bool { return os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" }
