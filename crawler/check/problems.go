package check

import (
	"cmp"
	"slices"

	"github.com/ardprobe/ardprobe/ard/finding"
	"github.com/ardprobe/ardprobe/results/quality"
)

// Problem is something to fix.
type Problem = quality.Finding

// Problems lists at most finding.MaxPerCode of each code, and counts them all.
type Problems struct {
	Errors   int                  `json:"errors"`
	Warnings int                  `json:"warnings"`
	Counts   map[finding.Code]int `json:"counts"`
	// List has the errors first, and the one to fix first at its head.
	List []Problem `json:"problems"`

	listed, counted map[problemKind]int
}

type problemKind struct {
	severity finding.Severity
	code     finding.Code
}

func kindOf(p Problem) problemKind { return problemKind{p.Severity, p.Code} }

func (p *Problems) add(problem Problem) {
	if p.count(kindOf(problem), 1); p.listed[kindOf(problem)] < finding.MaxPerCode {
		p.listed[kindOf(problem)]++
		p.List = append(p.List, problem)
	}
}

func (p *Problems) count(kind problemKind, n int) {
	if p.counted == nil {
		p.listed, p.counted = map[problemKind]int{}, map[problemKind]int{}
	}
	p.counted[kind] += n
}

func (p *Problems) errorf(code finding.Code, where, format string, args ...any) {
	p.add(quality.Findingf(finding.Error, code, where, format, args...))
}

func (p *Problems) warnf(code finding.Code, where, format string, args ...any) {
	p.add(quality.Findingf(finding.Warning, code, where, format, args...))
}

// addFindings takes the validator's report on a document, and counts what the report leaves unlisted too.
func (p *Problems) addFindings(where string, report finding.Report) {
	listed := map[finding.Code]int{}
	for _, f := range report.Findings {
		problem := Problem{Severity: f.Severity, Code: f.Code, Where: where, Line: f.Line, Column: f.Column, Pointer: f.Pointer, Message: f.Message}
		if listed[f.Code]++; listed[f.Code] <= finding.MaxPerCode {
			p.add(problem)
		}
		if listed[f.Code] == finding.MaxPerCode {
			p.count(kindOf(problem), report.Counts[f.Code]-finding.MaxPerCode)
		}
	}
}

var severities = []finding.Severity{finding.Error, finding.Warning, finding.Note}

// finish orders the list and sums it up.
func (p *Problems) finish() {
	slices.SortStableFunc(p.List, func(a, b Problem) int {
		return cmp.Compare(slices.Index(severities, a.Severity), slices.Index(severities, b.Severity))
	})
	p.Counts, p.List = map[finding.Code]int{}, append([]Problem{}, p.List...)
	for kind, n := range p.counted {
		p.Counts[kind.code] += n
		switch kind.severity {
		case finding.Error:
			p.Errors += n
		case finding.Warning:
			p.Warnings += n
		case finding.Note:
		}
	}
}
