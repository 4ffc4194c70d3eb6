package check

import (
	"slices"

	"github.com/ardprobe/ardprobe/ard/finding"
	"github.com/ardprobe/ardprobe/internal/plain"
)

func (p *Problems) summary() string {
	if p.Errors+p.Warnings == 0 {
		return "no errors or warnings"
	}
	return plain.Count(p.Errors, "error") + ", " + plain.Count(p.Warnings, "warning")
}

func (p *Problems) writeFirst(out *page) {
	if p.Errors+p.Warnings > 0 {
		out.section("Fix first")
		writeGroup(out, p.List[:1])
	}
}

// writeProblems lists a few problems of each code.
func (p *Problems) writeProblems(out *page) {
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
func writeGroup(out *page, group []Problem) {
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
