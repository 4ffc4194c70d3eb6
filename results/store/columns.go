package store

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"strings"

	bolt "go.etcd.io/bbolt"
)

// columnsBucket holds, for each batch that has any, a line of the list's other columns for each domain.
var columnsBucket = []byte("columns")

// AddWithCells is Add for a domain with the text of its other columns, which must hold no line feed.
func (d *Draft) AddWithCells(name string, rank uint32, cells string) error {
	if cells != "" {
		for ; d.cellLines < d.size%BatchSize; d.cellLines++ {
			d.cells = append(d.cells, '\n')
		}
		d.cells = append(d.cells, cells...)
	}
	return d.Add(name, rank)
}

func (d *Draft) sealCells() {
	var packed []byte
	if len(d.cells) > 0 {
		packed = compress(d.cells)
	}
	d.packedCells, d.cells, d.cellLines = append(d.packedCells, packed), d.cells[:0], 0
}

func (d *Draft) putCells(run *bolt.Bucket) error {
	for i, packed := range d.packedCells {
		if packed == nil {
			continue
		}
		columns, err := run.CreateBucketIfNotExists(columnsBucket)
		if err != nil {
			return err
		}
		columns.FillPercent = 1
		if err := columns.Put(key(uint64(d.flushed+i)), packed); err != nil {
			return err
		}
	}
	return nil
}

// EachCells calls see with the text of the other columns, for each domain that has any.
func (s *Store) EachCells(ctx context.Context, run *Run, see func(ordinal uint32, cells string) error) error {
	for first := 0; first < run.Batches(); first += batchesPerRead {
		var packed [batchesPerRead][]byte
		err := s.view(func(tx *bolt.Tx) error {
			bucket, err := runBucket(tx, run.listKey())
			if err != nil || bucket.Bucket(columnsBucket) == nil {
				return err
			}
			for i := range packed {
				packed[i] = bytes.Clone(bucket.Bucket(columnsBucket).Get(key(uint64(first + i))))
			}
			return nil
		})
		for i := 0; i < len(packed) && err == nil; i++ {
			err = s.unpackCells(run, first+i, packed[i], see)
		}
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) unpackCells(run *Run, batch int, packed []byte, see func(uint32, string) error) error {
	if packed == nil {
		return nil
	}
	text, err := unpacker().DecodeAll(packed, nil)
	if err != nil {
		return s.damaged(err)
	}
	lines := strings.Split(string(text), "\n")
	if len(lines) > run.batchSize(batch) {
		return s.damaged(fmt.Errorf("batch %d of run %d has columns for too many domains", batch, run.ID))
	}
	for slot := 0; slot < len(lines) && err == nil; slot++ {
		if lines[slot] != "" {
			err = see(uint32(batch*BatchSize+slot), lines[slot])
		}
	}
	return err
}
