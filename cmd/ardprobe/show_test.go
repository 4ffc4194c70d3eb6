package main

import (
	"os"
	"testing"

	"github.com/ardprobe/ardprobe/results/store/storetest"
)

func TestShowCommand(t *testing.T) {
	storeOfFourRuns(t)
	takeSteps(t, []step{
		{"show a.test --run 2", exitDone, []string{"As run 2 saw it", "a.test is serving 2 entries", "/.well-known/ard.json -> 200"}},
		{"show https://WWW.a.test/x", exitDone, []string{"is listed as a.test", "As run 4", "is not serving"}},
		{"show b.test", exitDone, []string{"As run 2", "could not be seen"}},
		{"show b.test --run 4", exitBadInput, []string{"has not probed it yet"}},
		{"show made-up.test --json", exitDone, []string{`"simulated": true`, `"status": "serving"`}},
		{"show z.test", exitBadInput, []string{"not on the list of any run"}},
		{"show c.test --raw", exitFindings, []string{"found no manifest"}},
		{"show c.test --raw --run 1 --out raw.json", exitDone, []string{""}},
		{"show c.test --out ardprobe.db", exitBadInput, []string{"is a store"}},
		{"export --run 2 --table entries --format csv", exitDone, []string{"urn:air:a.test:server:y"}},
		{"export --table hosts", exitBadInput, []string{"use one of rows, requests"}},
		{"export --table entries --format bundle", exitBadInput, []string{"--table does not go with"}},
		{"report --by sector", exitBadInput, []string{`no column is called "sector"; run 4 can be split by "platform"`}},
		{"report --by tld", exitDone, []string{"By tld"}},
		{"report --join raw.json", exitBadInput, []string{"--join needs --by"}},
	})
	if raw, err := os.ReadFile("raw.json"); err != nil || string(raw) != storetest.Manifest("c.test", "x") {
		t.Errorf("--raw wrote %q: %v", raw, err)
	}
}
