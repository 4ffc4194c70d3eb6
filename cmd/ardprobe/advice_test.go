package main

import (
	"os"
	"testing"
)

func TestALibrarysErrorGetsItsFlag(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, list := range map[string]string{"two.csv": "a.test,b.test\n", "hosts.jsonl": `{"host":"a.test"}`} {
		if err := os.WriteFile(name, []byte(list), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	takeSteps(t, []step{
		{"list two.csv", exitBadInput, []string{`column 2 has "b.test"`, "--column chooses"}},
		{"list hosts.jsonl", exitBadInput, []string{"--column names another member"}},
		{"status", exitBadInput, []string{"there is no store at ardprobe.db", "Name one with --db"}},
		{"verify two.csv", exitBadInput, []string{"this is no bundle", "export --format bundle"}},
		{"diff two.csv two.csv", exitBadInput, []string{"two.csv is not a JSON report", "report --format json"}},
	})
}
