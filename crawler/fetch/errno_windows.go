package fetch

import "golang.org/x/sys/windows"

var (
	errRefused        error = windows.WSAECONNREFUSED
	resetErrors             = []error{windows.WSAECONNRESET, windows.WSAECONNABORTED}
	unreachableErrors       = []error{windows.WSAENETUNREACH, windows.WSAEHOSTUNREACH, windows.WSAENETDOWN}
	// exhaustionErrors say that this machine has run out of something.
	exhaustionErrors = []error{windows.WSAEMFILE, windows.WSAENOBUFS, windows.WSAEADDRINUSE}
	// errNoLocalAddress means no free port over IPv4, and over IPv6 that the machine has none.
	errNoLocalAddress error = windows.WSAEADDRNOTAVAIL
)
