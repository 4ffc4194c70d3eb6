package ard

import "strings"

// Media types of the artifacts that ardprobe looks into.
const (
	CatalogType  = "application/ai-catalog+json"
	RegistryType = "application/ai-registry+json"
	A2ACardType  = "application/a2a-agent-card+json"
	MCPCardType  = "application/mcp-server-card+json"
)

const (
	oldMCPCardType = "application/mcp-server+json"
	markdownType   = "text/markdown"
	skillProfile   = "urn:air:agent-skills"
	skillType      = markdownType + `; profile="` + skillProfile + `"`
)

func isStandardType(mediaType string) bool {
	switch mediaType {
	case CatalogType, RegistryType, A2ACardType, MCPCardType, skillType, "application/ai-registry",
		"application/agent-card+json", "application/agent-skills+zip", "application/agent-skills+gzip",
		"application/agent-skills+json", "application/agent-skills+md", "application/agent-plugins+zip", "application/agent-plugins+gzip":
		return true
	default:
		return false
	}
}

// BaseType returns today's name for a media type, in lower case and without parameters.
func BaseType(mediaType string) string {
	base, _, _ := strings.Cut(NormalType(mediaType), ";")
	return strings.ToLower(strings.TrimSpace(base))
}

// NormalType replaces an old media type with today's, and returns any other unchanged.
func NormalType(mediaType string) string {
	base, _, _ := strings.Cut(mediaType, ";")
	switch strings.ToLower(strings.TrimSpace(base)) {
	case oldMCPCardType, "application/mcp-server":
		return MCPCardType + mediaType[len(base):]
	case "application/ai-registry":
		return RegistryType + mediaType[len(base):]
	default:
		return mediaType
	}
}
