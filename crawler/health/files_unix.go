//go:build unix

package health

import (
	"math"
	"syscall"
)

// openFileLimit returns the soft limit, which Go has already raised as far as it may.
func openFileLimit() int {
	var limit syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) != nil {
		return math.MaxInt32
	}
	return int(min(limit.Cur, math.MaxInt32))
}
