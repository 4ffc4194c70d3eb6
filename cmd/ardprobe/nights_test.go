package main

import (
	"bytes"
	"crypto/ed25519"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/ardprobe/ardprobe/internal/simweb"
	"github.com/ardprobe/ardprobe/results/evidence"
	"github.com/ardprobe/ardprobe/results/store/storetest"
)

type replies = map[string]*simweb.Reply

// exportedLine is what an importer reads of a line of entries.
type exportedLine struct {
	Change, Identifier, Reason string
	Entry                      json.RawMessage
	Missing                    *struct{ Since, Reason string }
	Artifact                   struct{ Outcome string }
	Trust                      struct{ Reached string }
}

func (l *exportedLine) name() string {
	return strings.NewReplacer("urn:air:", "", ".test:server", "").Replace(l.Identifier)
}

func exportedLines(t *testing.T, flags string) (lines []exportedLine) {
	for text := range bytes.Lines(written(t, "export --format entries "+flags)) {
		var line exportedLine
		storetest.Check(t, json.Unmarshal(text, &line))
		lines = append(lines, line)
	}
	return lines
}

func entryOf(name, members string) string {
	return `{"identifier":"urn:air:{d}:server:` + name + `","type":"application/json","url":"https://{d}/x"` + members + "}"
}

func manifestOf(entries ...string) *simweb.Reply {
	return &simweb.Reply{Body: `{"entries":[` + strings.Join(entries, ",") + "]}"}
}

// webOnNight returns the web of one night of the fortnight. Each site is named after what happens to it.
func webOnNight(night int) (cases []simweb.Case) {
	x := entryOf("x", "")
	serving := func(entries ...string) simweb.Host {
		return simweb.Host{HTTP: replies{evidence.ARDPath: manifestOf(entries...)}}
	}
	// add gives a site that serves x, and is otherwise from one night to another.
	add := func(name string, from, to int, otherwise simweb.Host) *simweb.Case {
		if night < from || night > to {
			otherwise = serving(x)
		}
		cases = append(cases, simweb.Case{Domain: name + ".test", Site: otherwise})
		return &cases[len(cases)-1]
	}
	add("alone", 0, 0, simweb.Host{})
	add("notfound", 2, 2, simweb.Host{})
	add("maintenance", 3, 3, simweb.Host{HTTP: replies{"*": {Body: "<html>Back soon"}}})
	add("comma", 3, 4, serving(x, ""))
	add("nxdomain", 5, 5, simweb.Host{Addr: simweb.AddrNXDomain})
	add("lapsed", 2, 8, simweb.Host{})
	add("blocked", 2, 7, simweb.Host{HTTP: replies{"/robots.txt": {Body: "User-agent: *\nDisallow: /\n"}}})
	add("optout", 10, 12, simweb.Host{HTTP: replies{"/robots.txt": {Body: "User-agent: ardprobe\nDisallow: /\n"}, evidence.ARDPath: manifestOf(x)}})
	add("drops", 1, 5, serving(x, entryOf("y", "")))
	add("version", 7, 14, serving(entryOf("x", `,"version":"2"`), entryOf("x", `,"version":"1"`)))
	stub := `{"identifier":"urn:air:{d}:server:box","type":"application/ai-catalog+json","data":{"entries":[{"identifier":"urn:air:{d}:server:x","version":"0"}]}}`
	add("stub", 1, 7, serving(stub, x))
	if moves := add("moves", 11, 13, simweb.Host{Addr: simweb.AddrNone}); moves.Site.Addr != "" {
		moves.Hosts = map[string]*simweb.Host{"www.{d}": new(serving(x))}
	}
	return cases
}

func TestAFortnightOfNights(t *testing.T) {
	if ranInOwnProcess(t) {
		return
	}
	t.Chdir(t.TempDir())
	web, seed := useSimulatedWeb(t, webOnNight(1)...), ""
	for _, c := range webOnNight(1)[1:] {
		seed += c.Domain + "\n"
	}
	mustPrint(t.Context(), t, seed, "run -"+web, exitDone, "")
	index := map[string]string{}
	for _, line := range exportedLines(t, "--save-run imported") {
		index[line.Identifier] = string(line.Entry)
	}
	mustPrint(t.Context(), t, "alone.test", "run -"+web, exitDone, "")
	mustPrint(t.Context(), t, "", "run --from latest --status serving"+web, exitDone, "lacks 11 of the store's 12 publishers")

	want := map[int]string{
		2:  "added alone:x, missing lapsed:x http_404, missing notfound:x http_404",
		3:  "missing comma:x malformed, missing lapsed:x http_404, missing maintenance:x html_page",
		4:  "missing comma:x malformed, removed lapsed:x http_404",
		5:  "missing nxdomain:x nxdomain",
		6:  "removed drops:y dropped",
		7:  "changed version:x",
		8:  "removed stub:box dropped",
		9:  "added lapsed:x",
		10: "removed optout:x robots_opt_out",
		13: "added optout:x",
	}
	for night := 2; night <= 14; night++ {
		// Most nights are as the guide has them, and one goes by the older command.
		list := "publishers:"
		if night == 9 {
			list = "--from latest --status serving"
		}
		mustPrint(t.Context(), t, "", "run "+list+useSimulatedWeb(t, webOnNight(night)...), exitDone, "12 domains")
		imported, err := os.ReadFile("imported")
		storetest.Check(t, err)
		var events []string
		for _, line := range exportedLines(t, "--save-run imported --since "+string(imported)) {
			if index[line.Identifier] = string(line.Entry); line.Change == "removed" {
				delete(index, line.Identifier)
			}
			events = append(events, strings.TrimSpace(line.Change+" "+line.name()+" "+line.Reason))
		}
		mustPrint(t.Context(), t, "", "prune --keep-days 0", exitDone, "")
		exported := map[string]string{}
		for _, line := range exportedLines(t, "") {
			if exported[line.Identifier] = string(line.Entry); line.Missing != nil {
				events = append(events, "missing "+line.name()+" "+line.Missing.Reason)
			}
		}
		slices.Sort(events)
		if got := strings.Join(events, ", "); got != want[night] || !maps.Equal(index, exported) {
			t.Fatalf("night %d: got %q, want %q. The index holds\n%v, and the export\n%v", night, got, want[night], index, exported)
		}
	}
}

func TestDeepChecksReachTheExport(t *testing.T) {
	key, encode := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)), base64.RawURLEncoding.EncodeToString
	header := encode([]byte(`{"alg":"EdDSA","kid":"#k"}`))
	signature := header + ".." + encode(ed25519.Sign(key, []byte(header+"."+encode([]byte(`{"identity":"did:web:a.test"}`)))))
	web := inSimulatedWeb(t, simweb.Case{Domain: "a.test", Site: simweb.Host{HTTP: replies{
		evidence.ARDPath: manifestOf(
			entryOf("signed", `,"trustManifest":{"identity":"did:web:{d}","signature":"`+signature+`"}`),
			entryOf("unsigned", `,"trustManifest":{"identity":"did:web:{d}"}`),
			entryOf("foreign", `,"trustManifest":{"identity":"did:web:b.test"}`),
			strings.Replace(entryOf("dead", ""), "/x", "/gone", 1),
		),
		"/x": {Body: `{"a":1}`},
		"/.well-known/did.json": {Body: `{"id":"did:web:{d}","verificationMethod":[{"id":"#k","publicKeyJwk":{"kty":"OKP","crv":"Ed25519","x":"` +
			encode(key.Public().(ed25519.PublicKey)) + `"}}]}`},
	}}})
	for _, flags := range []string{"- --deep", "publishers:"} {
		mustPrint(t.Context(), t, "a.test", "run "+flags+web, exitDone, "")
		var got string
		for _, line := range exportedLines(t, "") {
			got += fmt.Sprintf("%s %s %s; ", line.name(), line.Artifact.Outcome, line.Trust.Reached)
		}
		if got != "a:signed found signature_verifies; a:unsigned found has_key; a:foreign found declared; a:dead broken none; " {
			t.Errorf("after run %s: %s", flags, got)
		}
	}
	mustPrint(t.Context(), t, "", "export --format catalogs --out catalogs", exitDone, "would reject them: 1\n")
}

func TestOurOwnRegistryIsConfirmed(t *testing.T) {
	manifest := &simweb.Reply{Body: `{"entries":[{"identifier":"urn:air:A.test:x","type":"a/b","url":"https://cdn.test/x"}]}`}
	web := inSimulatedWeb(t, simweb.Case{Domain: "a.test", Hosts: map[string]*simweb.Host{"api.a.test": {HTTP: replies{evidence.ARDPath: manifest}}}})
	mustPrint(t.Context(), t, "api.a.test", "run -"+web, exitDone, "")
	// The registry is on this machine, and the proxy reaches only the simulated web.
	served, err := url.Parse(startServe(t))
	storetest.Check(t, err)
	relay := &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(served) }}
	web = useSimulatedWeb(t, simweb.Case{Domain: "registry.test", Site: simweb.Host{Handler: relay}},
		simweb.Case{Domain: "a.test", Hosts: map[string]*simweb.Host{"api.a.test": {HTTP: replies{evidence.ARDPath: manifest}}}})
	mustPrint(t.Context(), t, "", "run registry:https://registry.test --db other.db"+web, exitDone, "Confirmed at the source: 1 of the 1 entry")
}

func TestAFailedPageLosesNeitherTheEarlierOnesNorAFile(t *testing.T) {
	web := inSimulatedWeb(t, publishing("a.test", "x"), simweb.Case{Domain: "registry.test", Site: simweb.Host{HTTP: replies{
		"/agents?pageSize=100": {Body: `{"items":[{"identifier":"urn:air:a.test:server:x"}],"totalSize":2,"nextPageToken":"2"}`},
		"*":                    {Status: http.StatusForbidden},
	}}})
	storetest.Check(t, os.WriteFile("whole", []byte("b.test\n"), 0o600))
	takeSteps(t, []step{
		{"list registry:https://registry.test --out whole" + web, exitUnfinished, []string{"page 2 failed", "written to whole.partial"}},
		{"list whole whole.partial", exitDone, []string{"b.test\na.test\n"}},
		{"run registry:https://registry.test" + web, exitUnfinished, []string{"At least 1 of 1", "cover the earlier pages"}},
		{"report", exitDone, []string{"not all of its entries"}},
	})
}
