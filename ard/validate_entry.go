package ard

import (
	"strings"

	"github.com/ardprobe/ardprobe/ard/internal/audit"
	"github.com/ardprobe/ardprobe/ard/internal/format"
	"github.com/ardprobe/ardprobe/ard/internal/jsonview"
)

const minQueries, maxQueries = 2, 5

func (v *validator) entry(entry jsonview.Index) {
	var m members
	for name, value := range entry.Members() {
		m.set(name, value)
	}
	v.required(entry, &m)
	v.fieldTypes(&m)
	v.artifact(entry.Value, &m)
	v.queries(entry, m.queries)
	v.metadata(m.metadata)
	v.catalogEntry(&m)

	identifier := m.identifier.Text()
	if identifier != "" {
		v.identifier(m.identifier, identifier)
		v.duplicate(&m, identifier)
	}
	if mediaType := m.typ.Text(); mediaType != "" {
		v.mediaType(m.typ, mediaType)
	}
	if m.updatedAt.Kind() == jsonview.String && !format.IsDateTime(m.updatedAt.Text()) {
		v.Add(ruleDateFormat, m.updatedAt, `"updatedAt" is not an RFC 3339 date-time; write it like 2026-08-26T12:00:00Z`)
	}
	v.trust(&m, identifier)
	if m.data.Kind() == jsonview.Object && m.isCatalog() {
		v.nested(m.data)
	}
}

func (v *validator) required(entry jsonview.Index, m *members) {
	if m.identifier.IsEmpty() && !v.Misspelt(ruleIDMissing, entry, "identifier") {
		v.Add(ruleIDMissing, m.identifier.Or(entry.Value), `"identifier" is missing or empty; give one like urn:air:example.com:mcp:weather`)
	}
	if m.displayName.IsEmpty() && !v.Misspelt(ruleNameMissing, entry, "displayName") {
		v.Add(ruleNameMissing, m.displayName.Or(entry.Value), `"displayName" is missing or empty; give the name that people should see`)
	}
	switch {
	case !m.typ.IsEmpty(), v.Misspelt(ruleTypeMissing, entry, "type"):
	case m.mediaType.Exists():
		v.Add(ruleTypeMissing, entry.Value, `"type" is missing or empty; rename "mediaType", its old name, to "type"`)
	default:
		v.Add(ruleTypeMissing, m.typ.Or(entry.Value), `"type" is missing or empty; give the artifact's media type, like `+MCPCardType)
	}
}

func (v *validator) fieldTypes(m *members) {
	shared := v.schema(ruleFieldType)
	shared.Is(m.identifier, "identifier", jsonview.String)
	shared.Is(m.displayName, "displayName", jsonview.String)
	shared.Is(m.typ, "type", jsonview.String)
	shared.Is(m.url, "url", jsonview.String)
	shared.Is(m.description, "description", jsonview.String)
	shared.Is(m.version, "version", jsonview.String)
	shared.Is(m.updatedAt, "updatedAt", jsonview.String)
	shared.Strings(shared.Is(m.tags, "tags", jsonview.Array))

	// AI Catalog does not constrain these.
	own := v.schema(ruleFieldType.Failing(audit.Tool))
	own.Is(m.data, "data", jsonview.Object)
	own.Is(m.metadata, "metadata", jsonview.Object)
	own.Is(m.id, "@id", jsonview.String)
	own.Strings(own.Is(m.capabilities, "capabilities", jsonview.Array))
	if kind := m.context.Kind(); kind != jsonview.Object && kind != jsonview.Array {
		own.Is(m.context, "@context", jsonview.String)
	}
}

func (v *validator) artifact(entry jsonview.Value, m *members) {
	switch {
	case m.url.Exists() && m.data.Exists():
		v.Add(ruleURLData, entry, `the entry has both "url" and "data"; remove one, even if it is null`)
	case !m.url.Exists() && !m.data.Exists():
		v.Add(ruleURLData, entry, `the entry has neither "url" nor "data"; give the artifact's URL, or the artifact itself`)
	}
	if m.url.Kind() != jsonview.String {
		return
	}
	switch u := format.AbsoluteURI(m.url.Text()); {
	case u == nil:
		v.Add(ruleURLFormat, m.url, `"url" is not an absolute URI; start it with https:// and a host, and percent-encode spaces, braces and non-ASCII text`)
	case !format.IsWebScheme(u.Scheme):
	case format.IsPrivateHost(format.Host(u)):
		v.Add(ruleURLPrivate, m.url, `"url" is on the private host %.80q, which clients cannot reach; give the public URL`, u.Host)
	case v.isPlaceholder(format.Host(u)):
		v.Add(rulePlaceholder, m.url, `"url" is on %.80q, a name that is used in examples; give the artifact's real URL`, u.Host)
	}
}

// isPlaceholder reports whether a host was left over from an example, and is not the serving domain.
func (v *validator) isPlaceholder(host string) bool {
	return format.IsExampleHost(host) && !strings.HasSuffix("."+host, "."+v.domain)
}

func (v *validator) queries(entry jsonview.Index, queries jsonview.Value) {
	if !queries.Exists() {
		if !v.Misspelt(ruleQueriesMissing, entry, "representativeQueries") {
			v.Add(ruleQueriesMissing, entry.Value, `search is built on "representativeQueries"; add 2 to 5 things that a user might ask`)
		}
		return
	}
	schema := v.schema(ruleQueriesType)
	if !schema.Is(queries, "representativeQueries", jsonview.Array).Exists() {
		return
	}
	if n := schema.Strings(queries); n < minQueries || n > maxQueries {
		v.Add(ruleQueriesCount, queries, `"representativeQueries" should hold 2 to 5 strings and holds %d; add or remove some`, n)
	}
}

func (v *validator) metadata(metadata jsonview.Value) {
	var last map[string]int // of a repeated name, only the last value counts
	for name, value := range metadata.Members() {
		if kind := value.Kind(); kind != jsonview.Array && kind != jsonview.Object {
			continue
		}
		if last == nil {
			last = map[string]int{}
			for other, otherValue := range metadata.Members() {
				last[string(other)] = otherValue.Offset
			}
		}
		if last[string(name)] == value.Offset {
			v.Add(ruleMetadataValue, value, `this "metadata" value is %v; make it a string, number, boolean or null, or move it out of "metadata"`, value.Kind())
		}
	}
}

func (v *validator) identifier(at jsonview.Value, identifier string) {
	switch FormOf(identifier) {
	case FormStandard:
	case FormEmptySegment:
		v.Add(ruleURNSegment, at, "the identifier has an empty segment; remove the extra colon")
	case FormRetired:
		v.Add(ruleURN, at, "the prefix urn:ai: is retired; write urn:air:")
	case FormProposed:
		v.Add(ruleURN, at, "the identifier fits only the grammar that ADR-0011 proposes; in v0.91 a segment takes letters, digits, '.', '_' and '-'")
	case FormOther:
		// The tool's pattern ends in Python's $, which also matches before a final line feed.
		if line, ok := strings.CutSuffix(identifier, "\n"); ok && FormOf(line) == FormStandard {
			v.Add(ruleURN.Failing(0), at, "the identifier ends in a line feed; remove it")
		} else {
			v.Add(ruleURN, at, "the identifier is not an ARD URN; write urn:air:<domain>[:<namespace>]:<name> with letters, digits, '.', '_' and '-'")
		}
	}
	publisher := Publisher(identifier)
	if v.isPlaceholder(publisher) {
		v.Add(rulePlaceholder, at, "the publisher is %.80q, a name that is used in examples; put your own domain after urn:air:", publisher)
	}
	switch {
	case publisher == "":
	case !format.IsFQDN(publisher):
		v.Add(ruleURNFQDN, at, "the publisher %.80q is not a fully qualified domain name; put your domain after urn:air:", publisher)
	case v.domain != "" && publisher != v.domain:
		v.Add(ruleForeignPublisher, at, "the publisher is %s but %s serves the entry, so registries may skip it; name the serving domain, or serve it from the publisher's", publisher, v.domain)
	}
}

func (v *validator) duplicate(m *members, identifier string) {
	written := spelling{key: m.key(identifier)}
	copy(written.prefix[:], identifier)
	first, repeated := v.seen[written.key]
	if !repeated {
		v.seen[written.key] = written.prefix
		return
	}
	rule := ruleDuplicate
	if written.prefix != first && !v.respelt[written] {
		v.respelt[written] = true
		rule = rule.Failing(0) // AI Catalog compares identifiers as written
	}
	v.Add(rule, m.identifier, "an earlier entry has the same identifier and version; remove one, or tell them apart")
}

func (v *validator) mediaType(at jsonview.Value, mediaType string) {
	if isStandardType(mediaType) {
		return
	}
	switch base, params, ok := format.MediaType(mediaType); {
	case !ok:
		v.Add(ruleTypeSyntax, at, `"type" is not a media type; write type/subtype, like `+MCPCardType)
	case base == oldMCPCardType:
		v.Add(ruleTypeRenamed, at, oldMCPCardType+" has been renamed; write "+MCPCardType)
	case base == markdownType:
		if len(params) != 1 || params["profile"] != skillProfile {
			v.Add(ruleTypeParams, at, "the standard Markdown type is "+skillType+"; write exactly that if the artifact is a skill")
		}
	case isStandardType(base) && len(params) > 0:
		v.Add(ruleTypeParams, at, "%s takes no parameters; remove them", base)
	case !strings.HasPrefix(base, "application/"):
		v.Add(ruleTypeUnknown, at, "%.80s is not a discovery type, so registries may skip the entry; use a standard or application/ type if one fits", base)
	}
}
