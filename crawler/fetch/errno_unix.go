//go:build !windows

package fetch

import "syscall"

var (
	errRefused        error = syscall.ECONNREFUSED
	resetErrors             = []error{syscall.ECONNRESET, syscall.ECONNABORTED, syscall.EPIPE}
	unreachableErrors       = []error{syscall.ENETUNREACH, syscall.EHOSTUNREACH, syscall.ENETDOWN}
	// exhaustionErrors say that this machine has run out of something.
	exhaustionErrors = []error{syscall.EMFILE, syscall.ENFILE, syscall.ENOBUFS, syscall.ENOMEM, syscall.EADDRINUSE}
	// errNoLocalAddress means no free port over IPv4, and over IPv6 that the machine has none.
	errNoLocalAddress error = syscall.EADDRNOTAVAIL
)
