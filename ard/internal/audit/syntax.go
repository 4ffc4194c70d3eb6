package audit

import (
	"bytes"
	"errors"
	"io"
	"unicode/utf8"

	"github.com/ardprobe/ardprobe/ard/internal/jsonview"
)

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
