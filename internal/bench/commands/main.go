//go:build unix

// Command commands times each ardprobe command that needs no network, on made-up inputs of two
// sizes, and prints a Markdown table. Run it from the repository: go run ./internal/bench/commands
package main

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"
)

// makeEnv has a child process make the inputs, because the peak memory that the system reports
// for a command is never below that of the process which started it.
const makeEnv = "ARDPROBE_BENCH_MAKE"

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "commands:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context) error {
	if name := os.Getenv(makeEnv); name != "" {
		return makeInputs(ctx, sizes[name])
	}
	ardprobe := flag.String("ardprobe", "", "`path` of the ardprobe binary (default: build it from this repository)")
	small := flag.Bool("small", false, "time only the smaller size, which is a tenth of the larger")
	flag.Parse()
	if flag.NArg() > 0 {
		return fmt.Errorf("unexpected argument %q; -help lists the flags", flag.Arg(0))
	}
	scratch, err := os.MkdirTemp("", "ardprobe-commands")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	if *ardprobe == "" {
		*ardprobe = filepath.Join(scratch, "ardprobe")
		if output, err := exec.CommandContext(ctx, "go", "build", "-o", *ardprobe, "./cmd/ardprobe").CombinedOutput(); err != nil {
			return fmt.Errorf("build ardprobe: %w: %s", err, output)
		}
	}
	if *ardprobe, err = filepath.Abs(*ardprobe); err != nil {
		return err
	}
	fmt.Printf("Made-up inputs; %s/%s, %d cores. Rates are by wall time.\n\n", runtime.GOOS, runtime.GOARCH, runtime.NumCPU())
	fmt.Println("| Command | Input | CPU s | Wall s | Rate | Peak MiB |\n|---|---|--:|--:|--:|--:|")
	if err := timeAll(ctx, *ardprobe, "small", scratch); err != nil || *small {
		return err
	}
	return timeAll(ctx, *ardprobe, "large", scratch)
}

func timeAll(ctx context.Context, ardprobe, size, scratch string) error {
	dir := filepath.Join(scratch, size)
	self, err := os.Executable()
	if err := errors.Join(err, os.Mkdir(dir, 0o777)); err != nil {
		return err
	}
	maker := exec.CommandContext(ctx, self)
	maker.Dir, maker.Env, maker.Stderr = dir, append(os.Environ(), makeEnv+"="+size), os.Stderr
	if err := maker.Run(); err != nil {
		return fmt.Errorf("make the inputs: %w", err)
	}
	for _, j := range jobs(sizes[size]) {
		if err := j.time(ctx, ardprobe, dir); err != nil {
			return err
		}
	}
	return nil
}

func (j job) time(ctx context.Context, ardprobe, dir string) error {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, ardprobe, strings.Fields(j.command)...)
	cmd.Dir, cmd.Stderr = dir, &stderr
	start := time.Now()
	err := cmd.Run()
	wall := time.Since(start).Seconds()
	if cmd.ProcessState.ExitCode() != j.status {
		return errors.Join(fmt.Errorf("ardprobe %s did not exit with status %d: %s", j.command, j.status, &stderr), err)
	}
	rate := ""
	if j.amount > 0 {
		rate = fmt.Sprintf("%.0f %s/s", j.amount/wall, j.unit)
	}
	peak := int64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) //nolint:unconvert // It has 32 bits on some systems.
	if runtime.GOOS != "darwin" {
		peak <<= 10
	}
	cpu := cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	fmt.Printf("| `%s` | %s | %.2f | %.2f | %s | %d |\n", j.command, j.input, cpu.Seconds(), wall, rate, peak>>20)
	return nil
}

type size struct {
	// domains is the length of each run's list, lines that of a list, and bytes that of a document.
	domains, lines, bytes int
}

var sizes = map[string]size{
	"small": {500_000, 1_000_000, 16 << 20 / 10},
	"large": {5_000_000, 10_000_000, 16 << 20},
}

type load struct {
	input  string
	amount float64
	unit   string
}

type job struct {
	command string
	load
	status int
}

// jobs are in an order in which each finds what an earlier one wrote, and the store is pruned last.
func jobs(s size) []job {
	rows := func(format string, runs int) load {
		return load{fmt.Sprintf(format, float64(s.domains)/1e6), float64(runs*s.domains) / 1e3, "thousand rows"}
	}
	var (
		one      = rows("%g million rows", 1)
		two      = rows("2 runs of %g million rows", 2)
		whole    = load{input: two.input}
		lines    = load{fmt.Sprintf("%g million lines", float64(s.lines)/1e6), float64(s.lines) / 1e3, "thousand lines"}
		document = load{fmt.Sprintf("%.1f MiB", float64(s.bytes)/(1<<20)), float64(s.bytes) / 1e6, "MB"}
	)
	return []job{
		{command: "--version"},
		{command: "status", load: whole},
		{command: "list list.txt", load: lines},
		{command: "list list.csv", load: lines},
		{command: "list list.csv.gz", load: lines},
		{command: "list list.jsonl", load: lines},
		{command: "list list.zone", load: lines},
		{command: "list certificates.jsonl", load: lines},
		{command: "list publishers:", load: whole},
		{command: "validate manifest.json", load: document},
		{command: "validate --json faulty.json", load: document, status: 1},
		{command: "validate --kind mcp token.json", load: document, status: 1},
		{command: "report --run 1", load: one},
		{command: "report --run 2 --format json --out report.json", load: two},
		{command: "report --run 2 --format html", load: two},
		{command: "report --run 1 --method published-2026-09-04", load: one},
		{command: "report --run 1 --as agenticresources.dev", load: one},
		{command: "report --run 1 --by platform", load: one},
		{command: "report --run 1 --join groups.csv --by group", load: one},
		{command: "show " + domain(s.domains*3/2-1), load: whole},
		{command: "diff 1 2", load: two},
		{command: "diff --json 1 report.json", load: one},
		{command: "export --format jsonl", load: one},
		{command: "export --format csv", load: one},
		{command: "export --format parquet", load: one},
		{command: "export --table requests --format parquet", load: one},
		{command: "export --table entries", load: one},
		{command: "export --format bug-report", load: one},
		{command: "export --format entries", load: whole},
		{command: "export --format entries --since 2", load: whole},
		{command: "export --format catalogs --out catalogs", load: whole},
		{command: "export --run 2 --out bundle.zip", load: one},
		{command: "verify bundle.zip", load: one},
		{command: "prune 1", load: whole},
	}
}
