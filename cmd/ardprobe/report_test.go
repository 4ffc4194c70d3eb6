package main

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/store/storetest"
)

func TestReportCommand(t *testing.T) {
	db := filepath.Join(t.TempDir(), "ardprobe.db")
	storetest.WriteSites(t, db, results.Run{Settings: results.Settings{Method: results.WellKnown}}, storetest.Plain("a.test"))
	storetest.WriteSites(t, db, results.Run{},
		storetest.Publisher("a.test", storetest.Manifest("a.test", "tool")), storetest.Publisher("b.test", `{"entries":[1]}`))

	for _, c := range []struct {
		args, want string
		status     int
	}{
		{"", "At least 1 of 2 sites", exitDone},
		{"--run 1", "The one site that we could see", exitDone},
		{"--format json", `"serving_any_path": 1`, exitDone},
		{"--format json --method published-2026-09-04", `"serving_any_path": 2`, exitDone},
		{"--format html", `"observations":["H4sI`, exitDone},
		{"--format pdf", "use one of text, json, html", exitBadInput},
		{"--method strict", `no method is called "strict"`, exitBadInput},
		{"--run 1 --method full", "too little for a recount as full\nProbe again, and give that --method", exitBadInput},
		{"--run 9", "holds no run 9", exitBadInput},
	} {
		var out strings.Builder
		root := newRoot()
		root.SetArgs(append([]string{"report", "--db", db}, strings.Fields(c.args)...))
		root.SetOut(&out)
		err := root.ExecuteContext(t.Context())
		if got := fmt.Sprint(out.String(), err); exitStatus(err) != c.status || !strings.Contains(got, c.want) {
			t.Errorf("report %s: status %d, want %d and %q in:\n%.500s", c.args, exitStatus(err), c.status, c.want, got)
		}
	}
}
