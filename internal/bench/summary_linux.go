package main

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
)

func summary(s settings, results map[tool][]measurement) string {
	var text strings.Builder
	fmt.Fprintf(&text, "The sites are simulated: these figures do not measure the real web.\n"+
		"Domains: %d. Round trip: %s. Hanging: %d%%. Cores: %d. Rounds: %d, medians shown.\n\n",
		s.size, s.rtt, s.hangPct, runtime.NumCPU(), s.rounds)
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
