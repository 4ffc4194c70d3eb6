package domains

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	json "github.com/go-json-experiment/json/v1"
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

var jsonMember = regexp.MustCompile(`(?m)^[\s\[{]*"\w+"\s*:`)

// hasJSONMember keeps broken JSON from being read as a table, which would give some of its names only.
func hasJSONMember(head []byte) bool {
	return jsonMember.Match(head[:min(len(head), 4<<10)])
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
	data, err := readWhole(text)
	if err != nil {
		return err
	}
	array := jsontext.NewDecoder(bytes.NewBuffer(data), lenient...)
	_, err = array.ReadToken()
	for position := 1; err == nil && array.PeekKind() != ']'; position++ {
		var record jsontext.Value
		if record, err = array.ReadValue(); err == nil {
			if err := r.takeRecord(position, record); err != nil {
				return err
			}
		}
	}
	if err == nil && string(bytes.TrimSpace(array.UnreadBuffer())) != "]" {
		err = errors.New("text follows the array")
	}
	if err != nil {
		return badJSON(err)
	}
	return nil
}

// nameMembers may hold a record's names: our own, which comes before the others, then those of
// lists of organisations, crt.sh and Cert Spotter.
var nameMembers = []string{"domain", "domains", "name_value", "dns_names"}

// takeRecord counts the names in a JSON string, or in an object that perhaps has "rank" too.
func (r *reader) takeRecord(line int, record []byte) error {
	keys := nameMembers
	if r.options.Column != "" {
		keys = []string{r.options.Column}
	}
	if r.options.KeepCells {
		r.records.other = func(name []byte, value jsontext.Value) {
			is := func(key string) bool { return strings.EqualFold(string(name), key) }
			if (value.Kind() != '"' || !slices.ContainsFunc(keys, is)) && (r.joining || !is("rank")) {
				r.columns.keepMember(name, value)
			}
		}
	}
	names, rank, reason := r.records.decode(record, keys)
	cells := r.columns.take()
	if errors.Is(reason, ErrMembers) {
		return fmt.Errorf("line %d: %w", line, reason)
	} else if reason != nil {
		r.skip(line, string(record), reason)
	}
	for _, name := range names {
		if err := r.takeCell(line, name, cells, strings.Trim(string(rank), `"`), rank != nil); err != nil {
			return err
		}
	}
	return nil
}

// recordDecoder picks the names and the rank from each record, and keeps its buffers from one to the next.
type recordDecoder struct {
	text    bytes.Buffer
	tokens  jsontext.Decoder
	name    []byte
	names   []string
	members []member
	// other, if set, is shown every member.
	other func(name []byte, value jsontext.Value)
}

var lenient = []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}

// decode takes the names from the first of keys, or else from the only other that has any. They last
// until the next call.
func (d *recordDecoder) decode(record []byte, keys []string) (names []string, rank []byte, err error) {
	d.reset(record)
	d.members = append(d.members[:0], member{name: "rank"})
	for _, key := range keys {
		d.members = append(d.members, member{name: key})
	}
	chosen, others := &d.members[1], d.members[2:]
	switch first, err := d.tokens.ReadToken(); {
	case err == nil && first.Kind() == '"':
		chosen.value = record
	case err != nil || first.Kind() != '{' || d.readMembers(record) != nil:
		return nil, nil, errNotRecord
	}
	if d.tokens.InputOffset() != int64(len(record)) {
		return nil, nil, errNotRecord
	}
	if chosen.value == nil {
		for _, other := range others {
			if kind := other.value.Kind(); kind != '"' && kind != '[' {
				continue
			}
			if chosen.value != nil {
				return nil, nil, fmt.Errorf("%w: %s or %s", ErrMembers, quote(chosen.name), quote(other.name))
			}
			*chosen = other
		}
	}
	if chosen.value == nil {
		// The member is there but null, so the record has no name, and no other member is to blame.
		if i := slices.IndexFunc(others, func(m member) bool { return m.value.Kind() == 'n' }); i >= 0 {
			*chosen = others[i]
		}
	}
	if kind := chosen.value.Kind(); kind != '"' && kind != '[' && kind != 'n' {
		return nil, nil, fmt.Errorf("%w %s", ErrMember, quote(chosen.name))
	}
	return d.split(chosen.value), d.members[0].value, nil
}

func (d *recordDecoder) reset(text []byte) {
	d.text = *bytes.NewBuffer(text)
	d.tokens.Reset(&d.text, lenient...)
}

// split gives the lines of a well-formed string, or of each string in an array. What holds no name
// still gives a text, so that it is counted as skipped.
func (d *recordDecoder) split(value jsontext.Value) []string {
	d.names = d.names[:0]
	add := func(item jsontext.Value) {
		if kind := item.Kind(); kind != '"' && kind != 'n' {
			d.names = append(d.names, string(item))
			return
		}
		for line := range strings.Lines(string(d.unquote(item))) {
			if line = strings.TrimSpace(line); line != "" {
				d.names = append(d.names, line)
			}
		}
	}
	if value.Kind() != '[' {
		add(value)
	} else {
		d.reset(value)
		_, _ = d.tokens.ReadToken()
		for d.tokens.PeekKind() != ']' {
			item, err := d.tokens.ReadValue()
			if err != nil {
				break
			}
			add(item)
		}
	}
	if len(d.names) == 0 {
		d.names = append(d.names, "")
	}
	return d.names
}

// member is the last value under a name or, failing that, under the name in another letter case.
type member struct {
	name  string
	value jsontext.Value
	exact bool
}

func (d *recordDecoder) readMembers(record []byte) error {
	for d.tokens.PeekKind() == '"' {
		quoted, err := d.tokens.ReadValue()
		if err != nil {
			return err
		}
		name := d.unquote(quoted)
		value, err := d.tokens.ReadValue()
		if err != nil {
			return err
		}
		if d.other != nil {
			d.other(name, value)
		}
		// The decoder's own slice is valid only until the next read.
		end := int(d.tokens.InputOffset())
		for i := range d.members {
			m := &d.members[i]
			if exact := string(name) == m.name; exact || !m.exact && strings.EqualFold(string(name), m.name) {
				m.value, m.exact = record[end-len(value):end], exact
			}
		}
	}
	_, err := d.tokens.ReadToken()
	return err
}

// unquote gives nothing for null, and replaces invalid UTF-8. The result lasts until the next call.
func (d *recordDecoder) unquote(quoted []byte) []byte {
	d.name, _ = jsontext.AppendUnquote(d.name[:0], quoted)
	return d.name
}

// readWhole gives a JSON document that is not read line by line.
func readWhole(text io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(text, maxJSON+1))
	if len(data) > maxJSON {
		return nil, fmt.Errorf("the JSON is over the limit of %d MiB; use CSV or JSON lines, as 'ardprobe export' writes them", maxJSON>>20)
	}
	return data, err
}

func badJSON(err error) error {
	return fmt.Errorf("not a report, an array of domains or JSON lines: %w", err)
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
	data, err := readWhole(text)
	if err != nil {
		return err
	}
	var doc report
	if err := json.Unmarshal(data, &doc); err != nil {
		return badJSON(err)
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
		if err := r.takeCell(i+1, name, "", "", false); err != nil {
			return err
		}
	}
	return nil
}
