// Package validation checks a document of any kind that ardprobe knows.
package validation

import (
	"fmt"

	"github.com/ardprobe/ardprobe/ard"
	"github.com/ardprobe/ardprobe/ard/finding"
	"github.com/ardprobe/ardprobe/ard/siblings"
)

const (
	kindManifest = "manifest"
	kindJSONLD   = "json-ld"
)

// Kinds names what a document can be checked as.
var Kinds = []string{
	kindManifest, kindJSONLD, string(siblings.A2A), string(siblings.MCP),
	string(siblings.X402), string(siblings.OpenAPI), string(siblings.ERC8004),
}

// Result is a document's kind and its findings.
type Result struct {
	Kind string `json:"kind"`
	finding.Report
}

// Check validates a body as one of Kinds or, if kind is empty, as what it looks like.
func Check(body []byte, kind string, origin ard.Origin) (Result, error) {
	d := ard.Parse(body)
	if d.TooDeep {
		return Result{}, fmt.Errorf("arrays and objects nest deeper than the limit of %d", ard.MaxDepth)
	}
	switch kind {
	case kindManifest:
		return Result{kind, ard.Validate(d, origin)}, nil
	case kindJSONLD:
		return Result{kind, ard.Validate(ard.ParseJSONLD(body), origin)}, nil
	}
	sibling := siblings.From(d)
	if kind != "" {
		sibling.Expect(siblings.Kind(kind))
	}
	if sibling.Kind != siblings.Unknown {
		return Result{string(sibling.Kind), sibling.Validate()}, nil
	}
	if _, hasEntries := d.LooseEntries(); hasEntries || d.HasIdentifier {
		return Result{kindManifest, ard.Validate(d, origin)}, nil
	}
	return Result{string(siblings.Unknown), ard.Validate(d, origin)}, nil
}
