package main

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestMain(m *testing.M) {
	if os.Getenv(trialEnv) != "" { // A trial starts this binary again.
		main()
		return
	}
	m.Run()
}

func TestSummaryGivesTheMedianOfEachRoundsRatio(t *testing.T) {
	got := summary(settings{size: 10, rounds: 3}, map[tool][]measurement{
		ardprobe: {{Rate: 900, PeakMiB: 70}, {Rate: 400, PeakMiB: 90}, {Rate: 600, PeakMiB: 80}},
		httpx:    {{Rate: 100}, {Rate: 80}, {Rate: 150}},
	})
	for _, want := range []string{"simulated", "ardprobe 600 80 ", "httpx 100 ", "5.00 times"} {
		if !strings.Contains(strings.Join(strings.Fields(got), " "), want) {
			t.Errorf("no %q in:\n%s", want, got)
		}
	}
	if got := median([]float64{4, 1, 2, 9}); got != 3 {
		t.Errorf("median of an even count is %v, want 3", got)
	}
}

func TestTailRatioRefusesSettingsThatLoseSites(t *testing.T) {
	results := []tailResult{
		{measurement{WallSeconds: 40, PeakMiB: 400}, ardprobe, 0},
		{measurement{WallSeconds: 60, PeakMiB: 1600, LostSites: 1}, httpx, 4000},
		{measurement{WallSeconds: 150, PeakMiB: 500}, httpx, 1000},
		{measurement{WallSeconds: 100, PeakMiB: 800}, httpx, 2000},
	}
	got, err := tailRatio(results)
	if err != nil || !strings.Contains(got, "2.50 times as fast as httpx -t 2000") || !strings.Contains(got, "0.50 times the memory") {
		t.Errorf("got %q and %v", got, err)
	}
	if got, err := tailRatio(results[:2]); err == nil {
		t.Errorf("with every setting refused, got %q", got)
	}
}

func TestASiteIsLostIfAnyAnswerIsMissing(t *testing.T) {
	var output strings.Builder
	for path := range strings.SplitSeq(httpxPaths, ",") {
		output.WriteString("https://whole.test" + path + " [301,200] [https://www.whole.test" + path + "]\n")
	}
	output.WriteString("https://partial.test/robots.txt [200]\n")
	if got := lostSites([]string{"whole.test", "partial.test", "missing.test"}, []byte(output.String())); got != 2 {
		t.Errorf("%d sites lost, want 2", got)
	}
}

func TestBadFlagsNameTheCause(t *testing.T) {
	for args, cause := range map[string]string{"-size 0": "-size", "-only curl": "curl", "500": `"500"`} {
		if _, err := parseFlags(strings.Fields(args), io.Discard); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s gave %v", args, err)
		}
	}
}

func TestBadWorkGetsNoFigure(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("a network namespace needs root")
	}
	for script, cause := range map[string]string{
		": >" + outputFile:                 "5 wrong rows",
		"cat /etc/resolv.conf >&2; exit 3": "exit status 3\nnameserver " + resolverIP,
	} {
		binary := filepath.Join(t.TempDir(), "prober")
		if err := os.WriteFile(binary, []byte("#!/bin/sh\n"+script), 0o700); err != nil {
			t.Fatal(err)
		}
		var out strings.Builder
		err := run([]string{"-only", "ardprobe", "-ardprobe", binary, "-size", "5"}, &out, io.Discard)
		if err != nil && strings.Contains(err.Error(), "namespace") {
			t.Skip(err)
		}
		if err == nil || !strings.Contains(err.Error(), cause) || out.Len() > 0 {
			t.Errorf("%s: printed %q and gave %v, want %q", script, out.String(), err, cause)
		}
	}
}
