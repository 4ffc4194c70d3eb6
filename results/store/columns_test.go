package store_test

import (
	"fmt"
	"maps"
	"path/filepath"
	"testing"

	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/store"
	"github.com/ardprobe/ardprobe/results/store/storetest"
)

func TestCellsStayWithTheirDomains(t *testing.T) {
	writer, err := store.OpenWriter(filepath.Join(t.TempDir(), "test.db"))
	storetest.Check(t, err)
	defer writer.Close()
	draft, want, got := writer.Draft(), map[uint32]string{}, map[uint32]string{}
	// The list is long enough to be written in two parts, and most batches have no cells.
	for i := range uint32(530_000) {
		if i%1021 < 2 {
			want[i] = fmt.Sprint("a\t", i)
		}
		storetest.Check(t, draft.AddWithCells("a.test", 0, want[i]))
	}
	run, err := draft.Begin(results.Run{})
	storetest.Check(t, err)
	storetest.Check(t, writer.EachCells(t.Context(), run, func(ordinal uint32, cells string) error { got[ordinal] = cells; return nil }))
	if !maps.Equal(got, want) {
		t.Errorf("%d domains have cells, and %d were given; or some differ", len(got), len(want))
	}
}
