package validation

import (
	"fmt"
	"io"

	"github.com/ardprobe/ardprobe/ard/finding"
	"github.com/ardprobe/ardprobe/internal/plain"
)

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
