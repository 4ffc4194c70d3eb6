package main

import (
	"fmt"
	"os"
	"testing"

	"github.com/ardprobe/ardprobe/internal/simweb"
)

func TestReproduceCommand(t *testing.T) {
	cases, err := simweb.ParseCases(`
- {domain: same.test, http: {/.well-known/ard.json: {body: "{manifest 2}"}}}
- {domain: grew.test, http: {/.well-known/ard.json: {body: "{manifest 3}"}}}
- {domain: gone.test}
- {domain: wall.test, http: {"*": {status: 403}}}
- {domain: new.test, http: {/.well-known/ai-catalog.json: {body: "{manifest 1}"}}}
- {domain: link.test, http: {/: {body: '<html><link rel="ard" href="/m.json">'}, /m.json: {body: "{manifest 1}"}}}
`)
	if err != nil {
		t.Fatal(err)
	}
	web, err := simweb.Start(simweb.Options{Cases: cases})
	if err != nil {
		t.Fatal(err)
	}
	defer web.Close()
	t.Chdir(t.TempDir())
	for name, content := range map[string]string{
		"roots.pem": string(web.RootPEM()),
		"other.txt": "same.test\n",
		"demo.json": `{"simulated":true,"totals":{"domains":1},"not_serving":["a.test"]}`,
		"then.json": `{"date":"2026-09-04","totals":{"domains":6,"serving_any_path":4},"not_serving":["new.test","link.test"],"serving":[
			{"domain":"same.test","entries":2,"ard_json":true},{"domain":"grew.test","entries":2,"ard_json":true},
			{"domain":"gone.test","entries":2,"ard_json":true},{"domain":"wall.test","entries":2,"ard_json":true}]}`,
	} {
		if err := os.WriteFile(name, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("SSL_CERT_FILE", "roots.pem")
	reproduce := fmt.Sprintf("reproduce --resolver %s --proxy %s --allow-net %s ", web.Resolver(), web.ProxyURL(), simweb.Network)
	takeSteps(t, []step{
		{reproduce + "then.json --metrics 127.0.0.1:0", exitDone, []string{
			"Published: 4 of 6 serve", "Now:       3 of 6 serve", "newly serving (1)\n  new.test:", "gone (1)\n  gone.test:",
			"Entries changed (1)\n  grew.test: had 2, now 3", "may not serve (1)\n  wall.test:", "now not seen (http_403)",
			"By all routes: 4 of 6 serve", "not in the count above (1)\n  link.test: serving 1 entry by link",
		}},
		{"report --format json --out ours.json", exitDone, []string{"<nil>"}},
		{reproduce + "ours.json --json", exitDone, []string{`"compared_as": "full"`, `"cautions": []`, `"changes": []`}},
		{reproduce + "ours.json other.txt", exitBadInput, []string{"these 1 domains differ"}},
		{reproduce + "then.json --top 1", exitBadInput, []string{"on all of its domains"}},
		{reproduce + "demo.json", exitBadInput, []string{"counts a simulated web"}},
	})
}
