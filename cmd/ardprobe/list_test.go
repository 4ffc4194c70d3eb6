package main

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/ardprobe/ardprobe/internal/simweb"
)

func runListCommand(t *testing.T, stdin string, args ...string) (stdout, stderr string, err error) {
	t.Helper()
	var out, messages strings.Builder
	root := newRoot()
	root.SetArgs(append([]string{"list"}, args...))
	root.SetIn(strings.NewReader(stdin))
	root.SetOut(&out)
	root.SetErr(&messages)
	err = root.ExecuteContext(t.Context())
	return out.String(), messages.String(), err
}

func TestListPrintsNamesAndSummaryApart(t *testing.T) {
	stdout, stderr, err := runListCommand(t, "old,new\nx.test,A.test\ny.test,b.test\n", "-", "--column", "new", "--top", "1", "--subdomains", "www,api")
	if err != nil || stdout != "a.test\nwww.a.test\napi.a.test\n" || !strings.Contains(stderr, "2 = 2 accepted + 0 duplicate + 0 skipped") {
		t.Errorf("stdout %q, stderr %q, error %v", stdout, stderr, err)
	}
}

func TestListDefaultsToTheBuiltInFifty(t *testing.T) {
	if stdout, _, err := runListCommand(t, ""); err != nil || strings.Count(stdout, "\n") != 50 {
		t.Errorf("stdout %q, error %v", stdout, err)
	}
}

func TestListOutSurvivesAFailure(t *testing.T) {
	out := filepath.Join(t.TempDir(), "out.txt")
	if _, _, err := runListCommand(t, "a.test", "-", "--out", out); err != nil {
		t.Fatal(err)
	}
	if _, _, err := runListCommand(t, "b.test", "-", out+".missing", "--out", out); exitStatus(err) != exitBadInput {
		t.Errorf("a missing list gave %v", err)
	}
	if got, err := os.ReadFile(out); string(got) != "a.test\n" {
		t.Errorf("the file holds %q, error %v", got, err)
	}
}

func TestListRefusesBadFlags(t *testing.T) {
	for args, want := range map[string]string{
		"--top 0": "--top must", "--sample -1": "--sample must", "--seed 1": "without --sample", "- -": "only once",
	} {
		_, _, err := runListCommand(t, "a.test", strings.Fields(args)...)
		if exitStatus(err) != exitBadInput || !strings.Contains(err.Error(), want) {
			t.Errorf("list %s: %v", args, err)
		}
	}
}

func TestAnInterruptedRunOfCertificateLogsKeepsItsList(t *testing.T) {
	first, interrupt := context.WithCancel(t.Context())
	var size atomic.Int32
	log := func(w http.ResponseWriter, r *http.Request) {
		if !strings.Contains(r.UserAgent(), "me@example.org") {
			t.Errorf("the log was sent the User-Agent %q", r.UserAgent())
		}
		if r.URL.Path == "/checkpoint" {
			fmt.Fprintf(w, "log.test\n%d\nAAAA\n", size.Add(1))
			return
		}
		for n := range size.Load() {
			fmt.Fprintf(w, `{"Timestamp":1,"DNS":["mcp-%d.test","www.other.test"]}`+"\n", n)
		}
	}
	site := func(w http.ResponseWriter, r *http.Request) {
		if first.Err() == nil {
			interrupt()
			<-r.Context().Done()
		}
		http.NotFound(w, r)
	}
	rest := " ct:https://log.test --contact me@example.org" + inSimulatedWeb(t,
		simweb.Case{Domain: "log.test", Site: simweb.Host{Handler: http.HandlerFunc(log)}},
		simweb.Case{Domain: "mcp-0.test", Site: simweb.Host{Handler: http.HandlerFunc(site)}})
	mustPrint(first, t, "", "run"+rest, exitUnfinished, "Run 1 is unfinished")
	mustPrint(t.Context(), t, "", "list"+rest, exitDone, "mcp-1.test\nmcp-0.test\n")
	mustPrint(t.Context(), t, "", "run"+rest, exitDone, "resuming run 1: 0 of 1 domains")
	if size.Load() != 2 {
		t.Errorf("two lists were read from %d checkpoints", size.Load())
	}
	mustPrint(t.Context(), t, "", "report", exitDone, "downloaded 2.0 kB")
}
