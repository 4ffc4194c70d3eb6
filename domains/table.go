package domains

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// headRows is how many rows are looked at to find a table's header and columns.
const headRows = 500

var (
	errAboveHeader  = errors.New("above the table")
	errSourceNote   = errors.New("a note of the table's source")
	errCommentedOut = errors.New("the row starts with #")
)

// row is a line of a table. A plain list is a table of one column.
type row struct {
	line  int
	cells []string
}

// rowSource yields rows until told to stop. It may reuse a row's cells for the next.
type rowSource func(yield func(row) bool) error

func (r row) cell(column int) string {
	if column == noColumn || column >= len(r.cells) {
		return ""
	}
	return strings.TrimSpace(r.cells[column])
}

func (r row) isBlank() bool {
	return !slices.ContainsFunc(r.cells, func(cell string) bool { return strings.TrimSpace(cell) != "" })
}

var spreadsheetErrors = []string{"#N/A", "#REF!", "#VALUE!", "#DIV/0!", "#NAME?", "#NUM!", "#NULL!"}

func (r row) isComment() bool {
	first := r.cell(0)
	return strings.HasPrefix(first, "#") && !slices.Contains(spreadsheetErrors, first)
}

func (r row) hasName() bool {
	return !r.isComment() && slices.ContainsFunc(r.cells, isName)
}

// tableHead gathers a table's first rows.
type tableHead struct {
	rows []row
	size int
}

// add keeps r, unless it is blank or a comment that cannot be a header, as "#,Domain" is.
func (h *tableHead) add(r row) (full bool) {
	if r.isBlank() || r.isComment() && len(r.cells) == 1 && r.headings("") == 0 {
		return false
	}
	h.rows = append(h.rows, row{r.line, slices.Clone(r.cells)})
	for _, cell := range r.cells {
		h.size += len(cell) + 1
	}
	return len(h.rows) == headRows || h.size > maxLine
}

func firstRows(rows rowSource) ([]row, error) {
	var head tableHead
	err := rows(func(r row) bool { return !head.add(r) })
	return head.rows, err
}

// readTable works out the layout from the first rows, reads all of them by it, and describes it.
func (r *reader) readTable(rows rowSource, column string, commas bool) (string, error) {
	var (
		head    tableHead
		table   layout
		started bool
		err     error
	)
	start := func() {
		started = true
		table, err = findLayout(head.rows, column)
		table.commas = commas
		if err == nil && r.options.KeepCells {
			r.placeColumns(&table, head.rows)
		}
		for i := 0; i < len(head.rows) && err == nil; i++ {
			err = r.takeRow(&table, head.rows[i])
		}
	}
	readErr := rows(func(next row) bool {
		if started {
			err = r.takeRow(&table, next)
		} else if head.add(next) {
			start()
		}
		return err == nil
	})
	if readErr != nil {
		return "", readErr
	}
	if !started {
		start()
	}
	return table.String(), err
}

func (r *reader) takeRow(table *layout, next row) error {
	if next.line == table.header.line || next.isBlank() {
		return nil
	}
	name := next.cell(table.name)
	var reason error
	switch {
	case next.isComment() && !isName(name):
		return nil
	case next.isComment():
		// It may be data after all, as "#1 Plumbing,example.com" is, so it must not vanish.
		reason = errCommentedOut
	case next.line < table.header.line:
		reason = errAboveHeader
	case table.isSourceNote(next):
		reason = errSourceNote
	default:
		if err := table.checkFit(next); err != nil {
			return err
		}
		if name == "" {
			reason = errEmpty
		}
	}
	if reason != nil {
		r.skip(next.line, strings.Join(next.cells, " "), reason)
		return nil
	}
	if table.reversed {
		name = reverseLabels(name)
	}
	if err := r.keepCells(table, next); err != nil {
		return err
	}
	return r.takeCell(next.line, name, r.columns.take(), next.cell(table.rank), table.rank != noColumn)
}

// isSourceNote reports whether a row is like "Source:,example.com". The label must end in a
// colon or stand in the rank column, since a company may be called Source.
func (l layout) isSourceNote(r row) bool {
	label := r.cell(0)
	if l.name == 0 || l.rank != 0 && !strings.HasSuffix(label, ":") || label == "" || label[0] <= '9' {
		return false
	}
	return slices.Contains(sourceLabels, headingKey(label))
}

// checkFit refuses a row whose name or rank would be read from the wrong cell.
func (l layout) checkFit(r row) error {
	if l.header.line == 0 {
		return nil
	}
	if l.isOtherHeader(r) {
		return fmt.Errorf("line %d is another header, with %s in another column; give each table a file of its own", r.line, quote(l.header.cell(l.name)))
	}
	last := len(l.header.cells) - 1
	if !l.commas || r.cell(last+1) == "" {
		return nil
	}
	splitRank := l.rank == last && len(r.cell(last+1)) == len("000") && isNumber(r.cell(last+1))
	if splitRank || l.name > 0 && isName(r.cell(l.name+1)) && !sameNames([]row{r}, l.name, l.name+1) {
		return fmt.Errorf("line %d has more cells than the header, so its name or rank is in doubt; put quotes round any cell that holds a comma, such as \"1,000\"", r.line)
	}
	return nil
}

// isOtherHeader reports whether r has the names' heading elsewhere, and another heading in its place.
func (l layout) isOtherHeader(r row) bool {
	cell, heading := r.cell(l.name), l.header.cell(l.name)
	return heading != "" && cell != heading && slices.Contains(r.cells, heading) && !r.hasName() && r.headings("") > 1 &&
		(slices.Contains(l.header.cells, cell) || row{cells: []string{cell}}.headings("") > 0)
}
