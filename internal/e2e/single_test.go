//go:build unix

package e2e

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/ardprobe/ardprobe/internal/fleettest"
	"github.com/ardprobe/ardprobe/internal/simweb"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
	"github.com/ardprobe/ardprobe/results/store"
	"github.com/ardprobe/ardprobe/results/store/storetest"
)

// interrupt leaves a run of halfHeld unfinished, and the web ready for the next.
func (d *desk) interrupt() {
	d.Helper()
	run := d.run()
	d.web.AwaitHeld(d, 8)
	// A domain is finished once the resolver has been audited after it, which takes a moment.
	d.awaitRows(20)
	run.signal(os.Interrupt).exits(exitUnfinished, "The same command resumes it")
	d.web.Release()
}

func TestCtrlCKeepsWhatIsDoneAndResumes(t *testing.T) {
	d := newDesk(t, halfHeld)
	d.interrupt()
	d.checkReports(0)
	d.ardprobe("status").prints("stopped", "20/40")
	before := d.web.Traffic().RequestsByHost[d.web.Name(1)]

	d.finishes(d.run(), "resuming run 1: 20 of 40")
	d.checkReports(1)
	if after := d.web.Traffic().RequestsByHost[d.web.Name(1)]; after != before {
		t.Errorf("a finished domain got %d more requests", after-before)
	}
	if _, err := os.Stat(d.db() + ".queue"); err == nil {
		t.Error("the queue's folder is still there")
	}
}

func TestKillingTheProcessLosesAndDoublesNothing(t *testing.T) {
	d := newDesk(t, fleettest.Sites{Size: 120, Held: fleettest.From(119)})
	for _, rows := range []int{1, 40, 80} {
		run := d.run("--rate", "20")
		run.stderr.Await(t, " run 1: ")
		d.awaitRows(rows)
		run.kill()
	}
	d.web.Release()
	d.finishes(d.run(), "resuming run 1")
}

func TestWorkInFlightDuringSleepIsDoneAgain(t *testing.T) {
	d := newDesk(t, halfHeld)
	run := d.run()
	d.web.AwaitHeld(t, 8)
	run.signal(syscall.SIGSTOP)
	d.web.SetNetworkDown(true)
	// Long enough for leases and heartbeats to run out too.
	time.Sleep(16 * time.Second)
	d.web.SetNetworkDown(false)
	d.web.Release()
	d.finishes(run.signal(syscall.SIGCONT), "asleep")
}

func TestAFullDiskStopsTheRunAndTheStoreStillOpens(t *testing.T) {
	var noise strings.Builder
	for noise.Len() < 2<<20 {
		noise.WriteString(rand.Text())
	}
	sites := halfHeld
	sites.More = []simweb.Case{{
		Domain: "large.test", Want: simweb.Want{Status: "serving", Found: []string{"ard_json"}},
		Site: simweb.Host{HTTP: map[string]*simweb.Reply{
			evidence.ARDPath: {Body: `{"noise":"` + noise.String() + `",` + storetest.Manifest("large.test", "tool")[1:]},
		}},
	}}
	d := newDesk(t, sites)
	// A limit on the size of files fails a write as a full disk does, and needs no privilege.
	run := d.start(limited(d.runCommand(), "-f 1024"))
	d.awaitRows(20)
	d.web.Release()
	run.exits(exitUnfinished, "cannot write to the store", "The same command resumes it")
	d.checkReports(0)
	d.ardprobe("status").prints("/41")
	d.finishes(d.run(), "resuming run 1")
}

func TestConcurrencyFitsTheLimitOnOpenFiles(t *testing.T) {
	d := newDesk(t, fleettest.Sites{Size: 100})
	d.start(limited(d.runCommand(), "-n 30")).exits(exitUnfinished, "ulimit -n")
	d.finishes(d.start(limited(d.runCommand("--concurrency", "1000"), "-n 64")), "caps concurrency")
}

func TestADeadResolverStartsNoRun(t *testing.T) {
	d := newDesk(t, fleettest.Sites{Size: 3})
	d.web.SetDNSDown(true)
	d.run().exits(exitUnfinished, "does not answer", "--resolver")
	d.checkReports(0)
	if _, err := os.Stat(d.db()); err == nil {
		t.Error("a store was made")
	}
}

func TestAPortalWritesNoReport(t *testing.T) {
	d := newDesk(t, fleettest.Sites{Size: 25})
	d.write("roots.pem", fleettest.StartWeb(t, fleettest.Sites{}).RootPEM())
	d.run().exits(exitUnfinished, "Likely cause: a login portal")
	d.checkReports(0)
	d.ardprobe("status").prints("stopped", "0/25")
}

func TestALongListNeedsAContact(t *testing.T) {
	d := newDesk(t, fleettest.Sites{})
	var list []byte
	for i := range 100_001 {
		list = fmt.Appendf(list, "site%d.test\n", i)
	}
	d.write("list.txt", list)
	d.run().exits(exitBadInput, "--contact")
	if queries := d.web.Traffic().DNSQueries; queries > 0 {
		t.Errorf("%d queries were sent", queries)
	}
}

func TestReadersWorkDuringARunAndASecondWriterDoesNot(t *testing.T) {
	d := newDesk(t, halfHeld)
	run := d.run()
	d.awaitRows(20)
	d.ardprobe("status").prints("running", "20/40", "Workers (1): local")
	d.ardprobe("status", "--json").prints(`"state":"running"`, `"done":20`)
	d.ardprobe("report").prints("PARTIAL")
	if rows := d.ardprobe("export", "--format", "jsonl").exits(exitDone, "partial").stdout.String(); strings.Count(rows, "\n") != 20 {
		t.Errorf("exported:\n%s", rows)
	}
	d.run().exits(exitBadInput, "another ardprobe is writing")
	d.start(d.command("prune", "1")).exits(exitBadInput, "another ardprobe is writing")
	d.web.Release()
	d.finishes(run)
	d.ardprobe("status").prints("finished", "40/40")
}

func (d *desk) changeRecord(change func(*store.Run)) {
	writer, err := store.OpenWriter(d.db())
	d.check(err)
	defer writer.Close()
	record := d.record()
	change(record)
	d.check(writer.Save(record))
}

func TestARunKilledBeforeItsReportIsNotProbedAgain(t *testing.T) {
	d := newDesk(t, halfHeld)
	d.interrupt()
	due := d.record().ReportDue
	d.finishes(d.run())
	// This leaves what a kill just after the last row would.
	d.changeRecord(func(record *store.Run) { record.ReportDue = due })
	for _, path := range must(filepath.Glob(filepath.Join(d.folder, "probe-*"))) {
		d.check(os.Remove(path))
	}
	before := d.web.Traffic().Requests
	d.finishes(d.run(), "resuming run 1: 40 of 40")
	d.checkReports(1)
	if requests := d.web.Traffic().Requests - before; requests > 0 {
		t.Errorf("%d more requests", requests)
	}
	d.finishes(d.run(), "starting run 2")
}

func TestARefreshKilledBeforeItsReportIsNotProbedAgain(t *testing.T) {
	d := newDesk(t, halfHeld)
	d.interrupt()
	d.finishes(d.run())
	refresh := func() *process {
		return d.start(d.onWeb([]string{"run", "--from", "latest", "--status", "serving,not_serving"}, nil))
	}
	d.finishes(refresh(), "starting run 2")
	d.changeRecord(func(record *store.Run) { record.ReportDue = true })
	d.finishes(refresh(), "resuming run 2: 40 of 40")
	d.finishes(refresh(), "starting run 3")
}

func TestAStaleRunNeedsADecision(t *testing.T) {
	d := newDesk(t, halfHeld)
	d.interrupt()
	d.changeRecord(func(record *store.Run) { record.Updated = time.Now().AddDate(0, 0, -4) })

	d.run().exits(exitBadInput, "idle for 4 days", "--resume", "--new")
	d.finishes(d.run("--resume"), "resuming run 1")
	d.run("--resume").exits(exitBadInput, "no unfinished run")
}

func TestNewRunsAndPrune(t *testing.T) {
	d := newDesk(t, halfHeld)
	d.interrupt()
	d.run("--method", "well-known", "--contact", "https://me.test/").exits(exitBadInput, `method was "full", now "well-known"`, "https://me.test/", "--new")
	d.run("--method", "well-known", "--new").exits(exitDone, "starting run 2")
	d.finishes(d.run("--new"), "starting run 3")
	d.checkReports(2)
	size := func() int64 {
		info, err := os.Stat(d.db())
		d.check(err)
		return info.Size()
	}
	before := size()

	d.start(d.command("prune", "1", "9")).exits(exitBadInput, "no run 9")
	d.finishes(d.ardprobe("prune", "1", "2"))
	if runs := d.ardprobe("status", "--json").stdout.String(); strings.Count(runs, "\n") != 1 {
		t.Errorf("runs left:\n%s", runs)
	}
	if d.ardprobe("prune", "3"); size() >= before {
		t.Errorf("the store went from %d to %d bytes", before, size())
	}
}

func TestDemoIsLabelledSimulated(t *testing.T) {
	d := newDesk(t, fleettest.Sites{})
	d.env = []string{}
	summary := d.ardprobe("demo", "--sites", "100").stdout.String()
	fleettest.Mentions(t, strings.ToLower(summary), "simulated")
	d.folder = filepath.Join(d.folder, "ardprobe-demo")
	d.checkReports(1)
	if record := d.record(); !record.Simulated || record.Partial() || record.Statuses[results.StatusServing] == 0 {
		t.Errorf("the record is %+v", record.Run)
	}
}
