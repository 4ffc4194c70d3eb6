package domains

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// maxJSON bounds a report or an array. JSON lines have no such limit.
const maxJSON = 64 << 20

var errNotRecord = errors.New("not a JSON object or string")

// isJSONLines reports whether the first line is a whole object, and not a report on one line.
func isJSONLines(start []byte) bool {
	if end := bytes.IndexAny(start, "\r\n"); end >= 0 {
		start = start[:end]
	}
	var members map[string]json.RawMessage
	return json.Unmarshal(start, &members) == nil && members != nil && members["serving"] == nil
}

func isJSONArray(start []byte) bool {
	rest, found := bytes.CutPrefix(start, []byte("["))
	return found && bytes.IndexAny(bytes.TrimSpace(rest), `"{]`) == 0
}

var jsonMember = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^[\s\[{]*"\w+"\s*:`) })

// hasJSONMember keeps broken JSON from being read as a table, which would give some of its names only.
func hasJSONMember(head []byte) bool {
	return jsonMember().Match(head[:min(len(head), 4<<10)])
}

func (r *reader) readJSONLines(text io.Reader) error {
	lines := newLineScanner(text)
	for lines.Scan() {
		if line := bytes.TrimSpace(lines.Bytes()); len(line) > 0 {
			if err := r.takeRecord(lines.number, line); err != nil {
				return err
			}
		}
	}
	return lines.Err()
}

func (r *reader) readJSONArray(text io.Reader) error {
	var records []json.RawMessage
	if err := decodeWhole(text, &records); err != nil {
		return err
	}
	for i, record := range records {
		if err := r.takeRecord(i+1, record); err != nil {
			return err
		}
	}
	return nil
}

// takeRecord counts a JSON string, or an object with "domain" and perhaps "rank".
func (r *reader) takeRecord(line int, record []byte) error {
	name, rank, reason := decodeRecord(record, cmp.Or(r.options.Column, "domain"))
	switch {
	case reason != nil:
		r.skip(line, string(record), reason)
	case rank != nil:
		return r.takeRanked(line, name, strings.Trim(string(rank), `"`))
	default:
		return r.takeCell(line, name)
	}
	return nil
}

func decodeRecord(record []byte, key string) (name string, rank json.RawMessage, err error) {
	if record[0] == '"' && json.Unmarshal(record, &name) == nil {
		return name, nil, nil
	}
	var members map[string]json.RawMessage
	if json.Unmarshal(record, &members) != nil {
		return "", nil, errNotRecord
	}
	if json.Unmarshal(member(members, key), &name) != nil {
		return "", nil, fmt.Errorf("no text in a member %s; --column names another", quote(key))
	}
	return name, member(members, "rank"), nil
}

func member(members map[string]json.RawMessage, key string) json.RawMessage {
	if value, found := members[key]; found {
		return value
	}
	for other, value := range members {
		if strings.EqualFold(other, key) {
			return value
		}
	}
	return nil
}

// report is the part of a probe-DATE.json that names its domains.
type report struct {
	Totals struct {
		Domains *int `json:"domains"`
	} `json:"totals"`
	Serving []struct {
		Domain string `json:"domain"`
	} `json:"serving"`
	NotServing []string `json:"not_serving"`
	Unknown    []string `json:"unknown"`
	NoSite     []string `json:"no_site"`
	OptedOut   []string `json:"opted_out"`
}

func (r *reader) readReport(text io.Reader) error {
	var doc report
	if err := decodeWhole(text, &doc); err != nil {
		return err
	}
	if doc.Totals.Domains == nil {
		return errors.New(`this JSON is not a report, as it has no "totals.domains"; a list in JSON is an array, or one object a line`)
	}
	var names []string
	for _, serving := range doc.Serving {
		names = append(names, serving.Domain)
	}
	names = slices.Concat(names, doc.NotServing, doc.Unknown, doc.NoSite, doc.OptedOut)
	// To probe only the names that a large report keeps, its publishers, would show adoption near 100%.
	if len(names) != *doc.Totals.Domains {
		return fmt.Errorf("the report counts %d domains but names %d; get the whole list from its store with 'ardprobe export --format csv'",
			*doc.Totals.Domains, len(names))
	}
	for i, name := range names {
		if err := r.takeCell(i+1, name); err != nil {
			return err
		}
	}
	return nil
}

func decodeWhole[T report | []json.RawMessage](text io.Reader, into *T) error {
	data, err := io.ReadAll(io.LimitReader(text, maxJSON+1))
	if err != nil {
		return err
	}
	if len(data) > maxJSON {
		return fmt.Errorf("the JSON is over the limit of %d MiB; use CSV or JSON lines, as 'ardprobe export' writes them", maxJSON>>20)
	}
	if err := json.Unmarshal(data, into); err != nil {
		return fmt.Errorf("not a report, an array of domains or JSON lines: %w", err)
	}
	return nil
}
