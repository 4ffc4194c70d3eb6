package siblings_test

import (
	"strings"
	"testing"

	"github.com/ardprobe/ardprobe/ard/finding"
	"github.com/ardprobe/ardprobe/ard/siblings"
)

// The sound documents lack their closing brace, so that a test can add members. A repeated one replaces the first.
const (
	agent = `{"name":"Tides","description":"d","version":"1.0.0","capabilities":{},"defaultInputModes":["text/plain"],
		"defaultOutputModes":["text/plain"],"skills":[{"id":"a","name":"b","description":"c","tags":[]}]`
	agentV03 = agent + `,"url":"https://a.test/a2a","protocolVersion":"0.3.0"`
	agentV1  = agent + `,"supportedInterfaces":[{"url":"https://a.test/a2a","protocolBinding":"JSONRPC","protocolVersion":"1.0"}]`
	server   = `{"$schema":"https://static.modelcontextprotocol.io/schemas/v1/server-card.schema.json","name":"test.a/tides",
		"version":"1.0.0","description":"d","remotes":[{"type":"streamable-http","url":"https://a.test/mcp"}]`
	registrations = `{"registrations":[{"agentId":1,"agentRegistry":"eip155:1:0xab"},{"agentId":"Bh2","agentRegistry":"solana:101:m"}]`
	registration  = registrations + `,"type":"https://eips.ethereum.org/EIPS/eip-8004#registration-v1","name":"n","description":"d",
		"image":"https://a.test/i.png","services":[{"name":"MCP","endpoint":"https://a.test/mcp"}],"x402Support":false,"active":true`
	api     = `{"openapi":"3.1.0","info":{"title":"t","version":"1","x-guidance":"g"},"paths":{}`
	payment = `{"protocols":["x402"],"price":{"mode":"fixed","currency":"USD","amount":"0.01"}`
	paid    = `{"responses":{"402":{}},"x-payment-info":` + payment + `}}`
)

func remote(members string) string {
	return server + `,"remotes":[{"type":"sse","url":"https://a.test/mcp",` + members + `}]}`
}

func selling(members string) string {
	return api + `,"paths":{"/a":{"post":{"responses":{"402":{}},"x-payment-info":` + payment + `,` + members + `}}}}}`
}

func services(endpoints ...string) string {
	return registration + `,"services":[{"name":"a","endpoint":"` + strings.Join(endpoints, `"},{"name":"a","endpoint":"`) + `"}]}`
}

func places(r finding.Report) string {
	var all []string
	for _, f := range r.Findings {
		all = append(all, string(f.Code)+"@"+strings.Replace(f.Pointer, "/paths/~1a/post/x-payment-info", "~", 1))
	}
	return strings.Join(all, " ")
}

var cases = map[siblings.Kind][]struct{ body, places string }{
	siblings.A2A: {
		{agentV03 + `}`, ""},
		{agentV1 + `}`, ""},
		{agentV1 + `,"url":"https://a.test/a2a"}`, ""},
		{agent + `,"supportedInterfaces":[{"url":"a.test:443","protocolBinding":"GRPC","protocolVersion":"1.0"}]}`, ""},
		{"\uFEFF" + agentV1 + `}`, "json@"},
		{agent + `}`, "member-missing@"},
		{agent + `,"url":"/a2a"}`, "member-missing@ url-format@/url"},
		{agent + `,"supportedInterfaces":[]}`, "member-value@/supportedInterfaces"},
		{agent + `,"supportedInterfaces":[{"url":"https://a.test","protocolBinding":"JSONRPC"}]}`, "member-missing@/supportedInterfaces/0"},
		{agentV1 + `,"name":"","capabilities":[],"skills":[{"id":"a","name":"b","description":"c"}]}`, "member-missing@/name field-type@/capabilities member-missing@/skills/0"},
	},
	siblings.MCP: {
		{server + `}`, ""},
		{`[` + server + `}]`, ""},
		{`{"servers":[` + server + `},` + server + `,"name":"x"}]}`, "member-value@/servers/1/name"},
		{server + `,"version":"1.0.0-x.1","description":"` + strings.Repeat("é", 100) + `"}`, ""},
		{server + `,"description":"` + strings.Repeat("é", 101) + `"}`, "member-value@/description"},
		{server + `,"$schema":"x","version":"^1.0"}`, "member-value@/$schema member-value@/version"},
		{server + `,"version":"1.x"}`, "member-value@/version"},
		{`{"name":"a/b","version":"1","description":"d","transport":"sse","url":"http://[::1]/"}`, "member-missing@ mcp-private-host@/url"},
		{`{"serverInfo":{"name":"a"},"transport":{"endpoint":"http://10.0.0.1/mcp"}}`, "mcp-shape@/serverInfo mcp-private-host@/transport/endpoint"},
		{`{"mcpServers":{"a":{"url":"http://db.internal"}}}`, "mcp-shape@/mcpServers mcp-private-host@/mcpServers/a/url"},
		{remote(`"type":"stdio","url":"mcp"`), "member-value@/remotes/0/type url-format@/remotes/0/url"},
		{remote(`"url":"https://{tenant}.a.test:{port}/mcp?key={key}"`), ""},
		{remote(`"url":"https://{host}/mcp"`), ""},
		{remote(`"url":"{base}/mcp"`), ""},
		{remote(`"url":"https://{host}/mcp","variables":{"host":{"default":"localhost"}}`), "mcp-private-host@/remotes/0/url"},
		{remote(`"url":"http://LOCALHOST.:3000"`), "mcp-private-host@/remotes/0/url"},
		{remote(`"url":"https://me:hunter@a.test"`), "mcp-secret@/remotes/0/url"},
		{remote(`"url":"https://a.test/?api_key=k3y0k3y0k3y0"`), "mcp-secret@/remotes/0/url"},
		{remote(`"headers":[{"value":"Bearer k3y0k3y0k3y0","name":"Authorization"},{"name":"Accept-Version","value":"2026-01-01"}]`), "mcp-secret@/remotes/0/headers/0/value"},
		{remote(`"headers":{"X-API-Key":"k3y0k3y0k3y0"}`), "mcp-secret@/remotes/0/headers/X-API-Key"},
		{remote(`"variables":{"a":{"isSecret":true,"default":"k3y0k3y0k3y0"}}`), "mcp-secret@/remotes/0/variables/a/default"},
		{remote(`"note":"use ghp_` + strings.Repeat("k3y0", 9) + `"`), "mcp-secret@/remotes/0/note"},
		{remote(`"headers":[{"name":"Authorization","value":"Bearer {token1}","isSecret":true}],"apiKey":"required","token":"YOUR_TOKEN_1",
			"authorization":"oauth2.1-pkce","secret":"API_KEY_V2","a":"task-list-with-many-words-2","b":"sk-xxxxxxxxxxxxxxxxxxxxxxxx1"`), ""},
	},
	siblings.X402: {
		{`{"version":1,"resources":["https://a.test/a?b=c"]}`, ""},
		{`{"version":1,"resources":[]}`, "x402-no-routes@/resources"},
		{`{"version":1,"resources":["https://a.test/a","b",{}]}`, "x402-route@/resources/1 x402-route@/resources/2"},
		{`{"version":"1","endpoints":["POST /a/:id"]}`, "x402-shape@"},
		{`{"x402Version":2,"resources":[{"resource":"https://a.test/a"}]}`, "x402-shape@"},
		{`{"routes":[{"path":"/a","price":"1"}]}`, "x402-shape@"},
		{`{"routes":{"GET /a":{"price":"1"}}}`, "x402-shape@"},
		{`[{"url":"https://a.test/a","accepts":[]}]`, "x402-shape@"},
		{`{"protocol":"x402","tiers":{}}`, "x402-no-routes@"},
		{"https://a.test/list.json\n", "json@"},
	},
	siblings.OpenAPI: {
		{api + `,"paths":{"/a":{"get":{}}}}`, ""},
		{`{"swagger":"2.0","info":{"title":"t"}}`, "member-missing@ member-missing@ member-missing@/info"},
		{api + `,"paths":{"/a":{"post":` + paid + `,"get":{"security":[]},"parameters":[]}}}`, ""},
		{api + `,"paths":{"/a":{"post":` + paid + `,"get":{}}}}`, "free-route-security@/paths/~1a/get"},
		{api + `,"paths":{"/a":{"post":` + paid + `,"get":{"responses":{"402":{}}}}}}`, "payment-unmarked@/paths/~1a/get"},
		{api + `,"info":{"title":"t","version":"1"},"paths":{"/a":{"post":` + paid + `}}}`, "guidance-missing@/info"},
		{api + `,"paths":{"/a":{"post":{"x-payment-info":1}}}}`, "payment-response@/paths/~1a/post field-type@~"},
		{selling(`"protocols":[{"mpp":{}},{"x402":{}}],"price":{"mode":"dynamic","currency":"USD","min":"2","max":"10.5"}`), ""},
		{selling(`"protocols":"x402"`), "payment-protocol@~/protocols"},
		{selling(`"price":"0.01"`), "payment-price@~/price"},
		{selling(`"price":{"mode":"fixed","amount":0.01}`), "payment-price@~/price payment-price@~/price/amount"},
		{selling(`"price":{"mode":"free","currency":"USD"}`), "payment-price@~/price/mode"},
		{selling(`"price":{"mode":"dynamic","currency":"USD","min":"10","max":"2"}`), "payment-price@~/price"},
	},
	siblings.ERC8004: {
		{registrations + `}`, ""},
		{registration + `}`, ""},
		{services("ipfs://bafy", "did:web:a.test", "agent.eth", "me@a.test", "eip155:1:0xab", "0x"+strings.Repeat("a", 40), "https://a.test/{id}"), ""},
		{services("npx -y @a/b", "./serve.sh", "uvx", "http://localhost:3000"),
			"service-endpoint@/services/0/endpoint service-endpoint@/services/1/endpoint service-endpoint@/services/2/endpoint service-endpoint@/services/3/endpoint"},
		{`{"registrations":[{"agentRegistry":"eip155:1"}]}`, "member-missing@/registrations/0 member-value@/registrations/0/agentRegistry"},
		{registration + `,"type":"agent","services":[{"name":"web"}],"active":"yes"}`, "member-value@/type member-missing@/services/0 field-type@/active"},
	},
	siblings.Unknown: {
		{`{"entries":[],"remotes":[]}`, "kind@"},
		{`{"identifier":"urn:air:a.test:x","protocol":"mcp"}`, "kind@"},
		{`{"version":1,"resources":[{"identifier":"urn:air:a.test:x","url":"https://a.test"}]}`, "kind@"},
		{`{"version":"1","name":"site","endpoints":{"docs":"/llms.txt"}}`, "kind@"},
		{`[{"identifier":"urn:air:a.test:x","protocol":"mcp"}]`, "field-type@"},
		{`{"error":"not found"}`, "kind@"},
		{`["/a"]`, "field-type@"},
		{`<html>`, "json@"},
	},
}

func TestKindsAndRules(t *testing.T) {
	for kind, list := range cases {
		for _, c := range list {
			d := siblings.Parse([]byte(c.body))
			r := d.Validate()
			if d.Kind != kind || places(r) != c.places {
				t.Errorf("%s\n got %s %q\nwant %s %q", c.body, d.Kind, places(r), kind, c.places)
			}
			for _, f := range r.Findings {
				if strings.Contains(f.Message, "k3y0") || f.Severity == finding.Error && r.Verdicts != (finding.Verdicts{Spec: finding.Fail}) {
					t.Errorf("%s gives %+v and %+v", c.body, f, r.Verdicts)
				}
			}
		}
	}
}

func TestAMisspeltMemberIsNamed(t *testing.T) {
	for _, c := range []struct{ card, name, written string }{
		{agentV03, "protocolVersion", "protocol_version"}, {agentV1, "protocolVersion", "protocol_version"}, {agentV1, "supportedInterfaces", "supported_interfaces"},
	} {
		r := siblings.Parse([]byte(strings.Replace(c.card, c.name, c.written, 1) + "}")).Validate()
		if r.Errors != 1 || !strings.Contains(r.Findings[0].Message, `rename "`+c.written+`" to "`+c.name+`"`) {
			t.Errorf("%s gives %+v", c.written, r.Findings)
		}
	}
}

func TestParseAs(t *testing.T) {
	for _, c := range []struct {
		kind       siblings.Kind
		body       string
		recognised bool
	}{
		{siblings.A2A, `{"name":"a","capabilities":{}}`, true},
		{siblings.MCP, `{"servers":[{"name":"a","url":"https://a.test"}]}`, true},
		{siblings.X402, `{"endpoints":["/a"]}`, true},
		{siblings.OpenAPI, `{"info":{},"paths":{}}`, true},
		{siblings.ERC8004, `{"registrations":[]}`, true},
		{siblings.MCP, agentV03 + `}`, false},
		{siblings.MCP, `{"name":"a","version":"1","entries":[]}`, false},
		{siblings.X402, `[{"identifier":"urn:air:a.test:x","url":"https://a.test/x"}]`, false},
		{siblings.X402, `{"error":"not found"}`, false},
		{siblings.A2A, `<html>`, false},
	} {
		if d := siblings.ParseAs(c.kind, []byte(c.body)); d.Kind != c.kind || d.Recognised != c.recognised {
			t.Errorf("%s as %s: %s, recognised %v", c.body, c.kind, d.Kind, d.Recognised)
		}
	}
}

func FuzzSiblings(f *testing.F) {
	for _, list := range cases {
		for _, c := range list {
			f.Add([]byte(c.body))
		}
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		for kind := range cases {
			d := siblings.ParseAs(kind, body)
			if r := d.Validate(); (r.Errors == 0) != (r.Verdicts.Spec == finding.Pass) || r.Errors > 0 && len(r.Findings) == 0 {
				t.Errorf("as %s: %+v", kind, r)
			}
			_, _ = siblings.CompareRoutes(d, d)
			twice := []siblings.Served{{URL: "https://a.test/a", Document: d}, {URL: "https://a.test/a", Document: d}}
			if found := siblings.CompareEndpoints(twice, nil); len(found) > 0 {
				t.Errorf("as %s it disagrees with itself: %v", kind, found)
			}
		}
	})
}
