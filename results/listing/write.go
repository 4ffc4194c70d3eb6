package listing

import (
	"context"
	"io"
)

// WriteEntries writes a line for each entry or, given an earlier listing, for each that differs
// from it. It counts the lines by their Change.
func (l *Listing) WriteEntries(ctx context.Context, w io.Writer, earlier *Listing, leftOut func(Omission) error) (map[Change]int, error) {
	entries := l.Entries(ctx, leftOut)
	if earlier != nil {
		entries = l.Since(ctx, earlier, leftOut)
	}
	counts := map[Change]int{}
	for entry, err := range entries {
		if err == nil {
			err = entry.WriteLine(w)
		}
		if err != nil {
			return nil, err
		}
		counts[entry.Change]++
	}
	return counts, nil
}

// WriteCatalogs brings the folder in step with the listing, and closes it.
func (l *Listing) WriteCatalogs(ctx context.Context, folder *Folder, leftOut func(Omission) error) (files, entries int, err error) {
	defer folder.Close()
	err = l.Catalogs(ctx, func(c Catalog) error {
		files, entries = files+1, entries+c.Entries
		return folder.Write(c)
	}, leftOut)
	if err != nil {
		return 0, 0, err
	}
	return files, entries, folder.Finish()
}
