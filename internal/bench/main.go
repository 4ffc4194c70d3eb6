// Command bench compares ardprobe with httpx on simulated sites: in domains per
// CPU-second on a plain list, and in wall time on a list with a long tail of slow sites.
// Each runs in a network namespace that has only loopback, so it needs Linux and root.
// Run it from the repository: go run ./internal/bench
package main

import (
	"fmt"
	"os"
)

const errorPrefix = "bench:"

func main() {
	if err := run(os.Args[1:], os.Stdout, os.Stderr); err != nil {
		fmt.Fprintln(os.Stderr, errorPrefix, err)
		os.Exit(1)
	}
}
