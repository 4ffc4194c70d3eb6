package domains

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/publicsuffix"

	"github.com/ardprobe/ardprobe/domains/xlsx"
)

const (
	noColumn   = -1
	maxColumns = xlsx.MaxColumns
)

// layout says where a table keeps its names and ranks.
type layout struct {
	header     row // at line 0 if there is none
	width      int
	name, rank int
	reversed   bool
	// commas says that a comma which lacks its quotes would split a cell.
	commas bool
	// titles is the header, known or not, and places has each column's place among the cells that are kept.
	titles row
	places []int
}

// findLayout reads a table's first rows. The column is the user's choice, if any.
func findLayout(head []row, column string) (layout, error) {
	table := layout{rank: noColumn}
	at := findHeader(head, column)
	if at >= 0 {
		table.header = head[at]
	}
	body := slices.DeleteFunc(slices.Clone(head[at+1:]), row.isComment)
	for _, next := range head[max(at, 0):] {
		table.width = max(table.width, len(next.cells))
	}

	var err error
	switch {
	case table.width > maxColumns:
		err = fmt.Errorf("a row has %d columns, and the limit is %d; put one name on each line", table.width, maxColumns)
	case table.width <= 1:
	case column != "":
		table.name, err = table.columnCalled(column)
	default:
		table.name, err = table.findNames(body)
	}
	if err != nil {
		return table, err
	}
	table.reversed = table.heading(table.name) == reversedHeading
	if !table.reversed && looksReversed(body, table.name) {
		return table, errors.New("the names look reversed, as in com.example; if they are, add a header line that calls their column host_rev")
	}
	table.rank = table.findRanks(body)
	return table, nil
}

func (l layout) heading(column int) string { return headingKey(l.header.cell(column)) }

// columns gives the columns for which fits is true.
func (l layout) columns(fits func(column int) bool) []int {
	var found []int
	for column := range l.width {
		if fits(column) {
			found = append(found, column)
		}
	}
	return found
}

func (l layout) columnCalled(given string) (int, error) {
	if number, err := strconv.Atoi(given); err == nil {
		if number < 1 || number > l.width {
			return 0, fmt.Errorf("%w: there is no column %d, as they are numbered 1 to %d", ErrColumn, number, l.width)
		}
		return number - 1, nil
	}
	found := l.columns(func(column int) bool { return l.heading(column) == headingKey(given) })
	switch len(found) {
	case 0:
		return 0, fmt.Errorf("%w: no column has the header %s; give a header, or a number from 1 to %d", ErrColumn, quote(given), l.width)
	case 1:
		return found[0], nil
	}
	return 0, fmt.Errorf("%w: both %s and %s have that header; give the number", ErrColumn, l.label(found[0]), l.label(found[1]))
}

// findNames gives the one column that holds domains, or the one of several whose heading says so.
func (l layout) findNames(body []row) (int, error) {
	// In ardprobe's own rows, "origin" holds no name, and may be empty for long.
	if l.header.cell(0) == "domain" && slices.Contains(l.header.cells, "seen_in_full") {
		return 0, nil
	}
	names, filled := make([]int, l.width), make([]int, l.width)
	example := make([]string, l.width)
	headed := make([]bool, l.width)
	for column := range headed {
		headed[column] = isNameHeading(l.header.cell(column))
	}
	for _, next := range body {
		for column := range next.cells {
			if cell := next.cell(column); cell != "" {
				filled[column]++
				// With no heading to go by, john.smith must not pass for a domain.
				if name, err := nameIn(cell); err == nil && (headed[column] || hasKnownEnding(name)) {
					names[column]++
					example[column] = cmp.Or(example[column], cell)
				}
			}
		}
	}
	most := slices.Max(names)
	found := l.columns(func(c int) bool {
		return headed[c] && (names[c] > 0 || filled[c] == 0 || most == 0)
	})
	if len(found) == 0 {
		found = l.columns(func(c int) bool { return names[c] > 0 && 2*names[c] >= min(filled[c], most) })
	}
	if len(found) == 0 {
		return 0, fmt.Errorf("%w: the first rows have no usable domain name with a known ending", ErrColumn)
	}
	if !slices.ContainsFunc(found[1:], func(c int) bool { return !sameNames(body, found[0], c) }) {
		return found[0], nil
	}
	const maxShown = 6
	var choices []string
	for _, column := range found[:min(len(found), maxShown)] {
		choices = append(choices, l.label(column)+" has "+quote(example[column]))
	}
	return 0, fmt.Errorf("%w: %s; put one name on each line, or choose a column", ErrColumn, strings.Join(choices, ", "))
}

func sameNames(body []row, a, b int) bool {
	return !slices.ContainsFunc(body, func(next row) bool {
		first, _ := nameIn(next.cell(a))
		second, _ := nameIn(next.cell(b))
		return first != second
	})
}

// looksReversed reports whether most names start with a top-level domain and end with none.
func looksReversed(body []row, column int) bool {
	names, reversed := 0, 0
	for _, next := range body {
		name, err := nameIn(next.cell(column))
		if err != nil {
			continue
		}
		names++
		first, _, _ := strings.Cut(name, ".")
		if slices.Contains([]string{"com", "org", "net", "edu", "gov"}, first) && !hasKnownEnding(name) {
			reversed++
		}
	}
	return 3*reversed > names
}

// hasKnownEnding reports whether a top-level domain that exists, or one kept for tests and private use, ends name.
func hasKnownEnding(name string) bool {
	ending := name[strings.LastIndexByte(name, '.')+1:]
	// Some countries, such as za, are listed only by their second-level suffixes.
	suffix, delegated := publicsuffix.PublicSuffix(name)
	return delegated || suffix != ending || slices.Contains([]string{"test", "example", "invalid", "localhost", "internal", "local"}, ending)
}

// findRanks gives the column whose heading says rank. With no header, it gives the one
// column of numbers that rise, or those of "rank,domain" unless they fall, as counts do.
func (l layout) findRanks(body []row) int {
	for _, heading := range rankHeadings {
		if found := l.columns(func(c int) bool { return l.heading(c) == heading }); len(found) > 0 {
			return found[0]
		}
	}
	found := l.columns(func(c int) bool {
		if c == l.name {
			return false
		}
		ranks := l.numbers(body, c)
		if l.header.line > 0 {
			heading := l.heading(c)
			return len(ranks) > 0 && strings.HasSuffix(heading, "rank") && !strings.HasSuffix(heading, "pagerank")
		}
		if len(ranks) == 0 || slices.Contains(ranks, 0) {
			return false
		}
		falling := len(ranks) > 1 && slices.IsSortedFunc(ranks, func(a, b uint32) int { return cmp.Compare(b, a) })
		return !falling && (slices.IsSorted(ranks) || c == 0 && l.name == 1)
	})
	if len(found) != 1 {
		return noColumn
	}
	return found[0]
}

// numbers gives a column's whole numbers, or none unless most rows with a name have one.
func (l layout) numbers(body []row, column int) []uint32 {
	var found []uint32
	named := 0
	for _, next := range body {
		if !isName(next.cell(l.name)) {
			continue
		}
		named++
		if number, ok := rankIn(next.cell(column)); ok {
			found = append(found, number)
		}
	}
	if 2*len(found) <= named {
		return nil
	}
	return found
}

func (l layout) label(column int) string {
	label := "column " + strconv.Itoa(column+1)
	if heading := l.header.cell(column); heading != "" {
		label += " (" + quote(heading) + ")"
	}
	return label
}

// String continues the description of a format.
func (l layout) String() string {
	var text string
	if l.width > 1 {
		text = ", names in " + l.label(l.name)
	}
	if l.reversed {
		text += ", reversed"
	}
	if l.rank != noColumn {
		text += ", ranks in " + l.label(l.rank)
	}
	return text
}
