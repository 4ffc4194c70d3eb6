package domains

import (
	"archive/zip"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/ardprobe/ardprobe/domains/xlsx"
)

func (r *reader) readWorkbook(ctx context.Context, archive *zip.Reader) (string, error) {
	book, err := xlsx.Open(ctx, archive)
	if err != nil {
		return "", err
	}
	sheet, column, err := chooseSheet(ctx, book, r.options.Column)
	if err != nil {
		return "", err
	}
	columns, err := r.readTable(sheetRows(ctx, book, sheet), column, false)
	return "xlsx, sheet " + quote(sheet.Name) + columns, err
}

// chooseSheet gives the sheet that column names, as in "Sheet2!Website", or else the one
// visible sheet that holds names. It also gives the rest of column.
func chooseSheet(ctx context.Context, book *xlsx.Book, column string) (chosen xlsx.Sheet, rest string, err error) {
	for _, sheet := range book.Sheets {
		if n := len(sheet.Name) + 1; len(column) >= n && strings.EqualFold(column[:n], sheet.Name+"!") {
			return sheet, column[n:], nil
		}
	}
	visible := slices.DeleteFunc(slices.Clone(book.Sheets), func(sheet xlsx.Sheet) bool { return sheet.Hidden })
	if len(visible) == 0 {
		return book.Sheets[0], column, nil
	}
	chosen = visible[0]
	var holders []string
	for _, sheet := range visible {
		head, err := firstRows(sheetRows(ctx, book, sheet))
		if err != nil {
			return chosen, "", err
		}
		if slices.ContainsFunc(head, row.hasName) {
			chosen, holders = sheet, append(holders, sheet.Name)
		}
	}
	if len(holders) > 1 {
		err = fmt.Errorf("%w: the sheets %q all hold domains", ErrSheet, holders)
	}
	return chosen, column, err
}

func sheetRows(ctx context.Context, book *xlsx.Book, sheet xlsx.Sheet) rowSource {
	return func(yield func(row) bool) error {
		return book.Rows(ctx, sheet, func(line int, cells []string) bool { return yield(row{line, cells}) })
	}
}
