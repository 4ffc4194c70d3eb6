package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ardprobe/ardprobe/internal/simweb"
	"github.com/ardprobe/ardprobe/internal/simweb/simtest"
)

func TestCheckCommand(t *testing.T) {
	if ranInOwnProcess(t) {
		return
	}
	const manifest = `{"specVersion":"1.0","entries":[{"identifier":"urn:air:{d}:x","displayName":"X","type":"application/json","data":{},"representativeQueries":["a","b"]}]}`
	web := simtest.StartTest(t, simweb.Options{Cases: []simweb.Case{
		{Domain: "good.test", Site: simweb.Host{HTTP: map[string]*simweb.Reply{"/.well-known/ard.json": {Body: manifest, Headers: map[string]string{"Access-Control-Allow-Origin": "*"}}}}},
		{Domain: "closed.test", Site: simweb.Host{HTTP: map[string]*simweb.Reply{
			"/ard.json": {Body: manifest}, "/denied.json": {Status: http.StatusForbidden},
		}}},
		{Domain: "mixed.test", Site: simweb.Host{HTTP: map[string]*simweb.Reply{"/.well-known/ard.json": {Body: manifest[:60]}, "/": {Status: http.StatusForbidden}}}},
		{Domain: "none.test"},
	}})
	roots := filepath.Join(t.TempDir(), "roots.pem")
	if err := os.WriteFile(roots, web.RootPEM(), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("SSL_CERT_FILE", roots)
	local := httptest.NewServer(http.NotFoundHandler())
	defer local.Close()
	stopped := httptest.NewServer(http.NotFoundHandler())
	stopped.Close()
	simulated := fmt.Sprintf(" --allow-net %s --proxy %s", simweb.Network, web.ProxyURL())

	for _, c := range []struct {
		args, want string
		status     int
	}{
		{"https://GOOD.test/page" + simulated, "good.test is serving 1 entry: no errors or warnings.", exitDone},
		{"good.test --json" + simulated, `{"domain":"good.test","status":"serving","entries":1,`, exitDone},
		{"good.test --strict" + simulated, "no errors or warnings", exitDone},
		{"closed.test/ard.json" + simulated, "0 errors, 1 warning", exitDone},
		{"closed.test/ard.json --strict" + simulated, "--strict allows none", exitFindings},
		{"closed.test/denied.json --json" + simulated, `"url":"https://closed.test/denied.json","status":"unknown"`, exitUnseen},
		{"mixed.test" + simulated, "not-seen", exitFindings},
		{local.URL + "/ard.json --proxy " + stopped.URL, local.URL + "/ard.json -> 404", exitFindings},
		{"public/ard.json", "ardprobe validate", exitBadInput},
		{"none.test" + simulated, "no-manifest", exitFindings},
		{"none.test" + simulated + " --proxy " + stopped.URL, "--proxy", exitUnfinished},
		{"--registry https://good.test --proxy " + web.ProxyURL(), "add --allow-net", exitBadInput},
		{"--registry " + strings.Replace(local.URL, "127.0.0.1", "localhost", 1), "/search -> 404", exitFindings},
		{"--registry " + local.URL + "/search", local.URL + "/search -> 404", exitFindings},
		{"--registry registry.test", "--registry: not a URL", exitBadInput},
		{"a.test b.test", "name one domain", exitBadInput},
	} {
		var out strings.Builder
		root := newRoot()
		root.SetArgs(strings.Fields(fmt.Sprintf("check --resolver %s %s", web.Resolver(), c.args)))
		root.SetOut(&out)
		root.SetErr(&out)
		err := root.ExecuteContext(t.Context())
		if got := fmt.Sprint(&out, err); exitStatus(err) != c.status || !strings.Contains(got, c.want) {
			t.Errorf("%s: status %d, want %d and %q in\n%s", c.args, exitStatus(err), c.status, c.want, got)
		}
	}
}
