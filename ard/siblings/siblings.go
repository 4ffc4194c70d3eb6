// Package siblings recognises and checks the discovery documents that sit beside an ARD
// manifest: A2A agent cards, MCP Server Cards, x402 lists, OpenAPI files and ERC-8004
// registrations. It does no I/O.
package siblings

import (
	"github.com/ardprobe/ardprobe/ard"
	"github.com/ardprobe/ardprobe/ard/finding"
	"github.com/ardprobe/ardprobe/ard/internal/audit"
	"github.com/ardprobe/ardprobe/ard/internal/format"
	"github.com/ardprobe/ardprobe/ard/internal/jsonview"
)

// Kind is a kind of sibling document.
type Kind string

// The kinds.
const (
	Unknown Kind = "unknown"
	A2A     Kind = "a2a"
	MCP     Kind = "mcp"
	X402    Kind = "x402"
	OpenAPI Kind = "openapi"
	ERC8004 Kind = "erc8004"
)

// The rules that all kinds share.
var (
	ruleJSON      = audit.JSON.Failing(0)
	ruleMissing   = audit.Error("member-missing", 0)
	ruleFieldType = audit.Error("field-type", 0)
	ruleValue     = audit.Error("member-value", 0)
	ruleURLFormat = audit.Error("url-format", 0)
	ruleKind      = audit.Error("kind", 0)
)

// Document is a parsed body. It refers to the body, which must not change afterwards.
type Document struct {
	// Kind is the kind that the document is checked as.
	Kind Kind
	// Recognised says that the body has a shape of that kind, valid or not.
	Recognised bool
	// TooDeep says that reading stopped at ard.MaxDepth.
	TooDeep bool

	source jsonview.Source
}

// Parse tells a document's kind from its content alone. It never returns nil. A manifest is Unknown.
func Parse(body []byte) *Document { return newDocument(jsonview.Read(body, nil)) }

// From is like Parse, for a body that ard.Parse has read.
func From(parsed *ard.Document) *Document { return newDocument(parsed.Source()) }

func newDocument(source jsonview.Source) *Document {
	d := &Document{source: source, TooDeep: source.TooDeep()}
	d.Kind = d.recognise()
	d.Recognised = d.Kind != Unknown
	return d
}

// ParseAs reads a document whose kind is known from its path or from the entry that points
// at it. It recognises sparser documents than Parse can.
func ParseAs(kind Kind, body []byte) *Document {
	d := Parse(body)
	d.Expect(kind)
	return d
}

// Expect makes d a document of that kind, and reports whether it has the shape of one.
func (d *Document) Expect(kind Kind) bool {
	d.Recognised = d.Recognised && d.Kind == kind || !d.Recognised && d.couldBe(kind)
	d.Kind = kind
	return d.Recognised
}

// Validate checks the document against the rules of its kind. Of the verdicts it gives only Spec.
func (d *Document) Validate() finding.Report {
	var log audit.Log
	c := checker{audit.Schema{Log: &log, Missing: ruleMissing, WrongType: ruleFieldType}}
	switch {
	case d.Kind == X402 && isBareURL(d.source.Body):
		log.Add(ruleJSON, d.source.Root.Value, `the file is a bare URL, which consumers do not follow; write {"version": 1, "resources": [...]}`)
	case d.source.Fault != nil:
		log.Syntax(ruleJSON, d.source.Body, d.source.Fault)
	default:
		log.Encoding(ruleJSON, d.source.Body)
		c.document(d.Kind, d.source.Root)
	}
	return log.Report(d.source.Body)
}

type checker struct{ audit.Schema }

func (c checker) document(kind Kind, root jsonview.Index) {
	mayBeList := kind == MCP || kind == X402
	if root.Kind() != jsonview.Object && (root.Kind() != jsonview.Array || !mayBeList) {
		c.Add(ruleFieldType, root.Value, "the root is %v; make it an object", root.Kind())
		return
	}
	switch kind {
	case A2A:
		c.agentCard(root)
	case MCP:
		c.mcp(root)
	case X402:
		c.x402(root)
	case OpenAPI:
		c.openAPI(root)
	case ERC8004:
		c.registration(root)
	case Unknown:
		c.Add(ruleKind, root.Value, "this is no known kind of document; check that it is the right file")
	}
}

// absoluteURL checks a string, if it is there.
func (c checker) absoluteURL(url jsonview.Value) {
	if url.Exists() && format.AbsoluteURI(url.Text()) == nil {
		c.Add(ruleURLFormat, url, "this is not an absolute URL; start it with https:// and a host")
	}
}

// KindOfType returns the kind of document that an entry's media type promises, or Unknown.
func KindOfType(mediaType string) Kind {
	switch ard.BaseType(mediaType) {
	case ard.A2ACardType:
		return A2A
	case ard.MCPCardType:
		return MCP
	case "application/vnd.oai.openapi+json", "application/openapi+json":
		return OpenAPI
	default:
		return Unknown
	}
}
