package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	json "github.com/go-json-experiment/json/v1"

	"github.com/ardprobe/ardprobe/internal/simweb"
)

const (
	// trialEnv carries a trial to the copy of this program that runs it.
	trialEnv = "ARDPROBE_BENCH_TRIAL"

	listFile   = "list.txt"
	storeFile  = "probe.db"
	outputFile = "output"
	rootsFile  = "roots.pem"
	logFile    = "log"
	logTail    = 2000 // bytes shown when a tool fails
)

// trial is one tool on one list, with a simulated web of its own.
type trial struct {
	Contender  contender
	Threads    int // for httpx
	Bulk       simweb.Bulk
	Hidden     simweb.Hidden
	Explore    bool
	RTT, Limit time.Duration
	Parent     string // where to make the trial's folder
}

// measurement covers the tool's processes, and not the simulator.
type measurement struct {
	Rate              float64 // domains per CPU-second
	WallSeconds       float64
	PeakMiB           float64
	RequestsPerDomain float64
	LostSites         int // by httpx; ardprobe fails the trial if it loses one
	Found             int // of the hidden publishers
}

// runIsolated starts this program again in new network, mount and process
// namespaces, so that no packet can leave and no process outlives the trial.
func (t trial) runIsolated(ctx context.Context) (m measurement, err error) {
	spec, err := json.Marshal(t)
	if err != nil {
		return m, err
	}
	cmd := exec.CommandContext(ctx, "/proc/self/exe")
	cmd.Env = append(os.Environ(), trialEnv+"="+string(spec))
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags: syscall.CLONE_NEWNET | syscall.CLONE_NEWPID, Unshareflags: syscall.CLONE_NEWNS, Pdeathsig: syscall.SIGKILL,
	}
	var complaint strings.Builder
	cmd.Stderr = &complaint
	out, err := cmd.Output()
	switch {
	case ctx.Err() != nil:
		return m, errors.New("interrupted")
	case cmd.ProcessState == nil:
		return m, fmt.Errorf("cannot make a network namespace (a container needs CAP_SYS_ADMIN and CAP_NET_ADMIN): %w", err)
	case err != nil && complaint.Len() > 0:
		return m, errors.New(strings.TrimSpace(strings.TrimPrefix(complaint.String(), errorPrefix)))
	case err != nil:
		return m, err
	}
	err = json.Unmarshal(out, &m)
	return m, err
}

// runInside runs the trial in the child process that runIsolated starts.
func runInside(spec string, out io.Writer) error {
	if err := checkIsolated(); err != nil {
		return err
	}
	var t trial
	if err := json.Unmarshal([]byte(spec), &t); err != nil {
		return err
	}
	dir, err := os.MkdirTemp(t.Parent, "trial")
	if err != nil {
		return err
	}
	if err := os.Chdir(dir); err != nil {
		return err
	}
	sockets, err := prepareNamespace()
	if err != nil {
		return fmt.Errorf("prepare the namespace: %w", err)
	}
	cases, hidden := t.Hidden.Cases()
	web, err := simweb.Serve(simweb.Options{Cases: cases, Bulk: t.Bulk, RTT: t.RTT, PublicChains: true}, sockets)
	if err != nil {
		return err
	}
	defer web.Close()
	m, err := t.measure(web, dir)
	if err == nil && hidden != nil {
		m.Found, err = hiddenFound(t.Contender.Binary, hidden)
	}
	if err != nil {
		return err
	}
	return json.NewEncoder(out).Encode(m)
}

func (t trial) measure(web *simweb.Web, dir string) (m measurement, err error) {
	tool := t.Contender.Tool
	if err := errors.Join(os.WriteFile(listFile, tool.list(web.Domains()), 0o600), os.WriteFile(rootsFile, web.RootPEM(), 0o600)); err != nil {
		return m, err
	}
	log, err := os.Create(logFile)
	if err != nil {
		return m, err
	}
	defer func() { _ = log.Close() }()
	ctx, cancel := context.WithTimeout(context.Background(), t.Limit)
	defer cancel()

	// One shell runs all steps. A process's peak memory starts from its parent's,
	// so a step started here later would be charged with the grown simulator.
	cmd := exec.CommandContext(ctx, "/bin/sh", "-c", tool.script(t.Threads, t.Explore), t.Contender.Binary)
	// The user's proxies, tuning and configuration files stay out of the figures.
	cmd.Env = []string{"HOME=" + dir, "TMPDIR=" + dir, "PATH=" + os.Getenv("PATH"), "SSL_CERT_FILE=" + dir + "/" + rootsFile}
	cmd.Stderr = log
	started := time.Now()
	if err := cmd.Run(); err != nil && ctx.Err() != nil {
		return m, fmt.Errorf("not finished after %s; -limit allows more", t.Limit)
	} else if err != nil {
		said, _ := os.ReadFile(logFile) // Without the log, the exit status is still worth giving.
		return m, fmt.Errorf("%w\n%s", err, said[max(0, len(said)-logTail):])
	}
	wall := time.Since(started)

	output, err := os.ReadFile(outputFile)
	if err != nil {
		return m, fmt.Errorf("no results were written: %w", err)
	}
	state, domains := cmd.ProcessState, float64(t.Bulk.Size+t.Hidden.Size)
	usage, _ := state.SysUsage().(*syscall.Rusage) // Always so on Linux.
	m = measurement{
		Rate:              domains / (state.UserTime() + state.SystemTime()).Seconds(),
		WallSeconds:       wall.Seconds(),
		PeakMiB:           float64(usage.Maxrss) / 1024,
		RequestsPerDomain: float64(web.Traffic().Requests) / domains,
	}
	if tool == httpx {
		m.LostSites = lostSites(web.Reachable(), output)
	}
	return m, tool.check(web, output)
}
