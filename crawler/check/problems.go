package check

import (
	"cmp"
	"slices"

	"github.com/ardprobe/ardprobe/ard/finding"
	"github.com/ardprobe/ardprobe/internal/plain"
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
	p.count(kindOf(problem), 1)
	if p.listed[kindOf(problem)] < finding.MaxPerCode {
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

// codeNotSeen is that of a request whose answer does not tell what is there.
const codeNotSeen finding.Code = "not-seen"

// OnlyUnseen reports whether the site kept us from looking, and nothing else is wrong: no other error and, if
// warnings count, no other warning.
func (p *Problems) OnlyUnseen(warningsCount bool) (unseen bool) {
	for kind := range p.counted {
		if kind.severity == finding.Error || kind.severity == finding.Warning && warningsCount {
			if unseen = kind.code == codeNotSeen; !unseen {
				break
			}
		}
	}
	return unseen
}

func (p *Problems) summary() string {
	if p.Errors+p.Warnings == 0 {
		return "no errors or warnings"
	}
	return plain.Count(p.Errors, "error") + ", " + plain.Count(p.Warnings, "warning")
}

func (p *Problems) writeFirst(out *terminal) {
	if p.Errors+p.Warnings > 0 {
		out.section("Fix first")
		writeGroup(out, p.List[:1])
	}
}

// writeProblems lists a few problems of each code.
func (p *Problems) writeProblems(out *terminal) {
	if len(p.List) == 1 && p.Errors+p.Warnings == 1 {
		return
	}
	titles := map[finding.Severity]string{finding.Error: "Errors", finding.Warning: "Warnings", finding.Note: "Notes, for the AI Catalog format only"}
	done := map[problemKind]bool{}
	for i, first := range p.List {
		if i == 0 || p.List[i-1].Severity != first.Severity {
			out.section(titles[first.Severity])
		}
		if done[kindOf(first)] {
			continue
		}
		done[kindOf(first)] = true
		group := slices.DeleteFunc(slices.Clone(p.List[i:]), func(other Problem) bool { return kindOf(other) != kindOf(first) })
		group = group[:min(len(group), shownPerCode)]
		writeGroup(out, group)
		if rest := p.counted[kindOf(first)] - len(group); rest > 0 {
			out.line(1, "%s: %d more; see --json", first.Code, rest)
		}
	}
}

// writeGroup says each message once, and under it each document once.
func writeGroup(out *terminal, group []Problem) {
	said := map[string]bool{}
	for _, first := range group {
		if said[first.Message] {
			continue
		}
		said[first.Message] = true
		out.line(1, "%s: %s", first.Code, first.Message)
		where := ""
		for _, problem := range group {
			if problem.Message != first.Message {
				continue
			}
			if problem.Where != where {
				where = problem.Where
				out.line(3, "at %s", where)
			}
			switch {
			case problem.Line > 0 && problem.Pointer != "":
				out.line(4, "%s, line %d, column %d", problem.Pointer, problem.Line, problem.Column)
			case problem.Line > 1 || problem.Column > 1:
				out.line(4, "line %d, column %d", problem.Line, problem.Column)
			case problem.Pointer != "":
				out.line(4, "%s", problem.Pointer)
			}
		}
	}
}
