package store

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"iter"

	bolt "go.etcd.io/bbolt"

	"github.com/ardprobe/ardprobe/results"
)

// batchesPerRead keeps each read of the file to a few milliseconds, so that it holds up no run.
const batchesPerRead = 128

// Record is a stored row, with a way to its evidence.
type Record struct {
	results.Row
	batch *storedBatch
}

type storedBatch struct {
	store    *Store
	run      *Run
	number   int
	list     []byte
	rows     layers
	choice   choice
	evidence *block
}

// Scan yields the record of each domain that has one, in list order. It ends after an error.
func (s *Store) Scan(ctx context.Context, run *Run) iter.Seq2[*Record, error] {
	return Each(s.ScanBatches(ctx, run))
}

// Each yields the records of the batches one by one. It ends after an error.
func Each(batches iter.Seq2[[]Record, error]) iter.Seq2[*Record, error] {
	return func(yield func(*Record, error) bool) {
		for records, err := range batches {
			if err != nil {
				yield(nil, err)
				return
			}
			for i := range records {
				if !yield(&records[i], nil) {
					return
				}
			}
		}
	}
}

// ScanBatches is Scan a batch at a time, so that work on their evidence can be spread over cores.
func (s *Store) ScanBatches(ctx context.Context, run *Run) iter.Seq2[[]Record, error] {
	return func(yield func([]Record, error) bool) {
		for first := 0; first < run.Batches(); first += batchesPerRead {
			batches, err := s.readBatches(run, first, min(first+batchesPerRead, run.Batches()))
			if err := cmp.Or(ctx.Err(), err); err != nil {
				yield(nil, err)
				return
			}
			for i, batch := range batches {
				if records, err := batch.records(); !yield(records, err) || err != nil {
					return
				}
				batches[i] = nil
			}
		}
	}
}

// Record returns the record at a place in the run's list, or nil if that domain has none yet.
func (s *Store) Record(run *Run, ordinal uint32) (*Record, error) {
	if int(ordinal) >= run.List.Size {
		return nil, fmt.Errorf("run %d has only %d domains", run.ID, run.List.Size)
	}
	batches, err := s.readBatches(run, int(ordinal/BatchSize), int(ordinal/BatchSize)+1)
	if err != nil {
		return nil, err
	}
	records, err := batches[0].records()
	for i := range records {
		if records[i].Ordinal == ordinal {
			return &records[i], nil
		}
	}
	return nil, err
}

func (s *Store) readBatches(run *Run, first, end int) (batches []*storedBatch, err error) {
	err = s.view(func(tx *bolt.Tx) error {
		own, err := runBucket(tx, run.ID)
		base, baseErr := runBucket(tx, run.listRun())
		err = cmp.Or(err, baseErr)
		for number := first; number < end && err == nil; number++ {
			b := &storedBatch{store: s, run: run, number: number, choice: choiceOf(own, number)}
			b.list = bytes.Clone(base.Bucket(listBucket).Get(key(uint64(number))))
			b.rows, err = readLayers(tx, run, rowsBucket, number)
			batches = append(batches, b)
		}
		return err
	})
	return batches, err
}

// pieces yields the key and the packed block of each piece of the batch that has that turn.
func pieces(bucket *bolt.Bucket, turn uint64) iter.Seq2[[]byte, []byte] {
	return func(yield func([]byte, []byte) bool) {
		cursor, prefix := bucket.Cursor(), key(turn)
		for k, packed := cursor.Seek(prefix); bytes.HasPrefix(k, prefix) && yield(k, packed); {
			k, packed = cursor.Next()
		}
	}
}

func copyPieces(bucket *bolt.Bucket, turn uint64) (copies [][]byte) {
	for _, packed := range pieces(bucket, turn) {
		copies = append(copies, bytes.Clone(packed))
	}
	return copies
}

func (b *storedBatch) records() ([]Record, error) {
	if len(b.rows.base)+len(b.rows.own) == 0 && b.run.Partial() {
		return nil, nil
	}
	entries, err := b.store.unpackList(b.run, b.number, b.list)
	if err != nil {
		return nil, err
	}
	rows, err := b.rows.unpack(&b.choice.chosen)
	if err != nil {
		return nil, b.store.damaged(err)
	}
	records := make([]Record, 0, len(entries))
	// Most rows of a batch repeat another byte for byte, and a copy is far cheaper than decoding.
	decoded := make(map[string]*results.Row, BatchSize/4)
	for slot, entry := range entries {
		if rows[slot] == nil && b.run.Partial() {
			continue
		}
		records = append(records, Record{batch: b})
		row := &records[len(records)-1].Row
		if same := decoded[string(rows[slot])]; same != nil {
			*row = *same
		} else if err := results.Decode(rows[slot], row); err != nil {
			return nil, b.store.damaged(fmt.Errorf("the row of %s: %w", entry.Name, err))
		} else if row.Sources == nil && row.Quality == nil && row.Siblings == nil {
			decoded[string(rows[slot])] = row
		}
		row.Ordinal, row.Domain, row.Rank = entry.Ordinal, entry.Name, entry.Rank
	}
	return records, nil
}

// Observation reads the evidence behind the row. Records of one batch must not do so concurrently.
func (r *Record) Observation() (*results.Observation, error) {
	b, slot := r.batch, int(r.Ordinal%BatchSize)
	if b.evidence == nil || b.evidence[slot] == nil {
		var packed layers
		err := b.store.view(func(tx *bolt.Tx) (err error) {
			packed, err = readLayers(tx, b.run, evidenceBucket, b.number)
			return err
		})
		if err != nil {
			return nil, err
		}
		// What a refresh probed is in its own layer, which is usually far smaller than the base's.
		if b.choice.chosen.Has(slot) && b.evidence == nil {
			packed.base = nil
		}
		evidence, err := packed.unpack(&b.choice.chosen)
		if err != nil {
			return nil, b.store.damaged(err)
		}
		b.evidence = evidence
	}
	observation := new(results.Observation)
	if err := results.Decode(b.evidence[slot], observation); err != nil {
		return nil, b.store.damaged(fmt.Errorf("the evidence for %s: %w", r.Domain, err))
	}
	return observation, nil
}

// Bodies reads stored bodies, and checks each against its digest.
func (s *Store) Bodies(digests iter.Seq[results.Digest]) (results.Bodies, error) {
	bodies := results.Bodies{}
	for digest := range digests {
		bodies[digest] = nil
	}
	if len(bodies) == 0 {
		return bodies, nil
	}
	err := s.view(func(tx *bolt.Tx) error {
		for digest := range bodies {
			bodies[digest] = bytes.Clone(tx.Bucket(bodiesBucket).Get(digest[:]))
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	for digest, packed := range bodies {
		body, err := unpacker().DecodeAll(packed, nil)
		if err != nil || sha256.Sum256(body) != digest {
			return nil, s.damaged(fmt.Errorf("the body %s is missing or changed", digest))
		}
		bodies[digest] = body
	}
	return bodies, nil
}
