package main

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
	"github.com/ardprobe/ardprobe/results/store/storetest"
)

// step is a command line, and what its standard output, standard error and error must hold.
type step struct {
	args   string
	status int
	want   []string
}

func takeSteps(t *testing.T, steps []step) {
	t.Helper()
	for _, s := range steps {
		var out strings.Builder
		root := newRoot()
		root.SetArgs(strings.Fields(s.args))
		root.SetOut(&out)
		root.SetErr(&out)
		err := root.ExecuteContext(t.Context())
		for _, want := range s.want {
			if got := fmt.Sprint(out.String(), err); exitStatus(err) != s.status || !strings.Contains(got, want) {
				t.Errorf("%s: status %d, want %d and %q in:\n%.3000s", s.args, exitStatus(err), s.status, want, got)
			}
		}
	}
}

// storeOfFourRuns fills ardprobe.db in a new working directory: two nights, a simulated run and a partial one.
func storeOfFourRuns(t *testing.T) {
	t.Chdir(t.TempDir())
	serving := func(domain string, names ...string) *storetest.Site {
		return storetest.Publisher(domain, storetest.Manifest(domain, names...))
	}
	evil := storetest.Publisher("evil.test", storetest.Manifest("google.com", "x"))
	const db = "ardprobe.db"
	storetest.WriteSites(t, db, results.Run{}, serving("a.test", "x"), serving("b.test", "x"), serving("c.test", "x"), evil)
	storetest.WriteSites(t, db, results.Run{}, serving("a.test", "x", "y"), storetest.Failing("b.test", evidence.Timeout), storetest.Plain("c.test"), evil)
	storetest.WriteSites(t, db, results.Run{Simulated: true}, serving("made-up.test", "x"))
	storetest.WriteSites(t, db, results.Run{}, storetest.Plain("a.test"), &storetest.Site{Observation: evidence.Observation{Domain: "b.test"}})
}

func TestExportCommand(t *testing.T) {
	storeOfFourRuns(t)
	takeSteps(t, []step{
		{"export", exitDone, []string{"Run 4 is partial: 1 of its 2", `{"domain":"a.test","status":"not_serving"`}},
		{"export --run 3", exitDone, []string{"Run 3 is simulated", `"simulated":true`}},
		{"export --run 2 --format csv --status unknown", exitDone, []string{"dns_sd_sha256\nb.test,,unknown,timeout,"}},
		{"export --run 2 --format entries", exitDone, []string{"Entries as of run 2: 4\n", "Left out as foreign_publisher: 1\n  \"urn:air:google.com"}},
		{"export --run 2 --format entries --unverified", exitDone, []string{`"refused":"foreign_publisher"`, "run 2: 5\n"}},
		{"export --run 2 --format entries --since 1", exitDone, []string{"1 added, 0 changed, 0 removed", `"run":2`}},
		{"export --run 2 --format catalogs --since 1 --out changed", exitDone, []string{"1 added or changed, 0 emptied"}},
		{"export --run 2 --format entries --out same --save-run ./same", exitBadInput, []string{"--save-run and --out must differ"}},
		{"export --run 2 --format catalogs --out all --left-out refused", exitDone, []string{"run 2: 4; catalogs: 3"}},
		{"validate all/b.test.json", exitDone, []string{"spec pass, tool pass"}},
		{"export --format entries", exitBadInput, []string{"run 4 is unfinished", "earlier run with --run"}},
		{"export --format bundle", exitBadInput, []string{"unfinished run cannot be bundled", "earlier run with --run"}},
		{"export --run 3 --format entries --since 2", exitBadInput, []string{"one is simulated"}},
		{"export --run 1 --format entries --since 2", exitBadInput, []string{"--since: name a run"}},
		{"export --format catalogs", exitBadInput, []string{"name a folder"}},
		{"export --format xml", exitBadInput, []string{"use jsonl, csv"}},
		{"export --status up", exitBadInput, []string{"use one of unknown, serving"}},
		{"export --since 1", exitBadInput, []string{"--since does not go with --format jsonl"}},
		{"export --out ./ardprobe.db", exitBadInput, []string{"would destroy"}},
		{"report --out ./ardprobe.db", exitBadInput, []string{"would destroy"}},
		{"export --db other.db --out ardprobe.db", exitBadInput, []string{"is a store"}},
		{"export --db other.db --format entries --left-out ardprobe.db", exitBadInput, []string{"is a store"}},
		{"list --out ardprobe.db", exitBadInput, []string{"is a store"}},
		{"list publishers:", exitDone, []string{"a.test\nb.test\nc.test\nevil.test\npublishers:"}},
		{"list publishers: --db other.db", exitBadInput, []string{"there is no store at other.db"}},
		{"list ardprobe.db --out ./ardprobe.db", exitBadInput, []string{"would destroy"}},
	})
	if refused, err := os.ReadFile("refused"); !strings.Contains(string(refused), `"reason":"foreign_publisher","domain":"evil.test"`) {
		t.Errorf("--left-out wrote %q: %v", refused, err)
	}
}

func TestPruneCommand(t *testing.T) {
	storeOfFourRuns(t)
	before := written(t, "export --run 2 --format entries")
	// A prune that was killed while it shrank the file leaves this.
	storetest.Check(t, os.WriteFile("ardprobe.db.part", []byte("half a copy"), 0o600))
	takeSteps(t, []step{
		{"prune", exitBadInput, []string{"or give --keep-days"}},
		{"prune 1 --keep-days 1", exitBadInput, []string{"not both"}},
		{"prune 1 5", exitBadInput, []string{"no run 5"}},
		{"prune --keep-days 1", exitDone, []string{"Nothing to delete.", "holds 4 runs"}},
		{"prune 1", exitDone, []string{"Deleted.", "holds 3 runs"}},
		{"prune 1", exitDone, []string{"Nothing to delete."}},
		{"export --run 2 --format entries --since 1", exitBadInput, []string{"import the whole export"}},
		{"prune --keep-days 0", exitDone, []string{"holds 1 run."}},
	})
	if after := written(t, "export --format entries"); string(after) != string(before) || !strings.Contains(string(after), `"reason":"http_404","looks":1}`) {
		t.Errorf("pruning changed the export from\n%s\nto\n%s", before, after)
	}
}

func TestDiffCommand(t *testing.T) {
	storeOfFourRuns(t)
	changes := []string{"Dropped: seen, and gone (1)\n  c.test:", "b.test: was serving 1 entry by ard_json; now not seen (timeout)", "added urn:air:a.test:server:y"}
	takeSteps(t, []step{
		{"diff 1 2", exitDone, changes},
		{"diff --run 2", exitDone, changes},
		{"report --run 1 --format json --out old.json", exitDone, []string{"<nil>"}},
		{"diff old.json 2", exitDone, changes},
		{"diff old.json 1", exitDone, []string{"No difference."}},
		{"diff 1 2 --json", exitDone, []string{`"dropped": 1`}},
		{"diff", exitDone, []string{"; run 2,", "run 4 is partial"}},
		{"diff --run 1", exitBadInput, []string{"no finished run to compare"}},
		{"diff 9 1", exitBadInput, []string{"holds no run 9"}},
		{"diff ardprobe.db 1", exitBadInput, []string{"is not a JSON report"}},
	})
}

func TestVerifyCommand(t *testing.T) {
	storeOfFourRuns(t)
	takeSteps(t, []step{
		{"export --run 2 --out run.zip", exitDone, []string{"Bundled run 2"}},
		{"verify run.zip", exitDone, []string{"Verified", "At least 2 of 4 sites", "does not prove"}},
		{"verify ardprobe.db", exitBadInput, []string{"this is no bundle"}},
	})
	file, err := os.ReadFile("run.zip")
	if err != nil {
		t.Fatal(err)
	}
	file[len(file)/2] ^= 1
	if err := os.WriteFile("run.zip", file, 0o600); err != nil {
		t.Fatal(err)
	}
	takeSteps(t, []step{{"verify run.zip --json", exitFindings, []string{`"verdict": "changed"`}}})
}
