package siblings

import (
	"bytes"
	"slices"
	"strings"

	"github.com/ardprobe/ardprobe/ard"
	"github.com/ardprobe/ardprobe/ard/internal/format"
	"github.com/ardprobe/ardprobe/ard/internal/jsonview"
)

// isManifest reports whether v is an envelope, an entry, or a bare array that starts with one.
func isManifest(v jsonview.Index) bool {
	identifier := v.Get("identifier").Or(v.First().Get("identifier"))
	return v.Get("entries").Kind() == jsonview.Array || ard.Publisher(identifier.Text()) != ""
}

func isServerCard(object jsonview.Index) bool {
	transport := object.Get("transport")
	if transport.Kind() == jsonview.Object {
		transport = transport.Get("type")
	}
	return object.HasAny("serverInfo", "remotes") || strings.EqualFold(object.Get("protocol").Text(), "mcp") ||
		isMCPTransport(transport.Text()) || strings.Contains(object.Get("$schema").Text(), "modelcontextprotocol.io/")
}

// recognise looks first for the members that only one kind has, and then for each kind's usual members.
func (d *Document) recognise() Kind {
	switch root := d.source.Root; {
	case isManifest(root):
		return Unknown
	case root.HasAny("openapi", "swagger") && root.HasAny("info", "paths"):
		return OpenAPI
	case strings.Contains(root.Get("type").Text(), "eip-8004"):
		return ERC8004
	case root.HasAny("supportedInterfaces", "defaultInputModes", "preferredTransport"):
		return A2A
	case isServerCard(root), root.HasAny("mcpServers"), isServerCard(serverList(root).First().Index()):
		return MCP
	case root.HasAny("skills") && root.HasAny("name") && root.HasAny("url", "capabilities", "protocolVersion"):
		return A2A
	case root.Get("registrations").First().Get("agentRegistry").Exists():
		return ERC8004
	case root.HasAny("x402Version", "x402_version"), strings.EqualFold(root.Get("protocol").Text(), "x402"),
		isBareURL(d.source.Body), listsPaidRoutes(root):
		return X402
	default:
		return Unknown
	}
}

// couldBe reports whether a document that recognise could not place fits the kind expected of it.
func (d *Document) couldBe(kind Kind) bool {
	root := d.source.Root
	if isManifest(root) {
		return false
	}
	switch kind {
	case A2A:
		return root.HasAny("name") && root.HasAny("skills", "capabilities")
	case MCP:
		return root.HasAny("servers") || root.HasAny("name") && root.HasAny("version", "url", "tools", "transport")
	case X402:
		return len(routeLists(root)) > 0 && root.Kind() == jsonview.Object || firstRoute(root).Exists()
	case OpenAPI:
		return root.HasAny("info") && root.HasAny("paths")
	case ERC8004:
		return root.HasAny("registrations")
	default:
		return false
	}
}

// listsPaidRoutes tells an x402 list from the many home-made files with resources or endpoints.
func listsPaidRoutes(root jsonview.Index) bool {
	route, numbered := firstRoute(root).Index(), root.Get("version").Kind() == jsonview.Number
	if !route.Exists() {
		resources := root.Get("resources")
		return numbered && resources.Kind() == jsonview.Array && !resources.First().Exists()
	}
	if route.Kind() == jsonview.String {
		return root.Kind() == jsonview.Object && (root.HasAny("version") || bytes.Contains(root.Raw, []byte("x402"))) &&
			slices.ContainsFunc(routeLists(root), func(list jsonview.Value) bool { return list.Kind() == jsonview.Array })
	}
	if isManifest(route) {
		return false
	}
	for name := range route.Members() {
		if string(name) == "accepts" || string(name) == "resource" || bytes.HasPrefix(name, []byte("price")) {
			return true
		}
	}
	return numbered
}

// isBareURL reports whether a body is just a URL, as some sites serve at /.well-known/x402.
func isBareURL(body []byte) bool {
	text := jsonview.Body(body).Raw
	return len(text) <= maxURL && format.WebURL(string(text)) != nil && format.AbsoluteURI(string(text)) != nil
}
