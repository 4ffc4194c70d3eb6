package main

import (
	"encoding/json"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/ardprobe/ardprobe/ard"
)

const entryToValidate = `{"identifier":"urn:air:a.test:x","displayName":"X","type":"application/json","url":"https://a.test","representativeQueries":["a","b"]}`

func runValidateCommand(t *testing.T, stdin, args string) (string, error) {
	t.Helper()
	t.Chdir(t.TempDir())
	for name, body := range map[string]string{
		"good.json": `{"specVersion":"0.9","entries":[` + entryToValidate + `]}`,
		"bad.json":  "{\"specVersion\":\"0.9\",\n \"entries\": [7]}",
		"x402.json": `{"version":1,"resources":["https://a.test/a"]}`,
	} {
		if err := os.WriteFile(name, []byte(body), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	var out strings.Builder
	root := newRoot()
	root.SetArgs(strings.Fields("validate " + args))
	root.SetIn(strings.NewReader(stdin))
	root.SetOut(&out)
	root.SetErr(io.Discard)
	err := root.ExecuteContext(t.Context())
	return out.String(), err
}

func TestValidate(t *testing.T) {
	for _, c := range []struct {
		args, stdin, stdout, message string
		status                       int
	}{
		{"good.json", "", "good.json: manifest: spec pass, tool pass, ai_catalog pass; errors 0, warnings 0\n", "", exitDone},
		{"bad.json good.json", "", "bad.json:2:14: error entry-object: this element is a number; make it an object (at /entries/0)\n", "", exitFindings},
		{"x402.json", "", "x402.json: x402: spec pass; errors 0", "", exitDone},
		{"-", `{"a":1}`, "-: unknown: spec fail, tool fail", "", exitFindings},
		{"-", `{"entries":[` + strings.Repeat("0,", 102) + `0]}`, "leaves out 3\n", "", exitFindings},
		{"-", `{"entries":[{"metadata":{"\u001b[2J\n":[]}}]}`, `/metadata/\x1b[2J\n)`, "", exitFindings},
		{"--domain B.test --legacy-path good.json", "", "errors 0, warnings 2", "", exitDone},
		{"--strict --legacy-path good.json", "", "spec pass", "", exitFindings},
		{"--strict -", `{"entries":[]}`, "note catalog-version", "", exitDone},
		{"--strict --legacy-path good.json missing.json", "", "warnings 1", "missing.json", exitBadInput},
		{"--domain https://A.test/ good.json", "", "errors 0, warnings 0", "", exitDone},
		{"--kind json-ld -", `{"@graph":[` + entryToValidate + `]}`, "json-ld: spec pass", "", exitDone},
		{"--kind a2a -", `{}`, "error member-missing", "", exitFindings},
		{"--kind manifest x402.json", "", "error entries", "", exitFindings},
		{"missing.json bad.json", "", "bad.json: manifest: spec fail", "missing.json", exitBadInput},
		{"https://a.test/ard.json", "", "", "ardprobe check", exitBadInput},
		{"- good.json", strings.Repeat(" ", ard.MaxBytes-len("{}")) + "{}", "good.json: manifest: spec pass", "", exitFindings},
		{"-", strings.Repeat("[", ard.MaxDepth) + strings.Repeat("]", ard.MaxDepth), "error entries", "", exitFindings},
		{"-", strings.Repeat(" ", ard.MaxBytes+1), "", "16 MiB", exitBadInput},
		{"-", strings.Repeat("[", ard.MaxDepth+1), "", "limit of 200", exitBadInput},
		{"", "", "", "name a file", exitBadInput},
		{"- -", "", "", "only once", exitBadInput},
		{"--kind card good.json", "", "", "unknown --kind", exitBadInput},
		{"--domain a..b good.json", "", "", "--domain", exitBadInput},
		{"--out ./good.json good.json", "", "", "would destroy", exitBadInput},
	} {
		t.Run(c.args, func(t *testing.T) {
			stdout, err := runValidateCommand(t, c.stdin, c.args)
			if exitStatus(err) != c.status || !strings.Contains(stdout, c.stdout) || c.message != "" && !strings.Contains(err.Error(), c.message) {
				t.Errorf("stdout %.600q, error %v", stdout, err)
			}
		})
	}
}

func TestValidateJSON(t *testing.T) {
	stdout, _ := runValidateCommand(t, "", "--json x402.json bad.json")
	want := `{"file":"x402.json","kind":"x402","verdicts":{"spec":"pass"},"errors":0,"warnings":0,"counts":{},"findings":[],"omitted":0}`
	first, second, _ := strings.Cut(stdout, "\n")
	var bad fileResult
	if err := json.Unmarshal([]byte(second), &bad); err != nil || first != want || bad.Verdicts.Tool != "fail" || bad.Findings[0].Line != 2 {
		t.Errorf("stdout %s, error %v", stdout, err)
	}
}
