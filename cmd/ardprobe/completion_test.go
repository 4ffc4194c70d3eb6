package main

import (
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

// offers returns what a shell would offer for the last word.
func offers(t *testing.T, words ...string) []string {
	t.Helper()
	var out strings.Builder
	root := newRoot()
	root.SetOut(&out)
	root.SetErr(io.Discard)
	root.SetArgs(append([]string{cobra.ShellCompNoDescRequestCmd}, words...))
	if err := root.Execute(); err != nil {
		t.Fatal(err)
	}
	lines := strings.Fields(out.String())
	return lines[:len(lines)-1] // The last is an instruction to the shell.
}

func TestShellsOfferCommandsFlagsAndValues(t *testing.T) {
	for typed, want := range map[string]string{
		"rep":                        "report reproduce",
		"export --fo":                "--format",
		"export --format ":           "bug-report bundle catalogs csv entries jsonl parquet",
		"export --format csv,":       "",
		"export --status no":         "not_serving no_site",
		"report --format ":           "text json html",
		"report --method w":          "well-known",
		"run --method ":              "full well-known published-2026-09-04",
		"run --status serving,un":    "serving,unknown",
		"run --status serving,servi": "",
		"validate --kind m":          "manifest mcp",
	} {
		if got := offers(t, strings.Split(typed, " ")...); !slices.Equal(got, strings.Fields(want)) {
			t.Errorf("%q is completed with %q, want %q", typed, got, want)
		}
	}
}

func TestAWrongNumberOfArgumentsShowsTheUsage(t *testing.T) {
	root := newRoot()
	root.SetArgs([]string{"verify"})
	if err := root.Execute(); err == nil || !strings.Contains(err.Error(), "ardprobe verify BUNDLE") {
		t.Errorf("got %v", err)
	}
}
