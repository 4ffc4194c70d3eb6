package siblings

import (
	"bytes"
	"slices"
	"strings"

	"github.com/ardprobe/ardprobe/ard"
	"github.com/ardprobe/ardprobe/ard/internal/format"
	"github.com/ardprobe/ardprobe/ard/internal/jsonview"
)

// telling names the members that tell the kinds apart.
var telling = []string{
	"entries", "identifier", "$schema", "type", "name", "url", "version", "protocol", "protocolVersion",
	"openapi", "swagger", "info", "paths", "registrations", "x402Version", "x402_version",
	"skills", "capabilities", "supportedInterfaces", "defaultInputModes", "preferredTransport",
	"serverInfo", "remotes", "transport", "servers", "mcpServers", "tools",
}

// clues holds an object's telling members, read in one pass.
type clues map[string]jsonview.Value

func readClues(object jsonview.Value) clues {
	c := clues{}
	for name, member := range object.Members() {
		if i := slices.Index(telling, string(name)); i >= 0 {
			c[telling[i]] = member
		}
	}
	return c
}

func (c clues) hasAny(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return c[name].Exists() })
}

func (c clues) isManifest() bool {
	return c["entries"].Kind() == jsonview.Array || ard.Publisher(c["identifier"].Text()) != ""
}

func (c clues) isServerCard() bool {
	transport := c["transport"]
	if transport.Kind() == jsonview.Object {
		transport = transport.Get("type")
	}
	return c.hasAny("serverInfo", "remotes") || strings.EqualFold(c["protocol"].Text(), "mcp") ||
		isMCPTransport(transport.Text()) || strings.Contains(c["$schema"].Text(), "modelcontextprotocol.io/")
}

// recognise asks first for the marks that a kind sets on purpose, and then for its usual members.
func (d *Document) recognise() Kind {
	c := readClues(d.root)
	switch {
	case c.isManifest():
		return Unknown
	case c.hasAny("openapi", "swagger") && c.hasAny("info", "paths"):
		return OpenAPI
	case strings.Contains(c["type"].Text(), "eip-8004"):
		return ERC8004
	case c.hasAny("supportedInterfaces", "defaultInputModes", "preferredTransport"):
		return A2A
	case c.isServerCard(), c.hasAny("mcpServers"), readClues(first(serverList(d.root))).isServerCard():
		return MCP
	case c.hasAny("skills") && c.hasAny("name") && c.hasAny("url", "capabilities", "protocolVersion"):
		return A2A
	case first(c["registrations"]).Get("agentRegistry").Exists():
		return ERC8004
	case c.hasAny("x402Version", "x402_version"), strings.EqualFold(c["protocol"].Text(), "x402"),
		isSignpost(d.body), listsPaidRoutes(d.root, c):
		return X402
	default:
		return Unknown
	}
}

// couldBe reports whether a document that bears no kind's marks fits the kind expected of it.
func (d *Document) couldBe(kind Kind) bool {
	c := readClues(d.root)
	if c.isManifest() {
		return false
	}
	switch kind {
	case A2A:
		return c.hasAny("name") && c.hasAny("skills", "capabilities")
	case MCP:
		return c.hasAny("servers") || c.hasAny("name") && c.hasAny("version", "url", "tools", "transport")
	case X402:
		return len(routeLists(d.root)) > 0 && d.root.Kind() == jsonview.Object || firstRoute(d.root).Exists()
	case OpenAPI:
		return c.hasAny("info") && c.hasAny("paths")
	case ERC8004:
		return c.hasAny("registrations")
	default:
		return false
	}
}

// listsPaidRoutes tells an x402 list from the many home-made files with resources or endpoints.
func listsPaidRoutes(root jsonview.Value, c clues) bool {
	route := firstRoute(root)
	if !route.Exists() {
		resources := root.Get("resources")
		return c["version"].Kind() == jsonview.Number && resources.Kind() == jsonview.Array && !first(resources).Exists()
	}
	if route.Kind() == jsonview.String {
		return root.Kind() == jsonview.Object && (c.hasAny("version") || bytes.Contains(root.Raw, []byte("x402"))) &&
			slices.ContainsFunc(routeLists(root), func(list jsonview.Value) bool { return list.Kind() == jsonview.Array })
	}
	if readClues(route).isManifest() {
		return false
	}
	for name := range route.Members() {
		if string(name) == "accepts" || string(name) == "resource" || bytes.HasPrefix(name, []byte("price")) {
			return true
		}
	}
	return c["version"].Kind() == jsonview.Number
}

// isSignpost reports whether a body is just a URL, as some sites serve at /.well-known/x402.
func isSignpost(body []byte) bool {
	text := jsonview.Body(body).Raw
	return len(text) <= maxURL && format.WebURL(string(text)) != nil && format.IsAbsoluteURI(string(text))
}

func first(list jsonview.Value) jsonview.Value {
	for element := range list.Elements() {
		return element
	}
	return jsonview.Value{}
}
