// Package audit collects the findings about one body and turns them into a report.
package audit

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"unicode/utf8"

	"github.com/ardprobe/ardprobe/ard/finding"
	"github.com/ardprobe/ardprobe/ard/internal/jsonview"
)

// Standards is a set of the verdicts other than spec, which follows from the severity.
type Standards uint8

// The members of the set.
const (
	Tool Standards = 1 << iota
	Catalog
)

// Rule is what a finding has apart from its place and its message.
type Rule struct {
	Code     finding.Code
	Severity finding.Severity
	Fails    Standards
}

// Error returns a rule that fails the spec verdict and those given.
func Error(code finding.Code, fails Standards) Rule { return Rule{code, finding.Error, fails} }

// Warning returns a rule that fails no verdict.
func Warning(code finding.Code) Rule { return Rule{Code: code, Severity: finding.Warning} }

// Failing returns the rule for a case that the tool or AI Catalog judges differently.
func (r Rule) Failing(fails Standards) Rule {
	r.Fails = fails
	return r
}

func (r Rule) standards() []finding.Standard {
	var all []finding.Standard
	if r.Severity == finding.Error {
		all = append(all, finding.Spec)
	}
	if r.Fails&Tool != 0 {
		all = append(all, finding.Tool)
	}
	if r.Fails&Catalog != 0 {
		all = append(all, finding.AICatalog)
	}
	return all
}

// Log is told of each fault, and makes a report. Its zero value is ready for use.
type Log struct {
	// Nested, while it is set, is the rule that every error and warning is recorded under. Notes are dropped.
	Nested *Rule

	counts           map[finding.Code]int
	listed           []placed
	errors, warnings int
	failed           Standards
}

type placed struct {
	finding.Finding
	offset int
}

// Add records a fault at the start of a value. The message is formatted only if the finding is listed.
func (l *Log) Add(rule Rule, at jsonview.Value, format string, args ...any) {
	own := rule.Code
	if l.Nested != nil {
		if rule.Severity == finding.Note {
			return
		}
		rule = *l.Nested
	}
	l.failed |= rule.Fails
	switch rule.Severity {
	case finding.Error:
		l.errors++
	case finding.Warning:
		l.warnings++
	case finding.Note:
	}
	if l.counts == nil {
		l.counts = map[finding.Code]int{}
	}
	if l.counts[rule.Code]++; l.counts[rule.Code] <= finding.MaxPerCode {
		f := finding.Finding{Code: rule.Code, Severity: rule.Severity, Message: fmt.Sprintf(format, args...), Fails: rule.standards()}
		if own != rule.Code {
			f.Message = "in a nested catalog (" + string(own) + "): " + f.Message
		}
		l.listed = append(l.listed, placed{f, at.Offset})
	}
}

// Verdict returns the verdict of one standard.
func (l *Log) Verdict(standard Standards) finding.Verdict { return verdict(l.failed&standard == 0) }

func verdict(passed bool) finding.Verdict {
	if passed {
		return finding.Pass
	}
	return finding.Fail
}

// Report places the findings in body. Of the verdicts it sets only Spec.
func (l *Log) Report(body []byte) finding.Report {
	report := finding.Report{
		Verdicts: finding.Verdicts{Spec: verdict(l.errors == 0)},
		Errors:   l.errors,
		Warnings: l.warnings,
		Counts:   make(map[finding.Code]int, len(l.counts)),
		Findings: make([]finding.Finding, len(l.listed)),
	}
	for code, count := range l.counts {
		report.Counts[code] = count
		report.Omitted += max(0, count-finding.MaxPerCode)
	}
	slices.SortStableFunc(l.listed, func(a, b placed) int { return cmp.Compare(a.offset, b.offset) })
	locator := jsonview.NewLocator(body)
	defer locator.Close()
	for i, p := range l.listed {
		p.Line, p.Column = locator.Position(p.offset)
		p.Pointer = locator.Pointer(p.offset)
		report.Findings[i] = p.Finding
	}
	return report
}

// JSON is the rule that a body is UTF-8 JSON with no BOM.
var JSON = Error("json", Tool|Catalog)

// Encoding records the faults that parsing overlooks, in a body that parsed.
func (l *Log) Encoding(rule Rule, body []byte) {
	if bytes.HasPrefix(body, []byte(jsonview.BOM)) {
		l.Add(rule, jsonview.Value{}, "the file starts with a byte order mark; save it as UTF-8 without one")
	}
	if utf8.Valid(body) {
		return
	}
	for at := 0; ; {
		char, size := utf8.DecodeRune(body[at:])
		if char == utf8.RuneError && size == 1 {
			l.Add(rule, jsonview.Value{Offset: at}, "byte 0x%02X is not UTF-8; save the file as UTF-8", body[at])
			return
		}
		at += size
	}
}

// Syntax records why a body did not parse.
func (l *Log) Syntax(rule Rule, body []byte, fault *jsonview.SyntaxError) {
	at, start := jsonview.Value{Offset: fault.Offset}, jsonview.Body(body).Raw
	switch {
	case errors.Is(fault.Cause, jsonview.ErrTooDeep):
		l.Add(rule, at, "arrays and objects nest more than %d deep; flatten them", jsonview.MaxDepth)
	case errors.Is(fault.Cause, jsonview.ErrEmpty):
		l.Add(rule, at, "the file is empty; write a JSON object in it")
	case errors.Is(fault.Cause, io.ErrUnexpectedEOF):
		l.Add(rule, at, "the JSON stops short; close every string, array and object")
	case bytes.HasPrefix(start, []byte("\xff\xfe")), bytes.HasPrefix(start, []byte("\xfe\xff")):
		l.Add(rule, at, "the file is UTF-16; save it as UTF-8")
	case bytes.HasPrefix(start, []byte("```")):
		l.Add(rule, at, "the file is wrapped in a Markdown code fence; remove the fence")
	case bytes.HasPrefix(start, []byte("<")):
		l.Add(rule, at, "the file is HTML or XML; give the JSON document itself")
	default:
		l.Add(rule, at, "not JSON: %v; correct the syntax here (JSON has no comments, trailing commas or single quotes)", fault.Cause)
	}
}
