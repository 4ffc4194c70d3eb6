package export

import (
	"encoding/json"
	"io"
	"strconv"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
)

// jsonWriter leaves out the members that would be empty.
type jsonWriter[T any] struct {
	w io.Writer
	// start, if set, appends an object, to which the columns are added.
	start   func([]byte, *T) ([]byte, error)
	columns []column[T]
	line    []byte
}

func (j *jsonWriter[T]) Write(line *T) (err error) {
	b := j.line[:0]
	b = append(b, '{')
	if j.start != nil {
		if b, err = j.start(b[:0], line); err != nil {
			return err
		}
		b = b[:len(b)-1]
	}
	for i := range j.columns {
		if c := j.columns[i].read(line); c.filled {
			if len(b) > 1 {
				b = append(b, ',')
			}
			b = appendCell(appendName(b, "", j.columns[i].name), j.columns[i].kind, c)
		}
	}
	b = append(b, '}', '\n')
	j.line = b
	_, err = j.w.Write(j.line)
	return err
}

func (j *jsonWriter[T]) Close() error { return nil }

func appendCell(b []byte, kind kind, c cell) []byte {
	switch kind {
	case foreignText, prose:
		return appendText(b, ":", c.text)
	case ownText, moment:
		return appendName(b, ":", field(kind, c))
	default:
		return append(append(b, ':'), field(kind, c)...)
	}
}

// AppendJSON appends a row of the run as one JSON object. What every row has is spelled out here, because
// reflection would take most of an export's time.
func AppendJSON(b []byte, row *results.Row, run *results.Run) ([]byte, error) {
	b = appendText(b, `{"domain":`, row.Domain)
	if row.Rank != 0 {
		b = appendNumber(b, `,"rank":`, int64(row.Rank))
	}
	b = appendName(b, `,"status":`, row.Status.String())
	if reason := row.Reason(); reason != evidence.NoReason {
		b = appendName(b, `,"reason":`, reason.String())
	}
	if row.Host != "" {
		b = appendText(b, `,"host":`, row.Host)
	}
	b = appendNumber(b, `,"entries":`, int64(row.Entries))
	if entriesIncomplete(row) {
		b = append(b, `,"entries_incomplete":true`...)
	}
	b = row.ProbedAt.UTC().AppendFormat(append(b, `,"probed_at":"`...), time.RFC3339)
	b = append(b, `","routes":{`...)
	for route := range run.KnownRoutes.Set().All() {
		b = append(appendRoute(b, row, route), ',')
	}
	b[len(b)-1] = '}'
	b = appendText(b, `,"worker":`, row.Worker)
	if run.Simulated {
		b = append(b, `,"simulated":true`...)
	}
	if len(row.Sources) == 0 && row.Quality == nil && len(row.Siblings) == 0 && row.ListedAlone == nil {
		return append(b, '}'), nil
	}
	object, err := json.Marshal(details{row.Sources, qualityOf(row.Quality), row.Siblings, row.ListedAlone})
	if err != nil {
		return nil, err
	}
	return append(append(b, ','), object[len("{"):]...), nil
}

// routeStarts holds each route's member as far as its outcome.
var routeStarts = func() (starts [evidence.RouteCount][results.OutcomeCount][]byte) {
	for route := range evidence.RouteCount {
		for outcome := range results.OutcomeCount {
			starts[route][outcome] = appendName(appendName(nil, "", route.String()), `:{"outcome":`, outcome.String())
		}
	}
	return starts
}()

func appendRoute(b []byte, row *results.Row, route evidence.Route) []byte {
	b = append(b, routeStarts[route][row.Outcomes[route]]...)
	if row.Outcomes[route] != results.Found {
		return append(appendName(b, `,"reason":`, row.Reasons[route].String()), '}')
	}
	first, entries := row.RouteSource(route)
	b = appendText(b, `,"url":`, first.URL)
	b = appendNumber(b, `,"entries":`, int64(entries))
	return append(appendName(b, `,"sha256":`, first.SHA256.String()), '}')
}

// appendName is for our own names, which need no escapes.
func appendName(b []byte, lead, name string) []byte {
	return append(append(append(append(b, lead...), '"'), name...), '"')
}

func appendText(b []byte, lead, text string) []byte {
	// The only error is for invalid UTF-8, which has then been replaced.
	b, _ = jsontext.AppendQuote(append(b, lead...), text)
	return b
}

func appendNumber(b []byte, lead string, n int64) []byte {
	return strconv.AppendInt(append(b, lead...), n, 10)
}

// details are the members that few rows have.
type details struct {
	Sources     []results.Source        `json:"sources,omitempty"`
	Quality     *quality                `json:"quality,omitempty"`
	Siblings    []results.SiblingResult `json:"siblings,omitempty"`
	ListedAlone *results.ListedPaths    `json:"listed_name_alone,omitempty"`
}

type quality struct {
	Ladder        map[results.Rung]results.Grade `json:"ladder"`
	Findings      []results.FindingCount         `json:"findings"`
	NestedEntries int                            `json:"nested_entries"`
	NestedUnseen  int                            `json:"nested_unseen"`
}

func qualityOf(q *results.Quality) *quality {
	if q == nil {
		return nil
	}
	ladder := map[results.Rung]results.Grade{}
	for rung := range results.RungCount {
		ladder[rung] = q.Ladder[rung]
	}
	return &quality{ladder, append([]results.FindingCount{}, q.Findings...), q.NestedEntries, q.NestedUnseen}
}
