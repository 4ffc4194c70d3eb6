package bundle

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/ardprobe/ardprobe/results/quality"
	"github.com/ardprobe/ardprobe/results/report"
)

// The members of report.json that are checked. docs/reproducing.md names them too.
var (
	// rowFigures follow from the rows and the run's record alone, whatever judged the rows.
	rowFigures = []string{
		"simulated", "partial", "date", "user_agent", "run", "counted_as", "first_probe", "last_probe",
		"totals", "not_serving", "unknown", "no_site", "opted_out", "well_known", "all_routes", "unseen",
		"routes", "overlap", "paths", "link_relations", "rank_bands", "tlds", "quality", "siblings", "frame_estimate",
	}
	// evidenceFigures also rest on how evidence is read, so only the same versions can repeat them.
	evidenceFigures = []string{
		"why_counts_differ", "units", "templates", "entry_types", "registry_claims", "publishers", "documents",
		"counting_rules", "listed_domains", "unseen_bounds", "trust", "x402_drift", "finds",
	}
	// wording is skipped within a figure.
	wording = []string{"description", "lacks", "source", "assumed"}
)

// checkFigures compares the bundle's report with the one that its rows give.
func (r *Result) checkFigures(claimed io.Reader, recomputed *report.Report) error {
	var text bytes.Buffer
	var all map[string]jsontext.Value
	if err := cmp.Or(report.WriteJSON(&text, recomputed), json.Unmarshal(text.Bytes(), &all, coding)); err != nil {
		return err
	}
	names := rowFigures
	if r.Record.Run.Versions() == quality.Versions() {
		names = slices.Concat(names, evidenceFigures)
	}
	// The entries at the well-known paths are counted anew, so they can move with those of a row.
	if r.Rejudged == 0 {
		names = slices.Concat(names, []string{"serving"})
	}
	figures := map[string]jsontext.Value{}
	for _, name := range names {
		if all[name] != nil {
			figures[name] = all[name]
		}
	}
	c := comparison{jsontext.NewDecoder(claimed, coding), func(difference string) { r.problem("%s %s", reportName, difference) }}
	if err := c.object(figures); err != nil {
		return err
	}
	for _, name := range names {
		if figures[name] != nil {
			r.problem("%s lacks %s", reportName, name)
		}
	}
	if _, err := c.claimed.ReadToken(); !errors.Is(err, io.EOF) {
		return errors.New("something follows its end")
	}
	return nil
}

// comparison reads a stranger's JSON as a stream, and reports each value that differs from ours.
// A member that only one side has is no difference.
type comparison struct {
	claimed *jsontext.Decoder
	differs func(string)
}

func (c comparison) value(ours jsontext.Value) error {
	switch kind := c.claimed.PeekKind(); {
	case kind != ours.Kind() && (kind == '{' || kind == '['):
		err := c.claimed.SkipValue()
		c.differs(fmt.Sprintf("has another kind of value at %s", c.claimed.StackPointer()))
		return err
	case kind == '{':
		var members map[string]jsontext.Value
		_ = json.Unmarshal(ours, &members, coding) // It is JSON of our own making.
		return c.object(members)
	case kind == '[':
		var items []jsontext.Value
		_ = json.Unmarshal(ours, &items, coding)
		return c.array(items)
	}
	got, err := c.claimed.ReadValue()
	if err == nil && !sameScalar(got, ours) {
		c.differs(fmt.Sprintf("has %.200s at %s, and the evidence gives %.200s", got, c.claimed.StackPointer(), ours))
	}
	return err
}

// object deletes from ours the members that it has compared.
func (c comparison) object(ours map[string]jsontext.Value) error {
	token, err := c.claimed.ReadToken()
	if err == nil && token.Kind() != '{' {
		return errors.New("it is no JSON object")
	}
	for err == nil {
		if token, err = c.claimed.ReadToken(); err != nil || token.Kind() == '}' {
			break
		}
		if name := token.String(); ours[name] == nil || slices.Contains(wording, name) {
			err = c.claimed.SkipValue()
		} else {
			err = c.value(ours[name])
			delete(ours, name)
		}
	}
	return err
}

func (c comparison) array(ours []jsontext.Value) error {
	_, err := c.claimed.ReadToken()
	n := 0
	for ; err == nil && c.claimed.PeekKind() != ']'; n++ {
		if n < len(ours) {
			err = c.value(ours[n])
		} else {
			err = c.claimed.SkipValue()
		}
	}
	if err != nil {
		return err
	}
	_, err = c.claimed.ReadToken()
	if n != len(ours) {
		c.differs(fmt.Sprintf("has %d items at %s, and the evidence gives %d", n, c.claimed.StackPointer(), len(ours)))
	}
	return err
}

// rounding allows for processors that round an interval's last digit in different ways.
const rounding = 1e-12

func sameScalar(a, b jsontext.Value) bool {
	if a.Kind() == '0' && b.Kind() == '0' {
		x, _ := strconv.ParseFloat(string(a), 64)
		y, _ := strconv.ParseFloat(string(b), 64)
		return math.Abs(x-y) <= rounding
	}
	return sameJSON(a, b)
}

// sameJSON ignores layout, the order of members and the spelling of escapes.
func sameJSON(a, b jsontext.Value) bool {
	if bytes.Equal(a, b) {
		return true
	}
	a, b = a.Clone(), b.Clone()
	return a.Canonicalize(coding) == nil && b.Canonicalize(coding) == nil && bytes.Equal(a, b)
}
