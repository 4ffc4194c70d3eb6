package domains

import (
	"archive/zip"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/xuri/excelize/v2"
)

// maxWorkbook bounds an xlsx file once unpacked. A full sheet of ranks and names fits several times.
const maxWorkbook = 512 << 20

func (r *reader) readWorkbook(ctx context.Context, archive *zip.Reader, path string) (string, error) {
	room := uint64(maxWorkbook)
	for _, part := range archive.File {
		if part.UncompressedSize64 > room {
			return "", fmt.Errorf("the workbook unpacks to over the limit of %d MiB; save the sheet as CSV", maxWorkbook>>20)
		}
		room -= part.UncompressedSize64
	}
	book, err := excelize.OpenFile(path, excelize.Options{UnzipSizeLimit: maxWorkbook})
	if err != nil {
		return "", damaged("xlsx", err)
	}
	defer func() { _ = book.Close() }()

	sheet, column, err := chooseSheet(ctx, book, r.options.Column)
	if err != nil {
		return "", err
	}
	columns, err := r.readTable(sheetRows(ctx, book, sheet), column)
	return "xlsx, sheet " + quote(sheet) + columns, err
}

// chooseSheet gives the sheet that column names, as in "Sheet2!Website", or else the one
// visible sheet that holds names. It also gives the rest of column.
func chooseSheet(ctx context.Context, book *excelize.File, column string) (sheet, rest string, err error) {
	sheets := book.GetSheetList()
	if len(sheets) == 0 {
		return "", "", errors.New("the workbook has no sheets")
	}
	for _, sheet := range sheets {
		if n := len(sheet) + 1; len(column) >= n && strings.EqualFold(column[:n], sheet+"!") {
			return sheet, column[n:], nil
		}
	}
	if len(sheets) == 1 {
		return sheets[0], column, nil
	}
	var holders []string
	for _, sheet := range sheets {
		if shown, _ := book.GetSheetVisible(sheet); !shown {
			continue
		}
		head, err := firstRows(sheetRows(ctx, book, sheet))
		if err != nil {
			return "", "", err
		}
		if slices.ContainsFunc(head, row.hasName) {
			holders = append(holders, sheet)
		}
	}
	switch len(holders) {
	case 0:
		return sheets[0], column, nil
	case 1:
		return holders[0], column, nil
	}
	return "", "", fmt.Errorf("the sheets %q all hold domains; choose one with --column 'SHEET!' or --column 'SHEET!COLUMN'", holders)
}

func sheetRows(ctx context.Context, book *excelize.File, sheet string) rowSource {
	return func(yield func(row) bool) error {
		rows, err := book.Rows(sheet)
		if err != nil {
			return damaged("xlsx", err)
		}
		defer func() { _ = rows.Close() }()
		for line := 1; rows.Next() && ctx.Err() == nil; line++ {
			cells, err := rows.Columns(excelize.Options{RawCellValue: true})
			if err != nil {
				return damaged("xlsx", err)
			}
			if !yield(row{line, cells}) {
				return nil
			}
		}
		return errors.Join(rows.Error(), ctx.Err())
	}
}
