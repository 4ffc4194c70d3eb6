package entries

import (
	"io"
	"net/url"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/ardprobe/ardprobe/ard"
	"github.com/ardprobe/ardprobe/ard/finding"
)

// lenient reads what package ard reads, and replaces invalid UTF-8 on writing.
var lenient = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true), json.Deterministic(true))

// Entry is the copy that stands for an identifier, and where it came from.
type Entry struct {
	// Change is set by Listing.Since only, and Reason only for a removal.
	Change Change `json:"change,omitempty"`
	Reason Reason `json:"reason,omitempty"`
	// Identifier is in its normal form, and Publisher is in lower case.
	Identifier string `json:"identifier"`
	Publisher  string `json:"publisher"`
	// Normal is the entry with today's prefix and media type, and an absolute URL.
	Normal    jsontext.Value `json:"entry"`
	Published jsontext.Value `json:"published"`
	Source
	// Depth is the number of catalogs around the one that holds the entry.
	Depth int `json:"depth"`
	Checks
	// Run is the ID of the run that the listing reflects.
	Run uint64 `json:"run"`
	// Refused is set only under Options.Unverified.
	Refused   Reason `json:"refused,omitempty"`
	Simulated bool   `json:"simulated,omitzero"`

	Key ard.Key `json:"-"`
}

// Fields reads the members of the normal entry.
func (e *Entry) Fields() ard.Fields { return ard.Entry{Raw: e.Normal}.Fields() }

func (l *Listing) entry(c *entryCopy) *Entry {
	e := &Entry{
		Identifier: ard.NormalIdentifier(c.identifier), Publisher: ard.Publisher(c.identifier),
		Normal: normalise(c.Entry, c.from.URL), Published: c.Raw, Source: c.from.Source,
		Depth: c.depth, Refused: c.refused, Run: l.run.ID, Simulated: l.run.Simulated, Key: c.key,
	}
	if len(c.from.Checks) > 0 {
		e.Checks = c.from.Checks[hashOf(c.Raw)]
	}
	return e
}

// members are those of a JSON object. Of a repeated name the last counts, as in package ard.
type members map[string]jsontext.Value

// normalise cannot fail, since package ard has read the entry as an object.
func normalise(entry ard.Entry, base string) jsontext.Value {
	fields := entry.Fields()
	m := members{}
	_ = json.Unmarshal(entry.Raw, &m, lenient)
	set := func(name, text string) {
		if text != "" {
			m[name], _ = jsontext.AppendQuote(nil, text)
		}
	}
	set("identifier", ard.NormalIdentifier(fields.Identifier))
	set("type", ard.NormalType(fields.Type))
	set("url", absolute(fields.URL, base))
	if fields.Type != "" {
		delete(m, "mediaType")
	}
	normal, _ := json.Marshal(m, lenient)
	return normal
}

// absolute leaves a reference as it is, unless it is a relative URL.
func absolute(reference, base string) string {
	relative, err := url.Parse(strings.TrimSpace(reference))
	if err != nil || reference == "" || relative.IsAbs() {
		return reference
	}
	from, err := url.Parse(base)
	if err != nil {
		return reference
	}
	return from.ResolveReference(relative).String()
}

// Finding is a fault in an entry as published.
type Finding struct {
	Code     finding.Code     `json:"code"`
	Severity finding.Severity `json:"severity"`
	// Pointer is an RFC 6901 pointer into the entry.
	Pointer string `json:"pointer"`
	Message string `json:"message"`
}

// Findings validates the entry as published.
func (e *Entry) Findings() []Finding {
	var findings []Finding
	for _, f := range validate(e.Published, ard.Origin{Domain: e.Domain}).Findings {
		if pointer, inEntry := strings.CutPrefix(f.Pointer, "/entries/0"); inEntry {
			findings = append(findings, Finding{f.Code, f.Severity, pointer, f.Message})
		}
	}
	return findings
}

func validate(entry []byte, origin ard.Origin) finding.Report {
	return ard.Validate(ard.Parse(slices.Concat([]byte(`{"entries":[`), entry, []byte(`]}`))), origin)
}

// writeJSON writes the entry, with its findings, as one line of JSON.
func (e *Entry) writeJSON(w io.Writer) error {
	return writeLine(w, struct {
		*Entry
		Findings []Finding `json:"findings"`
	}{e, e.Findings()})
}

// writeJSON writes the omission as one line of JSON.
func (o Omission) writeJSON(w io.Writer) error { return writeLine(w, o) }

func writeLine[T any](w io.Writer, value T) error {
	line, err := json.Marshal(value, lenient)
	if err == nil {
		_, err = w.Write(append(line, '\n'))
	}
	return err
}
