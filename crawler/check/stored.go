package check

import (
	"fmt"
	"io"
	"time"

	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
	"github.com/ardprobe/ardprobe/results/explain"
	"github.com/ardprobe/ardprobe/results/quality"
)

// Stored is a check made from the evidence of a run, under today's rules.
type Stored struct {
	Run       uint64         `json:"run"`
	Method    results.Method `json:"method"`
	Simulated bool           `json:"simulated,omitempty"`
	// CountedAs is the status in the run's own row, and Notes say where older versions judged it otherwise.
	CountedAs results.Status `json:"counted_as"`
	Notes     []string       `json:"notes,omitempty"`
	Report
}

// FromEvidence explains a stored row. It makes no request.
func FromEvidence(run *results.Run, row *results.Row, o *evidence.Observation, bodies evidence.Bodies) (*Stored, error) {
	in, err := quality.Inspect(o, run.Settings.Method, bodies)
	if err != nil {
		return nil, err
	}
	s := &Stored{Run: run.ID, Method: run.Settings.Method, Simulated: run.Simulated, CountedAs: row.Status, Report: Report{Asked: Asked{}}}
	if run.Simulated {
		s.Notes = append(s.Notes, "The run is simulated: it says nothing of the real web.")
	}
	if row.Lead != nil {
		s.Notes = append(s.Notes, explain.Lead(row.Lead))
	}
	if run.Versions() != quality.Versions() {
		s.Notes = append(s.Notes, fmt.Sprintf("The run counted it as %s with %s, under %s. What follows is under %s.",
			words(row.Status), entries(row.Entries), run.Versions(), quality.Versions()))
	}
	s.Asked.observation(o)
	s.fill(o, &in, bodies, manifestLookups(o, in.Manifests))
	return s, nil
}

// WriteText writes the check for a terminal.
func (s *Stored) WriteText(w io.Writer) error {
	var out terminal
	out.line(0, "As run %d saw it at %s UTC, by the method %s.", s.Run, s.ProbedAt.UTC().Format(time.DateTime), s.Method)
	for _, note := range s.Notes {
		out.line(0, "%s", note)
	}
	if _, err := out.WriteTo(w); err != nil {
		return err
	}
	return s.Report.WriteText(w)
}
