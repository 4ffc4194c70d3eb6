package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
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
