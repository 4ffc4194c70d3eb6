package store

import (
	"bytes"
	"slices"

	bolt "go.etcd.io/bbolt"

	"github.com/ardprobe/ardprobe/results/evidence"
)

// Snapshot returns what SaveSnapshot kept with the run, or nil if it has none.
func (s *Store) Snapshot(run *Run) ([]byte, error) {
	var packed []byte
	err := s.view(func(tx *bolt.Tx) error {
		bucket, err := runBucket(tx, run.key())
		if err == nil {
			packed = bytes.Clone(bucket.Get(snapshotKey))
		}
		return err
	})
	if err != nil || packed == nil {
		return nil, err
	}
	snapshot, err := unpacker().DecodeAll(packed, nil)
	if err != nil {
		return nil, s.damaged(err)
	}
	return snapshot, nil
}

// SaveSnapshot keeps with a run what was known of all publishers when it finished. The stored bodies
// that the snapshot refers to stay for as long as the run does.
func (w *Writer) SaveSnapshot(run *Run, snapshot []byte, bodies []evidence.Digest) error {
	packed := compress(snapshot)
	// bbolt is far faster with keys in order.
	slices.SortFunc(bodies, func(a, b evidence.Digest) int { return bytes.Compare(a[:], b[:]) })
	return w.update(func(tx *bolt.Tx) error {
		bucket, err := runBucket(tx, run.key())
		if err != nil {
			return err
		}
		used := bucket.Bucket(usedBucket)
		for i := range bodies {
			if err := used.Put(bodies[i][:], []byte{}); err != nil {
				return err
			}
		}
		return bucket.Put(snapshotKey, packed)
	})
}
