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
	})
}
