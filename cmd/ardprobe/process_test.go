package main

import (
	"flag"
	"os"
	"os/exec"
	"testing"

	"github.com/ardprobe/ardprobe/internal/fleettest"
)

// ranInOwnProcess lets a slow test run in parallel although it changes the working directory or the
// environment. It runs the test again in a child process, and there returns false.
func ranInOwnProcess(t *testing.T) bool {
	const variable = "ARDPROBE_TEST_PROCESS"
	if os.Getenv(variable) == t.Name() {
		return false
	}
	t.Parallel()
	self, err := os.Executable()
	fleettest.Check(t, err)
	child := exec.CommandContext(t.Context(), self, "-test.v", "-test.run=^"+t.Name()+"$")
	for _, name := range []string{"test.timeout", "test.gocoverdir"} {
		child.Args = append(child.Args, "-"+name+"="+flag.Lookup(name).Value.String())
	}
	child.Env = append(os.Environ(), variable+"="+t.Name())
	output, err := child.CombinedOutput()
	if err != nil {
		t.Fatalf("%v:\n%s", err, output)
	}
	fleettest.Mentions(t, string(output), "--- PASS: "+t.Name())
	return true
}
