package store

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"slices"

	bolt "go.etcd.io/bbolt"
)

// The parts of bbolt's page layout that say where a branch leads.
const (
	pageHeaderSize = 16
	pageFlagsAt    = 8
	pageCountAt    = 10
	branchFlag     = 0x01
	elementSize    = 16
	elementChildAt = 8
)

// pageWalk finds a page that leads back to itself, which a copy taken during a write can hold. bbolt,
// and its own Check, would follow it until the stack overflows, and no program recovers from that.
type pageWalk struct {
	file     io.ReaderAt
	pageSize int64
	reached  []bool
}

// admit checks that the file is a store of this format, and that walk finds no loop in it.
func (s *Store) admit(walk func(*pageWalk, *bolt.Tx) error) error {
	return s.use(true, func(db *bolt.DB, file *os.File) error {
		return db.View(func(tx *bolt.Tx) error {
			if err := s.checkSize(tx); err != nil {
				return err
			}
			pageSize := int64(db.Info().PageSize)
			w := &pageWalk{file, pageSize, make([]bool, tx.Size()/pageSize)}
			if err := w.tree(tx.Cursor().Bucket()); err != nil {
				return s.damaged(err)
			}
			if err := w.tree(tx.Bucket(metaBucket)); err != nil {
				return s.damaged(err)
			}
			if err := s.checkFormat(tx); err != nil {
				return err
			}
			if err := walk(w, tx); err != nil {
				return s.damaged(err)
			}
			return nil
		})
	})
}

func (w *pageWalk) records(tx *bolt.Tx) error { return w.tree(tx.Bucket(recordsBucket)) }

func (w *pageWalk) everything(tx *bolt.Tx) error {
	runs := tx.Bucket(runsBucket)
	if err := cmp.Or(w.records(tx), w.tree(runs), w.tree(tx.Bucket(bodiesBucket))); err != nil {
		return err
	}
	return w.within(runs, func(run *bolt.Bucket) error {
		return w.within(run, func(*bolt.Bucket) error { return nil })
	})
}

// within walks each bucket inside parent, before it calls then with it.
func (w *pageWalk) within(parent *bolt.Bucket, then func(*bolt.Bucket) error) error {
	return parent.ForEachBucket(func(name []byte) error {
		if err := w.tree(parent.Bucket(name)); err != nil {
			return err
		}
		return then(parent.Bucket(name))
	})
}

// tree reads only branches, about one page in a hundred: a level whose first page is a leaf is all leaves.
func (w *pageWalk) tree(bucket *bolt.Bucket) error {
	// A small bucket lies inside its parent's page, and has no root.
	if bucket == nil || bucket.Root() == 0 {
		return nil
	}
	for level := []uint64{uint64(bucket.Root())}; len(level) > 0; {
		var below []uint64
		for i, page := range level {
			if page >= uint64(len(w.reached)) || w.reached[page] {
				return fmt.Errorf("page %d is linked twice, or lies past the end", page)
			}
			if w.reached[page] = true; i > 0 && below == nil {
				continue
			}
			children, err := w.children(page)
			if err != nil {
				return err
			}
			below = append(below, children...)
		}
		level = below
	}
	return nil
}

func (w *pageWalk) children(page uint64) (children []uint64, err error) {
	at := int64(page) * w.pageSize
	var header [pageHeaderSize]byte
	if _, err := w.file.ReadAt(header[:], at); err != nil || binary.NativeEndian.Uint16(header[pageFlagsAt:]) != branchFlag {
		return nil, err
	}
	elements := make([]byte, int(binary.NativeEndian.Uint16(header[pageCountAt:]))*elementSize)
	if _, err := w.file.ReadAt(elements, at+pageHeaderSize); err != nil {
		return nil, err
	}
	for element := range slices.Chunk(elements, elementSize) {
		children = append(children, binary.NativeEndian.Uint64(element[elementChildAt:]))
	}
	return children, nil
}
