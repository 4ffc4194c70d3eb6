package simweb

import (
	"strings"

	json "github.com/go-json-experiment/json/v1"
)

// kindDetails describes a type of entry, and the artifact that its URL leads to.
// In artifact, {name} is the resource's name and {d} its domain.
type kindDetails struct{ namespace, noun, mediaType, artifact string }

type resourceKind int

const (
	mcpServer resourceKind = iota
	agent
	skill
	openAPI
)

func (k resourceKind) details() kindDetails {
	switch k {
	case agent:
		return kindDetails{"agent", "agent", "application/a2a-agent-card+json",
			`{"name":"{name}","description":"Helps with {name}.","version":"1.0.0","capabilities":{},` +
				`"defaultInputModes":["text/plain"],"defaultOutputModes":["text/plain"],` +
				`"skills":[{"id":"{name}","name":"{name}","description":"Helps with {name}.","tags":["{name}"]}],` +
				`"supportedInterfaces":[{"url":"https://{d}/a2a","protocolBinding":"JSONRPC","protocolVersion":"1.0"}]}`}
	case skill:
		return kindDetails{"skill", "skill", `text/markdown; profile="urn:air:agent-skills"`,
			"---\nname: {name}\ndescription: Helps with {name}.\n---\n"}
	case openAPI:
		return kindDetails{"api", "API", "application/vnd.oai.openapi+json",
			`{"openapi":"3.1.0","info":{"title":"{name}","version":"1.0.0"},"paths":{}}`}
	}
	return kindDetails{"server", "server", "application/mcp-server-card+json",
		`{"$schema":"https://static.modelcontextprotocol.io/schemas/v1/server-card.schema.json",` +
			`"name":"{d}/{name}","version":"1.0.0","description":"Helps with {name}."}`}
}

type variedEntry struct {
	Identifier  string   `json:"identifier"`
	DisplayName string   `json:"displayName,omitempty"`
	Type        string   `json:"type"`
	URL         string   `json:"url,omitempty"`
	Description string   `json:"description"`
	Tags        []string `json:"tags"`
	Queries     []string `json:"representativeQueries,omitempty"`
}

func (e variedEntry) json() string {
	text, _ := json.Marshal(e) // Strings always encode.
	return string(text)
}

// offer puts an artifact on the site, and returns a valid entry for it.
func (s site) offer(k resourceKind, domain, name string) variedEntry {
	kind := k.details()
	path := "/resources/" + kind.namespace + "/" + name
	s[path] = &Reply{Type: kind.mediaType, Body: strings.ReplaceAll(kind.artifact, "{name}", name)}
	return variedEntry{
		Identifier:  "urn:air:" + domain + ":" + kind.namespace + ":" + name,
		DisplayName: strings.ToUpper(name[:1]) + name[1:] + " " + kind.noun,
		Type:        kind.mediaType,
		URL:         "https://" + domain + path,
		Description: "Looks up and manages " + name + ".",
		Tags:        []string{name},
		Queries:     []string{"search my " + name, "what is new in " + name},
	}
}

// catalog makes a publisher's entries: mostly a few, now and then dozens. Some
// publishers repeat one mistake in all of them, as a generator would.
func (v *variedWeb) catalog(domain string, s site) []string {
	topics := strings.Fields(`accounts alerts analytics billing bookings calendars contacts contracts deployments documents
		events expenses flights forecasts images inventory invoices jobs leads listings logs maps messages news orders
		payments payroll prices products recipes reports returns reviews routes shipments surveys tasks tickets translations videos`)
	count, flaw := 1+int(v.ExpFloat64()*3), v.IntN(100)
	if v.chance(6) {
		count += 10 + v.IntN(25)
	}
	var entries []string
	for _, topic := range v.Perm(len(topics))[:min(count, len(topics))] {
		e := s.offer(pick(v, mcpServer, mcpServer, mcpServer, mcpServer, agent, agent, skill, skill, openAPI), domain, topics[topic])
		switch {
		case flaw < 11:
			e.Identifier = strings.Replace(e.Identifier, "urn:air:", "urn:ai:", 1)
		case flaw < 17:
			e.DisplayName = ""
		case flaw < 21:
			e.URL = ""
		case flaw < 40:
			e.Queries = nil
		}
		entries = append(entries, e.json())
	}
	return entries
}
