package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/ardprobe/ardprobe/internal/simweb"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/report"
	"github.com/ardprobe/ardprobe/results/store/storetest"
)

func writeFixture(t *testing.T, name, path string) {
	storetest.Check(t, os.WriteFile(path, storetest.Fixture(t, name), 0o600))
}

// written runs a command, and returns what it wrote to --out.
func written(t *testing.T, args string) []byte {
	t.Helper()
	mustPrint(t.Context(), t, "", args+" --out out", exitDone, "")
	content, err := os.ReadFile("out")
	storetest.Check(t, err)
	return content
}

func reportOf(t *testing.T, text []byte) (r report.Report) {
	storetest.Check(t, json.Unmarshal(text, &r))
	return r
}

// checkGivesWhatItGave holds exports, by their fixtures' names and their arguments, and the report of run 2 to a release's own.
func checkGivesWhatItGave(t *testing.T, release string, exports map[string]string) {
	t.Helper()
	for name, args := range exports {
		// Each line is as it was, perhaps with further columns or members at its end.
		extends := func(now, then string) bool {
			return now == then || strings.HasPrefix(now, strings.TrimSuffix(strings.TrimSuffix(then, "\n"), "}")+",")
		}
		now, then := string(written(t, "export --run "+args)), string(storetest.Fixture(t, release+"-"+name))
		if !slices.EqualFunc(slices.Collect(strings.Lines(now)), slices.Collect(strings.Lines(then)), extends) {
			t.Errorf("export --run %s differs from %s-%s", args, release, name)
		}
	}
	figures := func(text []byte) []any {
		r := reportOf(t, text)
		return []any{r.Totals, r.WellKnown, r.AllRoutes, r.Routes, r.Overlap, r.Ranks, r.Quality, r.Siblings, r.Finds}
	}
	if got, want := figures(written(t, "report --run 2 --format json")), figures(storetest.Fixture(t, release+"-run2.json")); !reflect.DeepEqual(got, want) {
		t.Errorf("the report's figures are\n%+v, and were\n%+v", got, want)
	}
}

func TestWhatRelease020StoredOpensWhole(t *testing.T) {
	if ranInOwnProcess(t) {
		return
	}
	t.Chdir(t.TempDir())
	writeFixture(t, "0.2.0.db", "ardprobe.db")
	writeFixture(t, "0.2.0-run1.zip", "run1.zip")
	writeFixture(t, "0.2.0-run2.json", "run2.json")
	checkGivesWhatItGave(t, "0.2.0", map[string]string{
		"run1.jsonl": "1", "run2.jsonl": "2", "run4.jsonl": "4", "run1.csv": "1 --format csv",
		"finds1.jsonl": "1 --table finds", "entries3.jsonl": "3 --format entries",
	})
	takeSteps(t, []step{
		{"verify run1.zip", exitDone, []string{"Verified"}},
		{"status", exitDone, []string{"stopped"}},
		{"report --run 1 --by sector", exitDone, []string{"shops", "Exploring found 8 more hosts"}},
		{"diff run2.json 2", exitDone, []string{"No difference on the list.", "0 differences"}},
		{"prune 1 2 4", exitDone, []string{""}},
		{"export --format entries --out out", exitDone, []string{"Entries as of run 3: 107"}},
	})
}

func TestAReleasedStoreGivesWhatItGaveThen(t *testing.T) {
	if ranInOwnProcess(t) {
		return
	}
	t.Chdir(t.TempDir())
	writeFixture(t, "released.db", "ardprobe.db")
	checkGivesWhatItGave(t, "released", map[string]string{"run1.jsonl": "1", "run2.jsonl": "2", "run3.jsonl": "3", "run1.csv": "1 --format csv"})
	if parquet := written(t, "export --run 2 --format parquet"); !bytes.Contains(parquet, []byte("dns_outcome")) || bytes.Contains(parquet, []byte("dns_sd")) {
		t.Error("Parquet lacks the run's routes, or has a later one")
	}
	writeFixture(t, "released-run2.json", "run2.json")
	takeSteps(t, []step{
		{"status", exitDone, []string{"211/219"}},
		{"report --run 3 --format html", exitDone, []string{"211"}},
		{"export --run 2 --format entries --since 1 --out out", exitDone, []string{"Entries from run 1 to run 2"}},
		{"export --run 2 --format catalogs --out catalogs", exitDone, []string{"Entries as of run 2"}},
		{"export --run 2 --format bundle --out out", exitDone, []string{"Bundled run 2"}},
		{"diff run2.json 2", exitDone, []string{"No difference."}},
	})
	response, err := http.Get(startServe(t) + "/domains/sound.test")
	storetest.Check(t, err)
	defer response.Body.Close()
	if page, _ := io.ReadAll(response.Body); !bytes.Contains(page, []byte("https://sound.test/.well-known/ard.json")) {
		t.Errorf("serve answers %s: %.500s", response.Status, page)
	}
	if now, _ := os.ReadFile("ardprobe.db"); !bytes.Equal(now, storetest.Fixture(t, "released.db")) {
		t.Error("reading changed the store")
	}
}

func TestTheNightlyRefreshSurvivesAnUpgrade(t *testing.T) {
	if ranInOwnProcess(t) {
		return
	}
	web := inSimulatedWeb(t, simweb.Routes()...)
	writeFixture(t, "released.db", "ardprobe.db")
	takeSteps(t, []step{
		{"run --from latest --status serving" + web, exitDone, []string{"refresh of run 2"}},
		{"export --format entries --since 2 --out changes.jsonl", exitDone, []string{"Entries from run 2 to run 4"}},
		{"export --out bundle.zip", exitDone, []string{"Bundled run 4"}},
		{"verify bundle.zip", exitDone, []string{"Verified"}},
		{"diff", exitDone, []string{"Only one side knew every route"}},
	})
	r := reportOf(t, written(t, "report --format json"))
	kept := r.Totals.Domains - r.Run.Refresh.Domains
	rows := string(written(t, "export"))
	if n := strings.Count(rows, `"dns_sd":{"outcome":"skipped","reason":"not_tried"}`); n != kept || kept == 0 || r.AllRoutes.Statuses.Serving == 0 {
		t.Errorf("%d of %d kept rows have not tried dns_sd; statuses: %+v", n, kept, r.AllRoutes.Statuses)
	}
	if r.AllRoutes.Adoption.Of < r.AllRoutes.Statuses.NotServing || r.Run.Rules != results.Rules {
		t.Errorf("kept rows have left the denominator %d, or the rules are %d", r.AllRoutes.Adoption.Of, r.Run.Rules)
	}
	header := func(csv []byte) string { return fmt.Sprintf("%s,", bytes.SplitN(csv, []byte("\n"), 2)[0]) }
	if now := header(written(t, "export --format csv")); !strings.HasPrefix(now, header(storetest.Fixture(t, "released-run1.csv"))+"answering_host,seen_in_full,") {
		t.Errorf("a column has moved: %s", now)
	}
}

func TestResultsOfOtherRules(t *testing.T) {
	web := inSimulatedWeb(t, publishing("kept.test", "x"))
	serving := func(domain string) *storetest.Site {
		return storetest.Publisher(domain, storetest.Manifest(domain, "x"))
	}
	missed := serving("missed.test")
	missed.JudgedAs = storetest.Plain("missed.test")
	storetest.WriteSites(t, "ardprobe.db", results.Run{Rules: results.Rules - 1}, serving("kept.test"), missed)
	takeSteps(t, []step{
		{"export --out old.zip", exitDone, []string{"Bundled run 1"}},
		{"verify old.zip", exitUnfinished, []string{"Judged differently", "missed.test was not_serving (entries 0), and is now serving (entries 1, ard_json found 1)"}},
		{"run --from latest --status unknown" + web, exitDone, []string{"At least 2 of 2"}},
		{"export --format entries --since 1", exitDone, []string{`{"change":"added","identifier":"urn:air:missed.test`, "1 added, 0 changed, 0 removed"}},
		{"export --out new.zip", exitDone, []string{"Bundled run 2"}},
		{"verify new.zip", exitDone, []string{"Verified"}},
		{"diff", exitDone, []string{"Both runs are compared as version", "No difference."}},
		{"report --run 1", exitDone, []string{"At least 1 of 2"}},
	})
	storetest.WriteSites(t, "ardprobe.db", results.Run{}, serving("kept.test"), serving("missed.test"))
	if trend := reportOf(t, written(t, "report --format json")).Trend; len(trend) != 1 || trend[0].Adopted != 0 || trend[0].Before.Count != 2 {
		t.Errorf("a change of the rules shows in the trend: %+v", trend)
	}
}

func TestANewRouteIsNoAdoption(t *testing.T) {
	web := inSimulatedWeb(t, simweb.Case{
		Domain: "a.test", Site: simweb.Host{HTTP: map[string]*simweb.Reply{"/m.json": {Body: "{manifest 1}"}}},
		DNS: []string{"_ard._tcp.{d}. PTR i._ard._tcp.{d}.", "i._ard._tcp.{d}. SRV 0 0 443 {d}.", `i._ard._tcp.{d}. TXT "path=/m.json"`},
	})
	before := storetest.Plain("a.test")
	before.KnownRoutes = 6
	storetest.WriteSites(t, "ardprobe.db", results.Run{KnownRoutes: 6}, before)
	mustPrint(t.Context(), t, "a.test\n", "run -"+web, exitDone, "At least 1 of 1")
	written(t, "report --run 1 --format json")
	takeSteps(t, []step{
		{"diff --json", exitDone, []string{`"kind": "first_seen"`}},
		{"diff out 2 --json", exitDone, []string{`"kind": "first_seen"`}},
		{"diff 2 1 --json", exitDone, []string{`"kind": "unseen"`}},
	})
	if trend := reportOf(t, written(t, "report --format json")).Trend; len(trend) != 1 || trend[0].Adopted != 0 || trend[0].NotCompared != 1 {
		t.Errorf("got %+v", trend)
	}
}
