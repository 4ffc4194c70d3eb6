package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/ardprobe/ardprobe/internal/simweb"
)

const tailRTT = 100 * time.Millisecond

// tailThreads are the settings among which httpx's best is sought.
var tailThreads = []int{1000, 2000, 4000}

// tailResult is one trial on the list with the long tail.
type tailResult struct {
	measurement
	tool    tool
	threads int
}

func (r tailResult) label() string {
	if r.tool == httpx {
		return fmt.Sprintf("httpx -t %d", r.threads)
	}
	return string(r.tool)
}

// compareOnTail runs ardprobe, and httpx at each setting, once on the same list.
func compareOnTail(ctx context.Context, s settings, contenders []contender, dir string, out, progress io.Writer) error {
	// The list is longer, so that the wait for its last hanging host counts for less.
	bulk := simweb.Bulk{Size: 2 * s.size, Seed: freshSeed(), HangPct: 5, LamePct: 3, SlowPct: 15}
	var results []tailResult
	for _, c := range contenders {
		settings := []int{0}
		if c.Tool == httpx {
			settings = tailThreads
		}
		for _, threads := range settings {
			r := tailResult{tool: c.Tool, threads: threads}
			label := fmt.Sprintf("long tail (seed %d), %s", bulk.Seed, r.label())
			var err error
			r.measurement, err = trial{Contender: c, Threads: threads, Bulk: bulk, RTT: tailRTT, Limit: s.limit, Parent: dir}.runIsolated(ctx)
			if err != nil {
				return fmt.Errorf("%s: %w", label, err)
			}
			_, _ = fmt.Fprintf(progress, "%s: %.1f s\n", label, r.WallSeconds)
			results = append(results, r)
		}
	}
	if _, err := io.WriteString(out, tailTable(bulk, results)); err != nil || s.only != "" {
		return err
	}
	ratio, err := tailRatio(results)
	if err != nil {
		return err
	}
	_, err = io.WriteString(out, ratio)
	return err
}

func tailTable(bulk simweb.Bulk, results []tailResult) string {
	var text strings.Builder
	fmt.Fprintf(&text, "\nLong tail. Domains: %d. Hanging: %d%%. Dead name servers: %d%%. Slow: %d%%. Round trip: %s. One round.\n\n",
		bulk.Size, bulk.HangPct, bulk.LamePct, bulk.SlowPct, tailRTT)
	fmt.Fprintf(&text, "%-14s %8s %9s %11s\n", "", "wall s", "peak MiB", "sites lost")
	for _, r := range results {
		fmt.Fprintf(&text, "%-14s %8.1f %9.0f %11d\n", r.label(), r.WallSeconds, r.PeakMiB, r.LostSites)
	}
	return text.String()
}

// tailRatio compares ardprobe with the fastest setting of httpx that lost no site.
// One that loses sites is fast by leaving work undone.
func tailRatio(results []tailResult) (string, error) {
	fastest := map[tool]tailResult{}
	for _, r := range results {
		if best, ok := fastest[r.tool]; r.LostSites == 0 && (!ok || r.WallSeconds < best.WallSeconds) {
			fastest[r.tool] = r
		}
	}
	theirs, ok := fastest[httpx]
	if !ok {
		return "", errors.New("httpx lost sites at every setting, so there is no ratio; is the machine busy?")
	}
	ours := fastest[ardprobe]
	return fmt.Sprintf("\nBy wall time, ardprobe is %.2f times as fast as %s, its best setting that lost no site, in %.2f times the memory.\n",
		theirs.WallSeconds/ours.WallSeconds, theirs.label(), ours.PeakMiB/theirs.PeakMiB), nil
}
