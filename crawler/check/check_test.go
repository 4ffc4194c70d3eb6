package check_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/netip"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/ardprobe/ardprobe/crawler"
	"github.com/ardprobe/ardprobe/crawler/check"
	"github.com/ardprobe/ardprobe/crawler/fetch"
	"github.com/ardprobe/ardprobe/crawler/health"
	"github.com/ardprobe/ardprobe/internal/fleettest"
	"github.com/ardprobe/ardprobe/internal/simweb"
	"github.com/ardprobe/ardprobe/internal/simweb/simtest"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
)

type replies = map[string]*simweb.Reply

func start(t *testing.T, cases ...simweb.Case) (*simweb.Web, crawler.Config) {
	t.Helper()
	web := simtest.StartTest(t, simweb.Options{Cases: cases})
	return web, crawler.Config{Settings: results.Settings{Timeout: time.Minute}, Politeness: fetch.Politeness{PerAddress: 1e6}, Network: fleettest.Network(t, web)}
}

func codes(p check.Problems) string {
	var all []string
	for _, problem := range p.List {
		all = append(all, fmt.Sprint(problem.Severity, ":", problem.Code))
	}
	return strings.Join(all, " ")
}

func text(t *testing.T, report interface{ WriteText(io.Writer) error }) string {
	t.Helper()
	var out strings.Builder
	if err := report.WriteText(&out); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

const (
	cardPath   = "/cards/e0.json"
	agentPath  = "/.well-known/agent-card.json"
	serverCard = `{"$schema":"https://static.modelcontextprotocol.io/schemas/v1/server-card.schema.json","name":"a/b","version":"1.0.0","description":"d",` +
		`"remotes":[{"type":"sse","url":"https://{d}/mcp"}]}`
	agentCard = `{"name":"a","description":"d","version":"1","capabilities":{},"defaultInputModes":["text/plain"],"defaultOutputModes":["text/plain"],` +
		`"skills":[{"id":"a","name":"a","description":"d","tags":["a"]}],"supportedInterfaces":[{"url":"https://{d}/a2a","protocolBinding":"JSONRPC","protocolVersion":"1.0"}]}`
	openAPI = `{"openapi":"3.1.0","info":{"title":"t","version":"1","x-guidance":"g"},"paths":{"/buy":{"post":{"responses":{"402":{}},` +
		`"x-payment-info":{"protocols":["x402"],"price":{"mode":"fixed","currency":"USD","amount":"0.01"}}}}}}`
	registration = `{"type":"https://eips.ethereum.org/EIPS/eip-8004#registration-v1","name":"a","description":"d","image":"https://{d}/i.png",` +
		`"x402Support":true,"active":true,"registrations":[{"agentId":1,"agentRegistry":"eip155:1:0x8004A169FB4a3325136EB29fA0ceB6D2e539a432"}],"services":[{"name":"MCP","endpoint":"https://{d}/mcp"}]}`
)

func open(body string) *simweb.Reply {
	return &simweb.Reply{Body: body, Headers: map[string]string{"Access-Control-Allow-Origin": "*"}}
}

// sound is a site with every kind of document, and nothing to fix.
func sound() replies {
	return replies{
		evidence.ARDPath: open("{manifest 1}"), evidence.AICatalogPath: open("{manifest 1}"), cardPath: open(serverCard), agentPath: open(agentCard),
		"/openapi.json": open(openAPI), "/.well-known/x402": open(`{"version":1,"resources":["https://{d}/buy"]}`),
		"/.well-known/agent-registration.json": open(registration),
		// These would cost money, or act.
		"/buy": {Never: true}, "/mcp": {Never: true}, "/a2a": {Never: true},
	}
}

func manifestWith(members string) replies {
	body := open(`{"specVersion":"1.0","entries":[{"identifier":"urn:air:{d}:x","displayName":"X","representativeQueries":["a","b"],` + members + `}]}`)
	return replies{evidence.ARDPath: body, evidence.AICatalogPath: body}
}

func with(a, b replies) replies {
	maps.Copy(a, b)
	return a
}

func TestEachCheck(t *testing.T) {
	t.Parallel()
	const mcp, card = `"type":"application/mcp-server-card+json",`, `"url":"https://{d}` + cardPath + `"`
	gone := &simweb.Reply{Status: http.StatusNotFound}
	noHead := open(agentCard)
	noHead.Methods = replies{http.MethodHead: {Status: http.StatusMethodNotAllowed}}
	plainText := open(agentCard)
	plainText.Type = "text/plain"
	typed := func(contentType string) *simweb.Reply {
		reply := open("{manifest 1}")
		reply.Type = contentType
		return reply
	}
	sites := map[string]struct {
		change replies
		want   string
	}{
		"sound":     {},
		"none":      {replies{evidence.ARDPath: gone, evidence.AICatalogPath: gone}, "error:no-manifest"},
		"comma":     {replies{evidence.ARDPath: {Body: `{"entries":[{entry a},]}`}, evidence.AICatalogPath: gone}, "error:json"},
		"walled":    {replies{evidence.ARDPath: {Status: 403}, evidence.AICatalogPath: gone}, "error:not-seen"},
		"home":      {replies{"/": {Status: 403}}, "warning:not-seen"},
		"old":       {replies{evidence.ARDPath: gone}, "warning:legacy-path warning:ietf-client"},
		"old-link":  {replies{evidence.ARDPath: gone, "/": {Body: `<link rel=ard href=` + evidence.AICatalogPath + `>`}}, "warning:legacy-path"},
		"old-rel":   {replies{evidence.ARDPath: gone, "/": {Body: `<link rel=ai-catalog href=` + evidence.AICatalogPath + `>`}}, "warning:legacy-path warning:ietf-client"},
		"one-hop":   {replies{evidence.ARDPath: {Redirect: evidence.AICatalogPath}}, ""},
		"two-hops":  {replies{evidence.ARDPath: {Redirect: "/next"}, "/next": {Redirect: evidence.AICatalogPath}}, "warning:ietf-client"},
		"as-html":   {replies{evidence.ARDPath: typed("text/html")}, "warning:content-type"},
		"own-type":  {replies{evidence.ARDPath: typed("application/ai-catalog+json; charset=utf-8")}, ""},
		"closed":    {replies{evidence.ARDPath: {Body: "{manifest 1}"}}, "warning:cors"},
		"if-asked":  {replies{evidence.ARDPath: {Body: "{manifest 1}", Then: open("{manifest 1}")}}, ""},
		"differ":    {replies{evidence.AICatalogPath: open(`{"specVersion":"1.0","entries":[]}`)}, "warning:routes-differ"},
		"pointer":   {replies{"/": {Body: `<link rel=ard href=/gone><link rel=ard href=` + evidence.ARDPath + `>`}}, "error:pointer-broken"},
		"agentmap":  {replies{evidence.ARDPath: gone, evidence.AICatalogPath: gone, "/robots.txt": {Body: "Agentmap: /m"}, "/m": open("{manifest 1}")}, "warning:optional-route warning:ietf-client"},
		"plain":     {replies{evidence.AICatalogPath: {Redirect: "http://{d}" + evidence.ARDPath}}, "warning:plain-http"},
		"missing":   {replies{cardPath: gone}, "error:artifact-missing"},
		"page":      {replies{cardPath: {Body: "<html>"}}, "error:artifact-type"},
		"version":   {manifestWith(mcp + card + `,"version":"2"`), "warning:artifact-version"},
		"digest":    {manifestWith(mcp + card + `,"digest":"sha256:` + strings.Repeat("0", 64) + `"`), "error:artifact-digest"},
		"identity":  {manifestWith(mcp + card + `,"trustManifest":{"identity":"did:web:{d}"}`), "error:trust-unresolved"},
		"spiffe":    {manifestWith(mcp + card + `,"trustManifest":{"identity":"spiffe://{d}/a","signature":"x"}`), ""},
		"inline":    {manifestWith(mcp + `"data":` + strings.Replace(serverCard, `"description":"d",`, "", 1)), "error:member-missing"},
		"nested":    {with(manifestWith(`"type":"application/ai-catalog+json","url":"https://{d}/in"`), replies{"/in": open(`{"specVersion":"1.0","entries":[{entry e0},{"data":{}}]}`)}), "warning:nested warning:nested warning:nested warning:nested"},
		"schema":    {replies{agentPath: open(strings.Replace(agentCard, `"version":"1",`, "", 1))}, "error:member-missing"},
		"type":      {replies{agentPath: plainText}, "warning:content-type"},
		"cors":      {replies{agentPath: {Body: agentCard}, cardPath: {Body: serverCard}}, "error:cors warning:cors"},
		"head":      {replies{agentPath: noHead}, "warning:head"},
		"endpoint":  {replies{cardPath: open(strings.Replace(serverCard, "/mcp", "/v2", 1))}, "warning:endpoint-mismatch"},
		"live":      {with(manifestWith(mcp+`"url":"https://{d}/rpc"`), replies{"/rpc": {Status: 405}, "/.well-known/mcp.json": open(serverCard)}), "warning:endpoint-mismatch"},
		"drift":     {replies{"/.well-known/x402": open(`{"version":1,"resources":["https://{d}/sell"]}`)}, "warning:x402-drift warning:x402-drift"},
		"on-origin": {replies{agentPath: {Body: agentCard, Then: open(agentCard)}}, ""},
	}
	var cases []simweb.Case
	for name, site := range sites {
		cases = append(cases, simweb.Case{Domain: name + ".test", Site: simweb.Host{HTTP: with(sound(), site.change)}})
	}
	web, config := start(t, cases...)
	var rows strings.Builder
	for name, site := range sites {
		report, err := check.Site(t.Context(), config, check.Target{Domain: name + ".test"})
		if err != nil {
			t.Fatal(err)
		}
		if shown := text(t, report); codes(report.Problems) != site.want {
			t.Errorf("%s: got %q, want %q in\n%s", name, codes(report.Problems), site.want, shown)
		}
		if err := json.NewEncoder(&rows).Encode(report); err != nil {
			t.Fatal(err)
		}
	}
	if wrong, err := web.Score(strings.NewReader(rows.String())); len(wrong) > 0 || err != nil {
		t.Error(wrong, err)
	}
}

func TestText(t *testing.T) {
	t.Parallel()
	hostile := with(sound(), manifestWith(`"type":"a/b","url":"https://{d}/x","trustManifest":{"identity":"\u001b[2J\nErrors"}`))
	_, config := start(t,
		simweb.Case{Domain: "sound.test", Site: simweb.Host{HTTP: sound()}},
		simweb.Case{Domain: "hostile.test", Site: simweb.Host{HTTP: hostile}},
		simweb.Case{Domain: "flood.test", Site: simweb.Host{HTTP: replies{evidence.ARDPath: {Body: `{"entries":[{entry a}` + strings.Repeat(",7", 300) + `]}`}}}},
		simweb.Case{Domain: "spa.test", Site: simweb.Host{HTTP: replies{"*": {Body: "<html>"}}}},
		simweb.Case{Domain: "github.com", Hosts: map[string]*simweb.Host{
			"api.mcp.github.com": {HTTP: replies{evidence.AICatalogPath: {Body: "{manifest 3}"}}},
			"docs.github.com":    {HTTP: replies{evidence.ARDPath: {Body: "{manifest 1}"}}},
		}},
	)
	for domain, wants := range map[string][]string{
		"sound.test": {
			"sound.test is serving 1 entry: no errors or warnings.", "The routes serve the same document.", "its artifacts resolve      yes",
			"schema passed, Content-Type passed, CORS passed, HEAD passed", "sound.test: /robots.txt /.well-known/ard.json",
		},
		"hostile.test": {`\x1b[2J\nErrors`, "aligned: cannot tell"},
		"spa.test":     {"(ard.json gives a web page", "absent   /.well-known/ard.json -> 200, a web page"},
		"flood.test":   {"301 errors", "entry-object: 295 more"},
		"github.com":   {"is not serving", "But api.mcp.github.com is serving 3 entries", "But docs.github.com is serving 1 entry", "docs.github.com: /robots.txt"},
	} {
		report, err := check.Site(t.Context(), config, check.Target{Domain: domain})
		if err != nil {
			t.Fatal(err)
		}
		shown := text(t, report)
		for _, want := range wants {
			if !strings.Contains(shown, want) || strings.Contains(shown, "\x1b") {
				t.Errorf("want %q in\n%q", want, shown)
			}
		}
	}
}

func TestOurOwnFaults(t *testing.T) {
	t.Parallel()
	t.Run("network", func(t *testing.T) {
		t.Parallel()
		web, config := start(t, simweb.Case{Domain: "a.test"})
		config.Network = fleettest.Network(t, web, func(options *fetch.Options) {
			options.Dial = func(context.Context, netip.AddrPort) (net.Conn, error) { return nil, errors.New("no network") }
		})
		if _, err := check.Site(t.Context(), config, check.Target{Domain: "a.test"}); err == nil || !strings.Contains(err.Error(), "no route") {
			t.Errorf("got %v", err)
		}
	})
	t.Run("resolver", func(t *testing.T) {
		t.Parallel()
		web, config := start(t, simweb.Case{Domain: "a.test"})
		config.Network.Patience = time.Second
		web.SetDNSDown(true)
		if _, err := check.Site(t.Context(), config, check.Target{Domain: "a.test"}); !errors.Is(err, health.ErrNetwork) {
			t.Errorf("got %v", err)
		}
	})
}

func TestMain(m *testing.M) {
	fleettest.RunTogether()
	os.Exit(m.Run())
}
