// Package simtest starts a simulated web for a test. It stands apart from simweb
// so that the ardprobe binary does not link package testing.
package simtest

import (
	"testing"

	"github.com/ardprobe/ardprobe/internal/simweb"
)

// StartTest starts a web that closes when the test ends, or fails the test.
func StartTest(tb testing.TB, opts simweb.Options) *simweb.Web {
	tb.Helper()
	web, err := simweb.Start(opts)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(web.Close)
	return web
}
