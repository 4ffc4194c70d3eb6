package index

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

var lenient = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true), json.Deterministic(true))

// knownMembers are those whose shape a client checks. The last two are a search result's own.
var knownMembers = []string{
	"identifier", "displayName", "type", "url", "data", "description", "version", "updatedAt",
	"tags", "capabilities", "representativeQueries", "metadata", "trustManifest", "score", "source",
}

// forStrictClients gives an entry the shape of the specification's schema, since some clients reject
// a whole page for one bad entry. It returns nil for an entry that cannot be repaired.
// Unknown members stay, and a trust manifest is never edited, since it may be signed.
func forStrictClients(identifier string, entry []byte, f *ard.Fields) []byte {
	var members map[string]jsontext.Value
	if _, err := domains.Normalize(ard.Publisher(identifier)); err != nil || ard.FormOf(identifier) != ard.FormStandard ||
		json.Unmarshal(entry, &members, lenient) != nil {
		return nil
	}
	maps.DeleteFunc(members, func(name string, value jsontext.Value) bool { return !wellShaped(name, value, f) })
	if members["url"] != nil {
		delete(members, "data")
	} else if members["data"] == nil {
		return nil
	}
	if strings.TrimSpace(f.DisplayName) == "" {
		f.DisplayName = identifier[strings.LastIndex(identifier, ":")+1:]
	}
	if strings.TrimSpace(f.Type) == "" {
		f.Type = unknownType
	}
	for name, text := range map[string]string{"identifier": identifier, "displayName": f.DisplayName, "type": f.Type} {
		members[name], _ = jsontext.AppendQuote(nil, text)
	}
	for name, texts := range map[string][]string{"tags": f.Tags, "capabilities": f.Capabilities, "representativeQueries": f.RepresentativeQueries} {
		if members[name] != nil {
			members[name], _ = json.Marshal(texts, lenient)
		}
	}
	if members["metadata"] != nil {
		members["metadata"] = scalarsOf(members["metadata"])
	}
	repaired, _ := json.Marshal(members, lenient) // Every member has been read as JSON.
	return repaired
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

func scalarsOf(object jsontext.Value) jsontext.Value {
	var members map[string]jsontext.Value
	_ = json.Unmarshal(object, &members, lenient)
	maps.DeleteFunc(members, func(_ string, value jsontext.Value) bool { return value.Kind() == '{' || value.Kind() == '[' })
	scalars, _ := json.Marshal(members, lenient)
	return scalars
}
