package siblings_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/ardprobe/ardprobe/ard"
	"github.com/ardprobe/ardprobe/ard/finding"
	"github.com/ardprobe/ardprobe/ard/siblings"
)

func parse(body string) *siblings.Document { return siblings.Parse([]byte(body)) }

func TestCompareArtifact(t *testing.T) {
	for _, c := range []struct {
		mediaType, version, artifact string
		want                         finding.Code
	}{
		{ard.A2ACardType, "v1.0.0", agentV1 + `}`, ""},
		{"application/mcp-server+json", "", server + `}`, ""},
		{ard.MCPCardType, "2", `{"version":"1.0","serverInfo":{"version":"2"}}`, ""},
		{ard.CatalogType, "2", `{"entries":[]}`, ""},
		{"text/plain", "2", `hello`, ""},
		{ard.A2ACardType, "", server + `}`, siblings.CodeArtifactType},
		{ard.MCPCardType, "", `<html>`, siblings.CodeArtifactType},
		{ard.CatalogType, "", server + `}`, siblings.CodeArtifactType},
		{ard.MCPCardType, "2.0.0", server + `}`, siblings.CodeArtifactVersion},
		{"application/vnd.oai.openapi+json;version=3.1", "2", api + `}`, siblings.CodeArtifactVersion},
	} {
		var got finding.Code
		for _, d := range siblings.CompareArtifact(ard.Fields{Type: c.mediaType, Version: c.version}, []byte(c.artifact)) {
			got += d.Code
		}
		if got != c.want {
			t.Errorf("%s %s against %.40s: %q, want %q", c.mediaType, c.version, c.artifact, got, c.want)
		}
	}
}

func TestCompareEndpoints(t *testing.T) {
	card := siblings.Served{URL: "https://a.test/mcp/server-card", Document: parse(server + `}`)}
	other := func(body string) []siblings.Served {
		return []siblings.Served{card, {URL: "https://a.test/other.json", Document: parse(body)}}
	}
	service := func(name, url string) []siblings.Served {
		return other(registration + `,"services":[{"name":"` + name + `","endpoint":"` + url + `"}]}`)
	}
	for _, c := range []struct {
		name      string
		documents []siblings.Served
		entryURL  string
		want      int
	}{
		{"registration names the endpoint", service("MCP", "https://A.test:443/mcp/"), "", 0},
		{"registration names the card", service("mcp", card.URL), "", 0},
		{"registration is stale", service("MCP", "https://old.a.test/mcp"), "", 1},
		{"no card to compare with", service("A2A", "https://a.test/a2a"), "", 0},
		{"two agent cards agree", append(other(agentV1+`}`), other(agentV03+`}`)...), "", 0},
		{"a relative endpoint", other(remote(`"url":"/mcp"`)), "", 0},
		{"a stale copy of the card", other(remote(`"url":"https://a.test/v0"`)), "", 1},
		{"another server", other(server + `,"name":"test.a/wind","remotes":[{"url":"https://a.test/wind"}]}`), "", 0},
		{"entry names the card", []siblings.Served{card}, card.URL, 0},
		{"entry is stale", []siblings.Served{card}, "https://a.test/v0", 1},
	} {
		if got := siblings.CompareEndpoints(c.documents, []ard.Fields{{Type: ard.MCPCardType, URL: c.entryURL}}); len(got) != c.want {
			t.Errorf("%s: %v", c.name, got)
		}
	}
}

func TestCompareRoutes(t *testing.T) {
	openAPI := parse(api + `,"servers":[{"url":"https://a.test/{v}/","variables":{"v":{"default":"v1"}}},{"url":"https://b.test"}],
		"paths":{"/a/{id}":{"post":` + paid + `,"get":{}},"/b":{"servers":[{"url":"/own"}],"get":` + paid + `}}}`)
	for list, want := range map[string]string{
		`"resources":["https://a.test/v1/a/:key?x=1","https://a.test/own/b/"]`:                  "{[] []}",
		`"endpoints":["post /a/%7Bid%7D",{"path":"/own/b","method":"get"}]`:                     "{[] []}",
		`"base_url":"https://a.test/v1","routes":{"POST /a/:id":{},"b":"https://x.test/own/b"}`: "{[] []}",
		`"resources":["GET /v1/a/:id","/own/b","/c"]`:                                           "{[/c GET /v1/a/{}] [POST /v1/a/{}]}",
		`"resources":[]`: "{[] [GET /own/b POST /v1/a/{}]}",
	} {
		if drift, err := siblings.CompareRoutes(parse(`{"x402Version":1,`+list+`}`), openAPI); err != nil || fmt.Sprint(drift) != want {
			t.Errorf("%s gives %v, %v; want %s", list, drift, err, want)
		}
	}
}

func TestCompareRoutesRefusesTooMany(t *testing.T) {
	servers := strings.Repeat(`{"url":"/"},`, siblings.MaxRoutes/2) + `{"url":"/"}`
	openAPI := parse(api + `,"servers":[` + servers + `],"paths":{"/a":{"get":` + paid + `,"put":` + paid + `}}}`)
	if _, err := siblings.CompareRoutes(parse(`{}`), openAPI); !errors.Is(err, siblings.ErrTooManyRoutes) {
		t.Errorf("too many servers gave %v", err)
	}
	list := parse(`[` + strings.Repeat(`"/a",`, siblings.MaxRoutes) + `"/a"]`)
	if _, err := siblings.CompareRoutes(list, parse(`{}`)); !errors.Is(err, siblings.ErrTooManyRoutes) {
		t.Errorf("too long a list gave %v", err)
	}
}

func TestDriftIsTheSymmetricDifference(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		listed, paths := []string{`"/shared"`}, []string{`"/shared":{"get":` + paid + `}`}
		var onlyListed, onlyPaid int
		for i, where := range rapid.SliceOf(rapid.SampledFrom([]string{"both", "list", "api"})).Draw(t, "where") {
			spelling := rapid.SampledFrom([]string{`"/r%d/:a"`, `"POST /r%d/{b}/"`, `{"url":"https://a.test/r%d/:a?b=c"}`}).Draw(t, "spelling")
			if where != "api" {
				listed = append(listed, fmt.Sprintf(spelling, i))
			} else {
				onlyPaid++
			}
			if where != "list" {
				paths = append(paths, fmt.Sprintf(`"/r%d/{id}":{"post":%s}`, i, paid))
			} else {
				onlyListed++
			}
		}
		drift, err := siblings.CompareRoutes(parse(`{"routes":[`+strings.Join(listed, ",")+`]}`), parse(api+`,"paths":{`+strings.Join(paths, ",")+`}}`))
		if err != nil || len(drift.OnlyX402) != onlyListed || len(drift.OnlyOpenAPI) != onlyPaid {
			t.Fatalf("got %v, %v; want %d and %d", drift, err, onlyListed, onlyPaid)
		}
	})
}
