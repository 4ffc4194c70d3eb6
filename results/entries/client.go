package entries

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/ardprobe/ardprobe/ard"
	"github.com/ardprobe/ardprobe/domains"
)

// unknownType stands in for a missing media type.
const unknownType = "application/octet-stream"

// knownMembers are those whose shape a client checks. The last two are a search result's own.
var knownMembers = []string{
	"identifier", "displayName", "type", "url", "data", "description", "version", "updatedAt",
	"tags", "capabilities", "representativeQueries", "metadata", "trustManifest", "score", "source",
}

// ForClients gives the entry the shape of the specification's schema, since some clients of a registry
// reject a whole page for one bad entry. It returns the JSON, which is nil if the entry cannot be repaired, and
// its fields. Unlike in a catalog, unknown members stay. A trust manifest is never edited, since it may be signed.
func (e *Entry) ForClients() ([]byte, ard.Fields) {
	f := e.Fields()
	// The publisher keeps its letter case, which a signature may cover, and loses a final dot.
	f.Identifier = e.Identifier
	if canonical := ard.CanonicalIdentifier(e.Identifier); !strings.EqualFold(canonical, e.Identifier) {
		f.Identifier = canonical
	}
	var m members
	if _, err := domains.Normalize(ard.Publisher(f.Identifier)); err != nil || ard.FormOf(f.Identifier) != ard.FormStandard ||
		json.Unmarshal(e.Normal, &m, lenient) != nil {
		return nil, f
	}
	maps.DeleteFunc(m, func(name string, value jsontext.Value) bool { return !wellShaped(name, value, &f) })
	if m["url"] != nil {
		delete(m, "data")
	} else if m["data"] == nil {
		return nil, f
	}
	if strings.TrimSpace(f.DisplayName) == "" {
		f.DisplayName = lastSegment(f.Identifier)
	}
	if strings.TrimSpace(f.Type) == "" {
		f.Type = unknownType
	}
	for name, text := range map[string]string{"identifier": f.Identifier, "displayName": f.DisplayName, "type": f.Type} {
		m[name], _ = jsontext.AppendQuote(nil, text)
	}
	for name, texts := range map[string][]string{"tags": f.Tags, "capabilities": f.Capabilities, "representativeQueries": f.RepresentativeQueries} {
		if m[name] != nil {
			m[name], _ = json.Marshal(texts, lenient)
		}
	}
	if m["metadata"] != nil {
		m["metadata"], _ = json.Marshal(scalarsOf(m["metadata"]), lenient)
	}
	repaired, _ := json.Marshal(m, lenient) // Every member has been read as JSON.
	return repaired, f
}

func wellShaped(name string, value jsontext.Value, f *ard.Fields) bool {
	switch name {
	case "url":
		return strings.TrimSpace(f.URL) != ""
	case "description", "version":
		return value.Kind() == '"'
	case "updatedAt":
		_, err := time.Parse(time.RFC3339, f.UpdatedAt)
		return err == nil
	case "tags", "capabilities", "representativeQueries":
		return value.Kind() == '['
	case "data", "metadata":
		return value.Kind() == '{' && numbersFit(value)
	case "trustManifest":
		return f.Identity != "" && numbersFit(value)
	case "score", "source":
		return numbersFit(value)
	default:
		// Some parsers take a name in another case for the known one.
		return !slices.ContainsFunc(knownMembers, func(known string) bool { return strings.EqualFold(known, name) }) && numbersFit(value)
	}
}

// numbersFit reports whether a client that reads numbers as floats can read the value.
func numbersFit(value jsontext.Value) bool {
	return value.Kind() == '"' || json.Unmarshal(value, new(any), lenient) == nil
}
