package main

import (
	"fmt"
	"os"
	"testing"

	"github.com/ardprobe/ardprobe/internal/simweb"
)

func TestReproduceCommand(t *testing.T) {
	if ranInOwnProcess(t) {
		return
	}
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
		"roots.pem":   string(web.RootPEM()),
		"ranked.csv":  "1,same.test\n2,gone.test\n1500,link.test\n1501,new.test\n",
		"totals.json": `{"totals":{"domains":900,"serving_any_path":9}}`,
		"totals.yaml": "description: Ours of May\nhost: listed\npaths: [ard_json]\npublished: [{domains: 200, serving: 3}]",
		"typo.yaml":   "path: [ard_json]",
		"other.txt":   "same.test\n",
		"demo.json":   `{"simulated":true,"totals":{"domains":1},"not_serving":["a.test"]}`,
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
			"Published: 4 of 6 serve", "Now:       3 of 6 serve", "only ard.json, so nothing found elsewhere is called new", "“only ard.json”: at least 2 hosts", "gone (1)\n  gone.test:",
			"Entries changed (1)\n  grew.test: had 2, now 3", "may not serve (1)\n  wall.test:", "now not seen (http_403)",
			"By all routes: 4 of 6 serve", "not in the count above (1)\n  link.test: serving 1 entry by link",
		}},
		{reproduce + "then.json --json", exitDone, []string{`"first_seen": 1`}},
		{reproduce + "then.json --as apis.io", exitDone, []string{"newly serving (1)\n  new.test:"}},
		{reproduce + "then.json --as ietf-client", exitBadInput, []string{"no other paths"}},
		{"report --format json --out ours.json", exitDone, []string{"<nil>"}},
		{reproduce + "ours.json --json", exitDone, []string{`"compared_as": "full"`, `"cautions": []`, `"changes": []`}},
		{reproduce + "ours.json other.txt", exitBadInput, []string{"these 1 domains differ"}},
		{reproduce + "then.json --top 1", exitBadInput, []string{"on all of its domains"}},
		{reproduce + "agent-web-census", exitBadInput, []string{"give a LIST"}},
		{reproduce + "agent-web-census ranked.csv --sample-per-band 2", exitDone, []string{
			"An estimated 3 of 4 sites", "Ranks 1 to 1,000: 12 of 1,000 (1.2%)", "1 of 2", "Assumed:", "our list has no such domain",
		}},
		{"report --format json", exitDone, []string{`"frame_estimate": {`, `"sample_per_band": 2`}},
		{"export --out sample.zip", exitDone, []string{"Bundled"}},
		{"verify sample.zip", exitDone, []string{"Verified"}},
		{"report --as totals.yaml", exitDone, []string{"Counted as “Ours of May”: at least 1 host;", "Whole list: 3 of 200 (1.5%)"}},
		{"report --as typo.yaml", exitBadInput, []string{"field path is unknown"}},
		{"report --as nobody", exitBadInput, []string{"the built-in rules are any_200"}},
		{reproduce + "totals.json ranked.csv", exitDone, []string{"states no method, so this is our own count: at least 3 hosts", "9 of 900"}},
		{reproduce + "totals.yaml ranked.csv --json", exitDone, []string{`"beside": [`}},
		{"list ranked.csv --ranks --top 2", exitDone, []string{"rank,domain\n1,same.test\n2,gone.test\n"}},
		{"list other.txt --sample-per-band 2", exitBadInput, []string{"has no ranks"}},
		{reproduce + "demo.json", exitBadInput, []string{"counts a simulated web"}},
	})
}
