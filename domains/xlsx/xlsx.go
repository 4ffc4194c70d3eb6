// Package xlsx streams the text of a workbook's cells.
//
// excelize and xlsxreader both take an error in a sheet's XML for its end, which would lose the
// rest of a list unnoticed, and excelize holds pictures and pivot caches in memory.
package xlsx

import (
	"archive/zip"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"path"
	"strconv"
	"strings"
)

// MaxColumns is as many as a sheet has.
const MaxColumns = 16384

// Index is the part that makes a zip file a workbook.
const Index = "xl/workbook.xml"

// Book is an open workbook. It holds the strings that cells share, and nothing of the sheets.
type Book struct {
	// Sheets is never empty.
	Sheets  []Sheet
	archive *zip.Reader
	shared  []string
}

// Sheet is one of a workbook's tabs.
type Sheet struct {
	Name   string
	Hidden bool
	part   string
}

// Open reads a workbook's index and its shared strings.
func Open(ctx context.Context, archive *zip.Reader) (*Book, error) {
	book := &Book{archive: archive}
	parts, sharedPart := map[string]string{}, ""
	err := book.walk(ctx, "xl/_rels/workbook.xml.rels", func(_ *part, e xml.StartElement) error {
		target, absolute := strings.CutPrefix(attribute(e, "Target"), "/")
		if !absolute {
			target = path.Join("xl", target)
		}
		parts[attribute(e, "Id")] = target
		if strings.HasSuffix(attribute(e, "Type"), "/sharedStrings") {
			sharedPart = target
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	err = book.walk(ctx, Index, func(_ *part, e xml.StartElement) error {
		if e.Name.Local == "sheet" {
			state := attribute(e, "state")
			book.Sheets = append(book.Sheets, Sheet{attribute(e, "name"), state != "" && state != "visible", parts[attribute(e, "id")]})
		}
		return nil
	})
	switch {
	case err != nil:
		return nil, err
	case len(book.Sheets) == 0:
		return nil, errors.New("the workbook has no sheets")
	// Some programs name the part, and leave it out when no cell needs it.
	case book.find(sharedPart) == nil:
		return book, nil
	}
	return book, book.walk(ctx, sharedPart, func(p *part, e xml.StartElement) error {
		if e.Name.Local != "si" {
			return nil
		}
		text, err := p.text()
		book.shared = append(book.shared, text)
		return err
	})
}

var errStopped = errors.New("the caller wants no more rows")

// Rows yields each row that holds text, with its number from 1, until yield returns false. Numbers
// come as stored, and formulas as last computed. The cells are reused for the next row.
func (b *Book) Rows(ctx context.Context, sheet Sheet, yield func(number int, cells []string) bool) error {
	var (
		number, column int
		cells          []string
	)
	err := b.walk(ctx, sheet.part, func(p *part, e xml.StartElement) (err error) {
		switch e.Name.Local {
		case "row":
			if len(cells) > 0 && !yield(number, cells) {
				return errStopped
			}
			number, column, cells = number+1, 0, cells[:0]
			if given := attribute(e, "r"); given != "" {
				number, err = strconv.Atoi(given)
			}
		case "c":
			if column = columnOf(attribute(e, "r"), column); column > MaxColumns {
				return fmt.Errorf("row %d has a cell past the last column", number)
			}
			var text string
			if text, err = b.cell(p, e); text != "" {
				cells = append(cells, make([]string, max(0, column-len(cells)))...)
				cells[column-1] = text
			}
		}
		return err
	})
	if errors.Is(err, errStopped) {
		return nil
	}
	if err == nil && len(cells) > 0 {
		yield(number, cells)
	}
	return err
}

// columnOf gives 28 for AB7. A cell with no reference follows the previous one.
func columnOf(reference string, previous int) (column int) {
	for _, letter := range strings.ToUpper(reference) {
		if letter >= 'A' && letter <= 'Z' && column <= MaxColumns {
			column = 26*column + int(letter-'A') + 1
		}
	}
	if column == 0 {
		return previous + 1
	}
	return column
}

func (b *Book) cell(p *part, e xml.StartElement) (string, error) {
	text, err := p.text()
	if err != nil || text == "" || attribute(e, "t") != "s" {
		return text, err
	}
	i, err := strconv.Atoi(strings.TrimSpace(text))
	if err != nil || i < 0 || i >= len(b.shared) {
		return "", fmt.Errorf("the text of cell %.20q is missing", attribute(e, "r"))
	}
	return b.shared[i], nil
}
