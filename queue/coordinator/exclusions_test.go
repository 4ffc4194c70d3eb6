package coordinator_test

import (
	"net/netip"
	"testing"

	"github.com/ardprobe/ardprobe/internal/fleettest"
	"github.com/ardprobe/ardprobe/queue/coordinator"
	"github.com/ardprobe/ardprobe/results"
)

func TestOptOutsOnlyGrowAndOutlastTheProcess(t *testing.T) {
	s := newScene(t, fleettest.Sites{Size: 4})
	exclusions, write := s.exclude("*.mil\nsite1.test")
	// With no worker, the run only follows the file.
	running := s.start(coordinator.Options{Exclusions: exclusions})
	kept := func() *coordinator.Exclusions {
		e := new(coordinator.Exclusions)
		s.check(e.Inherit(s.writer.Store))
		return e
	}
	wide, narrow := netip.MustParseAddr("127.16.0.1"), netip.MustParseAddr("10.0.0.1")
	write("")
	s.log.Await(t, "read the changed exclusions")
	write("site2.test\n10.0.0.0/1")
	fleettest.Await(t, "the cut file", func() bool { return kept().Parsed().HasAddr(wide) })
	write("10.0.0.0/16\n")
	fleettest.Await(t, "the whole line", func() bool { return !kept().Parsed().HasAddr(wide) })
	running.stop()
	running.fails("stopped")
	if e := kept().Parsed(); !e.HasAddr(narrow) || !e.HasName("army.mil") {
		t.Errorf("the store has kept only:\n%s", e)
	}

	s.check(s.start(coordinator.Options{Worker: s.worker("local")}).wait())
	if got := s.record().Statuses[results.StatusOptedOut]; got != 2 || s.web.Traffic().RequestsByHost["site1.test"] > 0 {
		t.Errorf("%d domains are opted out after resuming with no file, want 2", got)
	}

	reset, _ := s.exclude("site3.test\n")
	reset.Reset = true
	s.check(s.start(coordinator.Options{Exclusions: reset}).wait())
	if got := kept().Parsed().String(); got != "site3.test\n" {
		t.Errorf("after a reset the store has kept %q", got)
	}
}
