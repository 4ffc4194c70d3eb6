//go:build unix

// Command commands times each ardprobe command that needs no network, on made-up inputs of two
// sizes, and prints a Markdown table. Run it from the repository: go run ./internal/bench/commands
package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"syscall"
	"time"
)

// makeEnv has a child process make the inputs, because the peak memory that the system reports
// for a command is never below that of the process which started it.
const makeEnv = "ARDPROBE_BENCH_MAKE"

type settings struct {
	ardprobe, dir string
	only          *regexp.Regexp
	sizes         []size
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx)
	if stop(); err != nil {
		fmt.Fprintln(os.Stderr, "commands:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context) error {
	if name := os.Getenv(makeEnv); name != "" {
		return makeInputs(ctx, sizes[name], os.Args[1:])
	}
	s, err := parseFlags()
	if err != nil {
		return err
	}
	scratch, err := os.MkdirTemp("", "ardprobe-commands")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	if s.ardprobe == "" {
		s.ardprobe = filepath.Join(scratch, "ardprobe")
		if output, err := exec.CommandContext(ctx, "go", "build", "-o", s.ardprobe, "./cmd/ardprobe").CombinedOutput(); err != nil {
			return fmt.Errorf("build ardprobe: %w: %s", err, output)
		}
	}
	if s.ardprobe, err = filepath.Abs(s.ardprobe); err != nil {
		return err
	}
	fmt.Printf("Made-up inputs; %s/%s, %d cores. Rates are by wall time.\n\n", runtime.GOOS, runtime.GOARCH, runtime.NumCPU())
	fmt.Println("| Command | Input | CPU s | Wall s | Rate | Peak MiB |\n|---|---|--:|--:|--:|--:|")
	for _, size := range s.sizes {
		if err := s.timeAll(ctx, size, filepath.Join(cmp.Or(s.dir, scratch), size.name)); err != nil {
			return err
		}
	}
	return nil
}

func parseFlags() (s settings, err error) {
	flag.StringVar(&s.ardprobe, "ardprobe", "", "`path` of the ardprobe binary (default: build it from this repository)")
	flag.StringVar(&s.dir, "dir", "", "keep the inputs in this `folder`, and use those that are there")
	only := flag.String("only", "", "time only the commands that match this `regexp`")
	names := flag.String("sizes", "small,large", "the `sizes` to time: small is a tenth of large")
	if flag.Parse(); flag.NArg() > 0 {
		return s, fmt.Errorf("unexpected argument %q; -help lists the flags", flag.Arg(0))
	}
	for name := range strings.SplitSeq(*names, ",") {
		size, known := sizes[name]
		if !known {
			return s, fmt.Errorf("no size is called %q: use small or large", name)
		}
		s.sizes = append(s.sizes, size)
	}
	s.only, err = regexp.Compile(*only)
	return s, err
}

func (s settings) timeAll(ctx context.Context, size size, dir string) error {
	self, err := os.Executable()
	if err := errors.Join(err, os.MkdirAll(dir, 0o777)); err != nil {
		return err
	}
	chosen := choose(jobs(size), s.only)
	maker := exec.CommandContext(ctx, self)
	maker.Dir, maker.Env, maker.Stderr = dir, append(os.Environ(), makeEnv+"="+size.name), os.Stderr
	for _, j := range chosen {
		maker.Args = append(maker.Args, strings.Fields(j.command)...)
	}
	if err := maker.Run(); err != nil {
		return fmt.Errorf("make the inputs: %w", err)
	}
	defer func() { _ = os.RemoveAll(filepath.Join(dir, outFolder)) }()
	if err := os.MkdirAll(filepath.Join(dir, outFolder), 0o777); err != nil {
		return err
	}
	for _, j := range chosen {
		if err := s.time(ctx, j, dir); err != nil {
			return err
		}
	}
	return nil
}

func (s settings) time(ctx context.Context, j job, dir string) error {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, s.ardprobe, strings.Fields(j.command)...)
	cmd.Dir, cmd.Stderr = dir, &stderr
	if j.copies != "" {
		if err := copyFile(filepath.Join(dir, j.copies), filepath.Join(dir, outFolder, j.copies)); err != nil {
			return err
		}
	}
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

func copyFile(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := os.Create(to)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Sync(), target.Close())
}
