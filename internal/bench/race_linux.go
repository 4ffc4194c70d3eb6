package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/ardprobe/ardprobe/internal/simweb"
)

type settings struct {
	size, rounds    int
	limit           time.Duration
	ardprobe, httpx string
	only            tool
}

func parseFlags(args []string, progress io.Writer) (s settings, err error) {
	flags := flag.NewFlagSet("bench", flag.ContinueOnError)
	flags.SetOutput(progress)
	flags.IntVar(&s.size, "size", 10000, "domains in each plain list; the list with the long tail has twice as many")
	flags.IntVar(&s.rounds, "rounds", 3, "rounds, each on a fresh plain list")
	flags.DurationVar(&s.limit, "limit", 30*time.Minute, "fail if one tool takes longer than this for one list")
	flags.StringVar(&s.ardprobe, "ardprobe", "", "`path` of the ardprobe binary (default: build it from this repository)")
	flags.StringVar(&s.httpx, "httpx", "", "`path` of httpx (default: install "+httpxVersion+" in the user's cache folder)")
	flags.StringVar((*string)(&s.only), "only", "", "measure one `tool`, ardprobe or httpx")
	switch err := flags.Parse(args); {
	case err != nil:
		return s, err
	case flags.NArg() > 0:
		return s, fmt.Errorf("unexpected argument %q; -help lists the flags", flags.Arg(0))
	case s.size < 1 || s.rounds < 1 || s.limit <= 0:
		return s, errors.New("-size, -rounds and -limit must be above 0")
	case s.only != "" && s.only != ardprobe && s.only != httpx:
		return s, fmt.Errorf("-only %q is neither ardprobe nor httpx", s.only)
	}
	return s, nil
}

func run(args []string, out, progress io.Writer) error {
	if spec := os.Getenv(trialEnv); spec != "" {
		return runInside(spec, out)
	}
	s, err := parseFlags(args, progress)
	if errors.Is(err, flag.ErrHelp) {
		return nil
	} else if err != nil {
		return err
	}
	if os.Geteuid() != 0 {
		return errors.New(`root is needed to make a network namespace; try: sudo env "PATH=$PATH" make bench`)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	dir, err := os.MkdirTemp("", "ardprobe-bench")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()

	contenders, err := findContenders(ctx, s, dir, progress)
	if err != nil {
		return err
	}
	results, err := race(ctx, s, contenders, dir, progress)
	if err != nil {
		return err
	}
	if _, err := io.WriteString(out, summary(s, results)); err != nil {
		return err
	}
	if contenders[0].Tool == ardprobe {
		if err := compareExploring(ctx, s, contenders[0], dir, out); err != nil {
			return err
		}
	}
	return compareOnTail(ctx, s, contenders, dir, out, progress)
}

// plainThreads is httpx's setting for the plain list, where nothing waits.
const plainThreads = 200

func freshSeed() uint64 { return rand.Uint64N(1 << 15) }

// race runs the contenders in turn, so that a busy spell on the machine touches both.
func race(ctx context.Context, s settings, contenders []contender, dir string, progress io.Writer) (map[tool][]measurement, error) {
	results := map[tool][]measurement{}
	for round := 1; round <= s.rounds; round++ {
		bulk := simweb.Bulk{Size: s.size, Seed: freshSeed()}
		for _, c := range contenders {
			label := fmt.Sprintf("round %d of %d (seed %d), %s", round, s.rounds, bulk.Seed, c.Tool)
			m, err := trial{Contender: c, Bulk: bulk, Threads: plainThreads, Limit: s.limit, Parent: dir}.runIsolated(ctx)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", label, err)
			}
			_, _ = fmt.Fprintf(progress, "%s: %.0f domains per CPU-second\n", label, m.Rate)
			results[c.Tool] = append(results[c.Tool], m)
		}
	}
	return results, nil
}

func summary(s settings, results map[tool][]measurement) string {
	var text strings.Builder
	fmt.Fprintf(&text, "The sites are simulated: these figures do not measure the real web.\n"+
		"\nPlain list. Domains: %d. Cores: %d. Rounds: %d, medians shown.\n\n", s.size, runtime.NumCPU(), s.rounds)
	fmt.Fprintf(&text, "%-8s %14s %9s %8s %16s\n", "", "domains/CPU-s", "peak MiB", "wall s", "requests/domain")
	for _, t := range []tool{ardprobe, httpx} {
		if len(results[t]) == 0 {
			continue
		}
		var rate, peak, wall, requests []float64
		for _, m := range results[t] {
			rate, peak = append(rate, m.Rate), append(peak, m.PeakMiB)
			wall, requests = append(wall, m.WallSeconds), append(requests, m.RequestsPerDomain)
		}
		fmt.Fprintf(&text, "%-8s %14.0f %9.0f %8.1f %16.1f\n", t, median(rate), median(peak), median(wall), median(requests))
	}
	if s.only == "" {
		// Each round is its own comparison: both tools had the same list and much the same machine.
		var ratios []float64
		for round, ours := range results[ardprobe] {
			ratios = append(ratios, ours.Rate/results[httpx][round].Rate)
		}
		fmt.Fprintf(&text, "\nardprobe does %.2f times as many domains per CPU-second as httpx, with no wrong row.\n", median(ratios))
	}
	return text.String()
}

func median(values []float64) float64 {
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}
