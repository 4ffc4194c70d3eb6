//go:build unix

package main

import (
	"fmt"
	"regexp"
	"slices"
)

type size struct {
	name string
	// domains is the length of each run's list, lines that of a list, and bytes that of a document.
	domains, lines, bytes int
}

var sizes = map[string]size{
	"small": {"small", 500_000, 1_000_000, 16 << 20 / 10},
	"large": {"large", 5_000_000, 10_000_000, 16 << 20},
}

// outFolder takes what commands write, other than to standard output.
const outFolder = "out"

type load struct {
	input  string
	amount float64
	unit   string
}

type job struct {
	command string
	load
	status int
	// needs is the command whose output this one reads, and copies the input that it would change.
	needs, copies string
}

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
	const (
		bundle = "export --run 2 --out out/bundle.zip"
		report = "report --run 2 --format json --out out/report.json"
	)
	return []job{
		{command: "--version"},
		{command: "status", load: whole},
		{command: "list list.txt", load: lines},
		{command: "list list.csv", load: lines},
		{command: "list list.csv.gz", load: lines},
		{command: "list list.jsonl", load: lines},
		{command: "list list.zone", load: lines},
		{command: "validate manifest.json", load: document},
		{command: "validate --json faulty.json", load: document, status: 1},
		{command: "validate --kind mcp token.json", load: document, status: 1},
		{command: "report --run 1", load: one},
		{command: report, load: two},
		{command: "report --run 2 --format html", load: two},
		{command: "report --run 1 --method published-2026-09-04", load: one},
		{command: "diff 1 2", load: two},
		{command: "diff --json 1 out/report.json", load: one, needs: report},
		{command: "export --format jsonl", load: one},
		{command: "export --format csv", load: one},
		{command: "export --format parquet", load: one},
		{command: "export --format entries", load: two},
		{command: "export --format entries --since 2", load: two},
		{command: "export --format catalogs --out out/catalogs", load: two},
		{command: bundle, load: one},
		{command: "verify out/bundle.zip", load: one, needs: bundle},
		{command: "prune --db out/ardprobe.db 1", load: whole, copies: storeFile},
	}
}

// choose keeps the jobs that match, and those that they need.
func choose(all []job, only *regexp.Regexp) []job {
	return slices.DeleteFunc(slices.Clone(all), func(j job) bool {
		return !slices.ContainsFunc(all, func(wanted job) bool {
			return only.MatchString(wanted.command) && (wanted.command == j.command || wanted.needs == j.command)
		})
	})
}
