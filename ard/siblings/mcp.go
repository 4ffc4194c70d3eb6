package siblings

import (
	"iter"
	"regexp"
	"unicode/utf8"

	"github.com/ardprobe/ardprobe/ard/internal/audit"
	"github.com/ardprobe/ardprobe/ard/internal/format"
	"github.com/ardprobe/ardprobe/ard/internal/jsonview"
)

const (
	serverCardSchema = "https://static.modelcontextprotocol.io/schemas/v1/server-card.schema.json"
	maxDescription   = 100
)

var (
	ruleMCPShape = audit.Error("mcp-shape", 0)

	serverName   = regexp.MustCompile(`^[a-zA-Z0-9.-]+/[a-zA-Z0-9._-]+$`)
	versionRange = regexp.MustCompile(`^[\^~<>=]|\|\|| - |^v?(?:\d+\.)*[xX*](?:\.|$)`)
)

func isMCPTransport(name string) bool { return name == "streamable-http" || name == "sse" }

// serverList returns the array of a file that lists several servers.
func serverList(root jsonview.Index) jsonview.Value {
	if list := root.Get("servers").Or(root.Value); list.Kind() == jsonview.Array {
		return list
	}
	return jsonview.Value{}
}

// serverMap returns the object of a file that maps names to servers, as a client's settings do.
func serverMap(root jsonview.Index) jsonview.Value {
	if byName := root.Get("mcpServers").Or(root.Get("servers")); byName.Kind() == jsonview.Object {
		return byName
	}
	return jsonview.Value{}
}

// servers yields each server that a file describes, in any shape.
func servers(root jsonview.Index) iter.Seq[jsonview.Index] {
	return func(yield func(jsonview.Index) bool) {
		if !yield(root) {
			return
		}
		for server := range serverList(root).Indexes() {
			if !yield(server) {
				return
			}
		}
		for _, server := range serverMap(root).Members() {
			if !yield(server.Index()) {
				return
			}
		}
	}
}

// endpointHolders yields each object that may give a server's endpoint, in any shape.
func endpointHolders(server jsonview.Index) iter.Seq[jsonview.Index] {
	return func(yield func(jsonview.Index) bool) {
		if server.Kind() != jsonview.Object || !yield(server) || !yield(server.Get("transport").Index()) {
			return
		}
		for _, name := range [...]string{"remotes", "transports"} {
			for remote := range server.Get(name).Indexes() {
				if !yield(remote) {
					return
				}
			}
		}
	}
}

func endpointOf(holder jsonview.Index) jsonview.Value {
	return holder.Get("endpoint").Or(holder.Get("serverUrl")).Or(holder.Get("url"))
}

func serverEndpoints(server jsonview.Index) []string {
	var urls []string
	for holder := range endpointHolders(server) {
		urls = appendText(urls, endpointOf(holder))
	}
	return urls
}

func (c checker) mcp(root jsonview.Index) {
	if list := serverList(root); list.Exists() {
		for card := range c.Objects(list) {
			c.serverCard(card)
		}
	} else if byName := serverMap(root); byName.Exists() {
		c.Add(ruleMCPShape, byName, `this is a client's settings, not a Server Card; write a card with "$schema", "name", "version", "description" and "remotes"`)
	} else {
		c.serverCard(root)
	}
	for server := range servers(root) {
		for holder := range endpointHolders(server) {
			if url := endpointOf(holder); url.Exists() {
				c.publicHost(defaults(holder), url)
			}
		}
	}
	c.secrets(root)
}

func (c checker) serverCard(card jsonview.Index) {
	if info := card.Get("serverInfo"); info.Exists() && !card.Get("name").Exists() {
		c.Add(ruleMCPShape, info, `"serverInfo" is an older shape; put "name", "version" and "description" at the top, the endpoint in "remotes", and add "$schema": "`+serverCardSchema+`"`)
		return
	}
	if schema := card.Get("$schema"); !schema.Exists() {
		c.Add(ruleMissing, card.Value, `"$schema" is missing; set it to `+serverCardSchema)
	} else if schema.Text() != serverCardSchema {
		c.Add(ruleValue, schema, `"$schema" is wrong; set it to `+serverCardSchema)
	}
	if name := c.Need(card, "name", jsonview.String); name.Exists() && !serverName.Match(name.Bytes()) {
		c.Add(ruleValue, name, `"name" is malformed; write a reversed domain, a slash and a name, like com.example/weather`)
	}
	if version := c.Need(card, "version", jsonview.String); versionRange.Match(version.Bytes()) {
		c.Add(ruleValue, version, `"version" is a range; give one version, like 1.2.0`)
	}
	description := c.Need(card, "description", jsonview.String)
	if n := utf8.RuneCount(description.Bytes()); n > maxDescription {
		c.Add(ruleValue, description, `"description" has %d characters; cut it to %d`, n, maxDescription)
	}
	for remote := range c.Objects(c.May(card, "remotes", jsonview.Array)) {
		if typ := c.Need(remote, "type", jsonview.String); typ.Exists() && !isMCPTransport(typ.Text()) {
			c.Add(ruleValue, typ, `"type" is no remote transport; write streamable-http or sse`)
		}
		url := c.Need(remote, "url", jsonview.String)
		// A variable may stand for the whole start of the URL.
		if text := expand(url.Text(), nil); url.Exists() && url.Bytes()[0] != '{' && format.WebURL(text) == nil {
			c.Add(ruleURLFormat, url, "this is not an absolute URL; start it with https:// and a host")
		}
	}
}
