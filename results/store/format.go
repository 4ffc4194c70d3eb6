package store

import (
	"encoding/binary"
	"fmt"

	bolt "go.etcd.io/bbolt"
)

// Format is the version of the file's layout. Every earlier one can be read as it is.
const Format = 2

func (s *Store) formatOf(tx *bolt.Tx) (uint64, error) {
	meta := tx.Bucket(metaBucket)
	if meta == nil || len(meta.Get(formatKey)) != len(key(0)) {
		return 0, s.foreign()
	}
	format := binary.BigEndian.Uint64(meta.Get(formatKey))
	if format > Format {
		return 0, fmt.Errorf("%s has store format %d, and this ardprobe reads up to format %d: use a newer ardprobe", s.path, format, Format)
	}
	return format, nil
}

// migrate brings an earlier format up to date. It shares the transaction of a write, so a store is
// migrated wholly or not at all, and only when something is written to it.
func (s *Store) migrate(tx *bolt.Tx) error {
	format, err := s.formatOf(tx)
	if err != nil || format == Format {
		return err
	}
	// Format 2 allows rows of over six routes. Those of format 1 stay valid, so only the number
	// changes, which keeps out the versions that would misread the new rows.
	return tx.Bucket(metaBucket).Put(formatKey, key(Format))
}
