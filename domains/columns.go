package domains

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/unicode/norm"
)

// Cells are a row's other columns, in the order of Summary.Columns, with a tab between them. No cell
// holds a tab or a line break.
type Cells string

// At returns the cell of a column, from 0.
func (c Cells) At(column int) string {
	rest := string(c)
	for range column {
		_, rest, _ = strings.Cut(rest, "\t")
	}
	cell, _, _ := strings.Cut(rest, "\t")
	return cell
}

// misaligned stands for each cell of a row that has more cells than its header, since any may have slipped.
const misaligned = "(row with more cells than the header)"

// maxKeptColumns bounds the columns that are kept, since each JSON record may bring new ones.
const maxKeptColumns = 1000

// columnSet gathers the cells of one row at a time. Sources share a column if they share its heading.
type columnSet struct {
	headings []string
	places   map[string]int
	row      []string
}

// place returns noColumn once there are too many.
func (s *columnSet) place(heading string) int {
	key := strings.ToLower(heading)
	if place, known := s.places[key]; known {
		return place
	}
	if len(s.headings) == maxKeptColumns {
		return noColumn
	}
	if s.places == nil {
		s.places = map[string]int{}
	}
	s.places[key], s.headings = len(s.headings), append(s.headings, strings.Clone(heading))
	return len(s.headings) - 1
}

func (s *columnSet) set(place int, cell string) {
	if place == noColumn || cell == "" {
		return
	}
	for len(s.row) <= place {
		s.row = append(s.row, "")
	}
	s.row[place] = tidy(cell)
}

// take returns the row's cells, and starts the next row.
func (s *columnSet) take() Cells {
	cells := Cells(strings.Join(s.row, "\t"))
	s.row = s.row[:0]
	return cells
}

// tidy gives one spelling to texts that look alike.
func tidy(cell string) string {
	if !strings.ContainsFunc(cell, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return cell
	}
	cell = strings.ReplaceAll(strings.ToValidUTF8(cell, "\uFFFD"), "\u200b", "")
	return norm.NFC.String(strings.Join(strings.Fields(cell), " "))
}

// placeColumns gives each of a table's other columns its place in the set.
func (r *reader) placeColumns(table *layout, head []row) {
	table.titles = table.header
	if table.header.line == 0 {
		// A header of unknown headings is the fullest row above the first name.
		most := 1
		for _, above := range head {
			if isName(above.cell(table.name)) {
				break
			}
			if filled := len(table.columns(func(c int) bool { return above.cell(c) != "" })); filled >= most && filled > 1 && !slices.ContainsFunc(above.cells, isNumber) {
				table.titles, most = above, filled
			}
		}
	}
	table.places = make([]int, table.width)
	for column := range table.places {
		table.places[column] = noColumn
		heading, number := tidy(table.titles.cell(column)), "column "+strconv.Itoa(column+1)
		switch {
		case column == table.name, column == table.rank && !r.joining, table.titles.line > 0 && column >= len(table.titles.cells):
			continue
		case heading == "" && !slices.ContainsFunc(head, func(next row) bool { return next.cell(column) != "" }):
			continue
		case heading == "":
			heading = number
		case len(table.columns(func(c int) bool { return strings.EqualFold(table.titles.cell(c), table.titles.cell(column)) })) > 1:
			heading += " (" + number + ")"
		}
		table.places[column] = r.columns.place(heading)
	}
}

func (r *reader) keepCells(table *layout, next row) error {
	width := len(table.titles.cells)
	slipped := table.titles.line > 0 && len(next.cells) > width && !(row{cells: next.cells[width:]}).isBlank()
	if slipped && r.joining {
		return fmt.Errorf("line %d has more cells than the header, so its columns are in doubt; put quotes round any cell that holds the separator", next.line)
	}
	for column, place := range table.places {
		if slipped {
			r.columns.set(place, misaligned)
		} else {
			r.columns.set(place, next.cell(column))
		}
	}
	return nil
}

// keepMember keeps a member of a JSON record, if it is a text, a number or a truth value.
func (s *columnSet) keepMember(name []byte, value jsontext.Value) {
	switch value.Kind() {
	case '"':
		text, _ := jsontext.AppendUnquote(nil, value)
		s.set(s.place(tidy(string(name))), string(bytes.TrimSpace(text)))
	case '0', 't', 'f':
		s.set(s.place(tidy(string(name))), string(value))
	}
}

// ReadTable reads a list for its other columns. Unlike Read, it emits a name as often as the list has
// it, and keeps a column of ranks among the cells. columns are those that the list has shown so far.
func ReadTable(ctx context.Context, source Source, column string, emit func(entry Entry, columns []string) error) (Summary, error) {
	r := &reader{options: Options{Column: column, KeepCells: true}, joining: true}
	r.accept = func(entry Entry) error {
		r.summary.Emitted++
		return emit(entry, r.columns.headings)
	}
	err := r.readSource(ctx, source)
	r.summary.Columns = r.columns.headings
	return r.summary, err
}

// ErrNoSuchColumn is wrapped by the error of FindColumn for a name that fits no heading.
var ErrNoSuchColumn = errors.New("no column is called")

// FindColumn returns the place of the heading that a user means. Letter case, spaces and punctuation count
// only where they tell two headings apart, and "3" stands for "column 3".
func FindColumn(headings []string, given string) (int, error) {
	given = tidy(given)
	if place := slices.IndexFunc(headings, func(heading string) bool { return strings.EqualFold(heading, given) }); place >= 0 {
		return place, nil
	}
	found, key := noColumn, headingKey(given)
	for place, heading := range headings {
		plain, _, _ := strings.Cut(heading, " (column ")
		if key == "" || !slices.Contains([]string{key, "column" + key}, headingKey(plain)) {
			continue
		}
		if found != noColumn {
			return 0, fmt.Errorf("%s could be %s or %s: give one of them in full", quote(given), quote(headings[found]), quote(heading))
		}
		found = place
	}
	if found == noColumn {
		return 0, fmt.Errorf("%w %s", ErrNoSuchColumn, quote(given))
	}
	return found, nil
}
