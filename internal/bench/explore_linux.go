package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"

	"github.com/ardprobe/ardprobe/internal/simweb"
)

// compareExploring runs ardprobe without and with --explore on one web that hides publishers.
func compareExploring(ctx context.Context, s settings, c contender, dir string, out io.Writer) error {
	// These sites are held in memory, so the list is shorter.
	hidden := simweb.Hidden{Size: min(s.size, 3000), Seed: freshSeed()}
	var runs [2]measurement
	for i := range runs {
		var err error
		if runs[i], err = (trial{Contender: c, Hidden: hidden, Explore: i == 1, Limit: s.limit, Parent: dir}).runIsolated(ctx); err != nil {
			return fmt.Errorf("exploring (seed %d): %w", hidden.Seed, err)
		}
	}
	plain, exploring := runs[0], runs[1]
	_, all := hidden.Cases()
	_, err := fmt.Fprintf(out, "\nExploring. Domains: %d. Hidden publishers: %d. One round.\n\n"+
		"--explore finds %d of them, and a plain run %d. It takes %.2f times the requests, and %.2f times the CPU time.\n",
		hidden.Size, len(all), exploring.Found, plain.Found, exploring.RequestsPerDomain/plain.RequestsPerDomain, plain.Rate/exploring.Rate)
	return err
}

// hiddenFound counts the identifiers that the trial's store exports.
func hiddenFound(binary string, identifiers []string) (found int, err error) {
	export := exec.Command(binary, "export", "--db", storeFile, "--format", "entries")
	export.Env = []string{"HOME=" + os.TempDir()}
	entries, err := export.Output()
	for _, identifier := range identifiers {
		if bytes.Contains(entries, []byte(`{"identifier":"`+identifier+`"`)) {
			found++
		}
	}
	return found, err
}
