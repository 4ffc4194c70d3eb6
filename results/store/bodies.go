package store

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"iter"
	"slices"

	bolt "go.etcd.io/bbolt"

	"github.com/ardprobe/ardprobe/results/evidence"
)

// A read of bodies for several items ends at either bound: the first keeps it short, the second small.
const (
	itemsPerRead = 256
	bytesPerRead = 1 << 20
)

// packedBodies are bodies as the file holds them.
type packedBodies map[evidence.Digest][]byte

// Bodies reads stored bodies, and checks each against its digest.
func (s *Store) Bodies(digests iter.Seq[evidence.Digest]) (evidence.Bodies, error) {
	packed := packedBodies{}
	if len(slices.Collect(digests)) > 0 {
		if err := s.view(func(tx *bolt.Tx) error { packed.read(tx, digests); return nil }); err != nil {
			return nil, err
		}
	}
	return s.unpackBodies(packed, digests)
}

// Loaded is an item with the bodies that it refers to.
type Loaded[T any] struct {
	Item   T
	Bodies evidence.Bodies
}

// WithBodies is Bodies for many items, which share the cost of opening the file. It ends after an error.
func WithBodies[T any](s *Store, items []T, digests func(T) iter.Seq[evidence.Digest]) iter.Seq2[Loaded[T], error] {
	return func(yield func(Loaded[T], error) bool) {
		for rest := items; len(rest) > 0; {
			packed, count := packedBodies{}, 0
			err := s.view(func(tx *bolt.Tx) error {
				for size := 0; count < min(len(rest), itemsPerRead) && size < bytesPerRead; count++ {
					size += packed.read(tx, digests(rest[count]))
				}
				return nil
			})
			if err != nil {
				yield(Loaded[T]{}, err)
				return
			}
			for _, item := range rest[:count] {
				if bodies, err := s.unpackBodies(packed, digests(item)); !yield(Loaded[T]{item, bodies}, err) || err != nil {
					return
				}
			}
			rest = rest[count:]
		}
	}
}

// read returns the number of bytes that it added.
func (p packedBodies) read(tx *bolt.Tx, digests iter.Seq[evidence.Digest]) (size int) {
	for digest := range digests {
		if _, read := p[digest]; !read {
			p[digest] = bytes.Clone(tx.Bucket(bodiesBucket).Get(digest[:]))
			size += len(p[digest])
		}
	}
	return size
}

func (s *Store) unpackBodies(packed packedBodies, digests iter.Seq[evidence.Digest]) (evidence.Bodies, error) {
	bodies := evidence.Bodies{}
	for digest := range digests {
		if _, unpacked := bodies[digest]; unpacked {
			continue
		}
		body, err := unpacker().DecodeAll(packed[digest], nil)
		if err != nil || sha256.Sum256(body) != digest {
			return nil, s.damaged(fmt.Errorf("the body %s is missing or changed", digest))
		}
		bodies[digest] = body
	}
	return bodies, nil
}
