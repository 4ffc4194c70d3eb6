package serve

import (
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/store"
	"github.com/ardprobe/ardprobe/results/store/storetest"
)

func TestMCPOverHTTP(t *testing.T) {
	t.Parallel()
	s := serveStore(t, sampleStore(t), Options{})
	useTools(t, &mcp.StreamableClientTransport{Endpoint: s.url + mcpPath}, s.url)
}

func TestMCPOverStandardInput(t *testing.T) {
	t.Parallel()
	s, err := store.Open(sampleStore(t))
	storetest.Check(t, err)
	stdin, requests := io.Pipe()
	answers, stdout := io.Pipe()
	ended := make(chan error)
	go func() { ended <- Stdio(t.Context(), stdin, stdout, s, Options{}) }()
	useTools(t, &mcp.IOTransport{Reader: answers, Writer: requests}, stdioSource)
	storetest.Check(t, <-ended)
}

func TestRequestsBeforeTheEndOfInputAreAnswered(t *testing.T) {
	t.Parallel()
	s, err := store.Open(sampleStore(t))
	storetest.Check(t, err)
	const requests = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"x","version":"1"}}}
{"jsonrpc":"2.0","method":"notifications/initialized"}
{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"search","arguments":{"query":{"text":"rain"}}}}
{"jsonrpc":"2.0","id":3,"method":"no/such"}
`
	var out strings.Builder
	storetest.Check(t, Stdio(t.Context(), strings.NewReader(requests), &out, s, Options{}))
	if strings.Count(out.String(), "\n") != 3 || !strings.Contains(out.String(), "Sky watch") {
		t.Errorf("the answers are\n%s", &out)
	}
	if err := Stdio(t.Context(), strings.NewReader("rain\n"), &out, s, Options{}); err == nil || !strings.Contains(err.Error(), "JSON-RPC") {
		t.Errorf("text that is no message gave the error %v", err)
	}
}

func useTools(t *testing.T, transport mcp.Transport, source string) {
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), transport, nil)
	storetest.Check(t, err)
	defer session.Close()
	listed, err := session.ListTools(t.Context(), nil)
	if err != nil || len(listed.Tools) != 3 || !listed.Tools[0].Annotations.ReadOnlyHint {
		t.Fatalf("the tools are %+v, error %v", listed, err)
	}
	for _, c := range []struct {
		tool, arguments string
		fails           bool
		want            []string
	}{
		{"search", `{"query":{"text":"rain","filter":{"publisher":"shop.test","tags":["free"]}}}`, false, []string{`"displayName":"Sky watch"`, `"source":"` + source + `"`, `"referrals"`}},
		{"search", `{"query":{"text":"widget"},"pageSize":2}`, false, []string{`"pageToken"`}},
		{"search", `{"query":{"text":"zzz"}}`, false, []string{`"results":[]`}},
		{"search", `{"query":{"text":" "}}`, true, []string{"query.text is required"}},
		{"search", `{"query":"rain"}`, true, []string{"object"}},
		{"lookup_domain", `{"domain":"https://www.shop.test/a"}`, false, []string{`"status":"serving"`, `"entries_offered":4`, `"url":"https://shop.test/sky.json"`, `"last_seen"`}},
		{"lookup_domain", `{"domain":"down.test"}`, false, []string{`"status":"unknown"`, "may or may not"}},
		{"lookup_domain", `{"domain":"never.test"}`, false, []string{`"status":"not_probed"`}},
		{"lookup_domain", `{"domain":"Shop"}`, false, []string{`"similar":[{"domain":"shop.test"`}},
		{"lookup_domain", `{"domain":""}`, true, []string{"give a domain name"}},
		{"adoption", `{}`, false, []string{`"domains":4`, `"adoption":{"count":2,"of":3,`, `"unseen":{"count":1,"of":4,`, `"simulated":false`}},
		{"adoption", `{"run":7}`, true, []string{"no finished run"}},
	} {
		result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: c.tool, Arguments: json.RawMessage(c.arguments)})
		storetest.Check(t, err)
		text := result.Content[0].(*mcp.TextContent).Text
		for _, want := range c.want {
			if result.IsError != c.fails || !strings.Contains(text, want) || !c.fails && result.StructuredContent == nil {
				t.Errorf("%s %s lacks %s: %s", c.tool, c.arguments, want, text)
			}
		}
	}
}

func TestMCPIsGuarded(t *testing.T) {
	t.Parallel()
	s := serveStore(t, sampleStore(t), Options{URL: &url.URL{Scheme: "https", Host: "registry.test"}})
	const list = `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`
	for _, c := range []struct {
		body, header, value string
		want                int
	}{
		{list, "Host", "registry.test", http.StatusOK}, {list, "Host", "rebound.test", http.StatusMisdirectedRequest},
		{list, "Origin", "https://other.test", http.StatusForbidden},
		{list + strings.Repeat(" ", maxRequestBody), "Host", "localhost", http.StatusRequestEntityTooLarge},
	} {
		status, text, _ := s.ask("POST /mcp", c.body, "Content-Type", "application/json", "Accept", "application/json, text/event-stream", c.header, c.value)
		if status != c.want {
			t.Errorf("%s: %s gave %d %.200s", c.header, c.value, status, text)
		}
	}
}

func TestARunOfPublishersIsNoAdoption(t *testing.T) {
	t.Parallel()
	path := sampleStore(t)
	night := results.Run{List: results.List{Sources: []results.ListSource{{Name: results.PublishersList}}}}
	storetest.WriteSites(t, path, night, storetest.Publisher("shop.test", storetest.Manifest("shop.test", "x")))
	s, err := store.Open(path)
	storetest.Check(t, err)
	const requests = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"x","version":"1"}}}
{"jsonrpc":"2.0","method":"notifications/initialized"}
{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"adoption","arguments":{}}}
`
	var out strings.Builder
	storetest.Check(t, Stdio(t.Context(), strings.NewReader(requests), &out, s, Options{}))
	if !strings.Contains(out.String(), `"domains":4`) {
		t.Errorf("the answers are\n%s", &out)
	}
}
