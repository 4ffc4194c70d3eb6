// Package validation checks a document of any kind that ardprobe knows.
package validation

import (
	"fmt"
	"io"

	"github.com/ardprobe/ardprobe/ard"
	"github.com/ardprobe/ardprobe/ard/finding"
	"github.com/ardprobe/ardprobe/ard/siblings"
	"github.com/ardprobe/ardprobe/internal/plain"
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

// WriteText writes a line for each finding, as a compiler would, and then the verdicts.
func (r *Result) WriteText(w io.Writer, file string) error {
	var lines []string
	for _, f := range r.Findings {
		line := fmt.Sprintf("%s:%d:%d: %s %s: %s", file, f.Line, f.Column, f.Severity, f.Code, f.Message)
		if f.Pointer != "" {
			line += " (at " + f.Pointer + ")"
		}
		lines = append(lines, line)
	}
	if r.Omitted > 0 {
		lines = append(lines, fmt.Sprintf("%s: only the first %d findings of each code are shown, which leaves out %d", file, finding.MaxPerCode, r.Omitted))
	}
	summary := fmt.Sprintf("%s: %s: spec %s", file, r.Kind, r.Verdicts.Spec)
	if r.Verdicts.Tool != "" {
		summary += fmt.Sprintf(", tool %s, ai_catalog %s", r.Verdicts.Tool, r.Verdicts.AICatalog)
	}
	summary += fmt.Sprintf("; errors %d, warnings %d", r.Errors, r.Warnings)
	for _, line := range append(lines, summary) {
		if _, err := fmt.Fprintln(w, plain.Line(line)); err != nil {
			return err
		}
	}
	return nil
}
