package domains

import (
	"archive/zip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/ardprobe/ardprobe/domains/xlsx"
	"github.com/ardprobe/ardprobe/internal/plain"
)

const (
	maxZip        = 2 << 30
	maxZipMembers = 1000
)

var errLargeZip = fmt.Errorf("the zip file is over the limit of %d GiB; unpack it, or use gzip or zstd", maxZip>>30)

// readZip reads a workbook, or each list in an archive. A zip's index is at its end, so
// the data goes to a temporary file first.
func (r *reader) readZip(ctx context.Context, data io.Reader, depth int) (string, error) {
	if depth == 0 && r.fileSize > maxZip {
		return "", errLargeZip
	}
	spool, err := os.CreateTemp("", "ardprobe-list-*.zip")
	if err != nil {
		return "", err
	}
	defer func() {
		_ = spool.Close()
		_ = os.Remove(spool.Name())
	}()
	size, err := io.Copy(spool, io.LimitReader(data, maxZip+1))
	if err != nil {
		return "", err
	}
	if size > maxZip {
		return "", errLargeZip
	}
	archive, err := zip.NewReader(spool, size)
	if err != nil {
		return "", damaged("zip", err)
	}
	has := func(name string) bool {
		return slices.ContainsFunc(archive.File, func(f *zip.File) bool { return f.Name == name })
	}
	switch {
	case has(xlsx.Index):
		return r.readWorkbook(ctx, archive)
	case has("[Content_Types].xml"), has("mimetype"), has("Index/Document.iwa"):
		return "", errors.New("an office document that is not xlsx: save it as xlsx or CSV")
	}
	return r.readMembers(ctx, archive, depth)
}

func (r *reader) readMembers(ctx context.Context, archive *zip.Reader, depth int) (string, error) {
	members := slices.DeleteFunc(slices.Clone(archive.File), isPackaging)
	if len(members) == 0 {
		return "", errors.New("the zip file holds no list")
	}
	if len(members) > maxZipMembers {
		return "", fmt.Errorf("the zip file holds %d files, and the limit is %d", len(members), maxZipMembers)
	}
	outer := r.source
	formats := make([]string, len(members))
	for i, member := range members {
		format, err := r.requireNames(outer+"/"+member.Name, func() (string, error) {
			inner, err := member.Open()
			if err != nil {
				return "", damaged("zip", err)
			}
			defer func() { _ = inner.Close() }()
			return r.readAny(ctx, unpacker{"zip", inner}, depth+1)
		})
		if err != nil {
			return "", fmt.Errorf("%s: %w", plain.Line(member.Name), err)
		}
		formats[i] = plain.Line(member.Name) + ": " + format
	}
	return "zip, " + strings.Join(formats, "; "), nil
}

// isPackaging reports whether an archive's member is one of those that come along with the data.
func isPackaging(member *zip.File) bool {
	base := strings.ToLower(path.Base(member.Name))
	stem, _, _ := strings.Cut(base, ".")
	return member.FileInfo().IsDir() || slices.Contains([]string{"", "readme", "license", "licence"}, stem)
}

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
