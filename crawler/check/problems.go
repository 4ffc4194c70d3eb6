package check

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ardprobe/ardprobe/ard/finding"
)

// Problem is something to fix.
type Problem struct {
	Severity finding.Severity `json:"severity"`
	Code     finding.Code     `json:"code"`
	// Where is a URL or, for a fault of one entry, its identifier.
	Where string `json:"where"`
	// Line, Column and Pointer are set for a fault inside a document.
	Line    int    `json:"line,omitempty"`
	Column  int    `json:"column,omitempty"`
	Pointer string `json:"pointer,omitempty"`
	Message string `json:"message"`
}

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

func (p Problem) kind() problemKind { return problemKind{p.Severity, p.Code} }

func (p *Problems) add(problem Problem) {
	if p.count(problem.kind(), 1); p.listed[problem.kind()] < finding.MaxPerCode {
		p.listed[problem.kind()]++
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
	p.add(Problem{Severity: finding.Error, Code: code, Where: where, Message: fmt.Sprintf(format, args...)})
}

func (p *Problems) warnf(code finding.Code, where, format string, args ...any) {
	p.add(Problem{Severity: finding.Warning, Code: code, Where: where, Message: fmt.Sprintf(format, args...)})
}

// addFindings takes the validator's report on a document. change, if not nil, may alter each problem.
func (p *Problems) addFindings(where string, report finding.Report, change func(*Problem)) {
	listed := map[finding.Code]int{}
	for _, f := range report.Findings {
		problem := Problem{f.Severity, f.Code, where, f.Line, f.Column, f.Pointer, f.Message}
		if change != nil {
			change(&problem)
		}
		p.add(problem)
		if listed[f.Code]++; listed[f.Code] == finding.MaxPerCode {
			p.count(problem.kind(), report.Counts[f.Code]-finding.MaxPerCode)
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
