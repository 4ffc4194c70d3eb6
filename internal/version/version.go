// Package version names this build of ardprobe.
package version

import (
	"runtime/debug"
	"strings"
)

// String returns the module version that the Go toolchain stamped on the binary,
// or "dev" for a build outside version control.
func String() string {
	info, ok := debug.ReadBuildInfo()
	if !ok || !strings.HasPrefix(info.Main.Version, "v") {
		return "dev"
	}
	return strings.TrimPrefix(info.Main.Version, "v")
}
