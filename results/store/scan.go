package store

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"

	bolt "go.etcd.io/bbolt"

	"github.com/ardprobe/ardprobe/internal/ordered"
	"github.com/ardprobe/ardprobe/results"
)

const (
	// batchesPerRead keeps each read of the file to a few milliseconds, so that it holds up no run.
	batchesPerRead = 128
	// batchesPerPart is enough work to be worth a goroutine.
	batchesPerPart = 8
)

// Record is a stored row, with a way to its evidence.
type Record struct {
	results.Row
	batch *storedBatch
}

// Carried reports whether a refresh took the row from an earlier run, and did not probe the domain.
func (r *Record) Carried() bool {
	return r.batch.run.Base != 0 && !r.batch.chosen.Has(int(r.Ordinal%BatchSize))
}

// scope is the rows that a scan covers.
type scope struct {
	store *Store
	run   *Run
	// ownOnly leaves out the rows that a refresh takes from its base.
	ownOnly bool
	// statuses, unless empty, are those of the only rows covered.
	statuses []results.Status
}

// reading is the batches that were read together, up to end.
type reading struct {
	scope
	end    int
	packed packedEvidence
}

type storedBatch struct {
	*reading
	number   int
	list     []byte
	rows     layers
	chosen   slotSet
	evidence *block
}

// Scan yields the record of each domain that has one, in list order. It ends after an error.
// Given statuses, it passes over the rows that have none of them, without decoding those.
func (s *Store) Scan(ctx context.Context, run *Run, statuses ...results.Status) iter.Seq2[*Record, error] {
	return ordered.Each(s.ScanBatches(ctx, run, statuses...))
}

// ScanBatches is Scan a few batches at a time, so that work on their evidence can be spread over cores.
func (s *Store) ScanBatches(ctx context.Context, run *Run, statuses ...results.Status) iter.Seq2[[]Record, error] {
	return scope{store: s, run: run, statuses: statuses}.scan(ctx)
}

// ScanOwn is ScanBatches without the rows that a refresh takes from the run that it is laid over.
func (s *Store) ScanOwn(ctx context.Context, run *Run) iter.Seq2[[]Record, error] {
	return scope{store: s, run: run, ownOnly: run.Base != 0}.scan(ctx)
}

func (c scope) scan(ctx context.Context) iter.Seq2[[]Record, error] {
	parts := func(yield func([]*storedBatch, error) bool) {
		for first := 0; first < c.run.Batches(); first += batchesPerRead {
			batches, err := c.read(first, min(first+batchesPerRead, c.run.Batches()))
			if err := cmp.Or(ctx.Err(), err); err != nil {
				yield(nil, err)
				return
			}
			for part := range slices.Chunk(batches, batchesPerPart) {
				if !yield(slices.Clone(part), nil) {
					return
				}
				// A batch keeps its unpacked evidence, so it must go with its records.
				clear(part)
			}
		}
	}
	return ordered.Map(parts, recordsOf)
}

func recordsOf(batches []*storedBatch) (records []Record, err error) {
	if !batches[0].ownOnly && len(batches[0].statuses) == 0 {
		records = make([]Record, 0, len(batches)*BatchSize)
	}
	// Most rows repeat another byte for byte, and a copy is far cheaper than decoding.
	decoded := map[string]int{}
	for i := 0; i < len(batches) && err == nil; i++ {
		records, err = batches[i].appendRecords(records, decoded)
	}
	return records, err
}

// Record returns the record at a place in the run's list, or nil if that domain has none yet.
func (s *Store) Record(run *Run, ordinal uint32) (*Record, error) {
	if int(ordinal) >= run.List.Size {
		return nil, fmt.Errorf("run %d has only %d domains", run.ID, run.List.Size)
	}
	batches, err := scope{store: s, run: run}.read(int(ordinal/BatchSize), int(ordinal/BatchSize)+1)
	if err != nil {
		return nil, err
	}
	records, err := recordsOf(batches)
	for i := range records {
		if records[i].Ordinal == ordinal {
			return &records[i], nil
		}
	}
	return nil, err
}

func (c scope) read(first, end int) (batches []*storedBatch, err error) {
	r := &reading{scope: c, end: end, packed: packedEvidence{batches: map[int]layers{}}}
	err = c.store.view(func(tx *bolt.Tx) error {
		own, err := runBucket(tx, c.run.key())
		base, baseErr := runBucket(tx, c.run.listKey())
		err = cmp.Or(err, baseErr)
		for number := first; number < end && err == nil; number++ {
			b := &storedBatch{reading: r, number: number, chosen: chosenIn(own, number)}
			b.list = bytes.Clone(base.Bucket(listBucket).Get(key(uint64(number))))
			b.rows, err = c.layers(tx, rowsBucket, number)
			batches = append(batches, b)
		}
		return err
	})
	return batches, err
}

// pieces yields the key and the packed block of each piece of the batch that has that shuffled index.
func pieces(bucket *bolt.Bucket, shuffled uint64) iter.Seq2[[]byte, []byte] {
	return func(yield func([]byte, []byte) bool) {
		cursor, prefix := bucket.Cursor(), key(shuffled)
		for k, packed := cursor.Seek(prefix); bytes.HasPrefix(k, prefix) && yield(k, packed); {
			k, packed = cursor.Next()
		}
	}
}

func copyPieces(bucket *bolt.Bucket, shuffled uint64) (copies [][]byte) {
	for _, packed := range pieces(bucket, shuffled) {
		copies = append(copies, bytes.Clone(packed))
	}
	return copies
}

// mayLack reports whether it is no damage for a slot to have no row.
func (b *storedBatch) mayLack(slot int) bool {
	return b.run.Partial() || b.ownOnly && !b.chosen.Has(slot)
}

func (c *scope) passesOver(row []byte) bool {
	status, readable := results.EncodedStatus(row)
	return len(c.statuses) > 0 && readable && !slices.Contains(c.statuses, status)
}

// appendRecords notes in decoded where each row that can be copied stands.
func (b *storedBatch) appendRecords(records []Record, decoded map[string]int) ([]Record, error) {
	if b.rows.size() == 0 && (b.run.Partial() || b.ownOnly && b.chosen == slotSet{}) {
		return records, nil
	}
	rows, err := b.rows.unpack(&b.chosen)
	if err != nil {
		return nil, b.store.damaged(err)
	}
	var entries []Entry
	for slot := range b.run.batchSize(b.number) {
		if rows[slot] == nil && b.mayLack(slot) || b.passesOver(rows[slot]) {
			continue
		}
		if entries == nil {
			if entries, err = b.store.unpackList(b.run, b.number, b.list); err != nil {
				return nil, err
			}
		}
		entry := entries[slot]
		records = append(records, Record{batch: b})
		row := &records[len(records)-1].Row
		if same, known := decoded[string(rows[slot])]; known {
			*row = records[same].Row
		} else if err := results.Decode(rows[slot], row); err != nil {
			return nil, b.store.damaged(fmt.Errorf("the row of %s: %w", entry.Name, err))
		} else if row.Sources == nil && row.Quality == nil && row.Siblings == nil {
			decoded[string(rows[slot])] = len(records) - 1
		}
		row.Ordinal, row.Domain, row.Rank, row.Lead = entry.Ordinal, entry.Name, entry.Rank, entry.Lead
	}
	return records, nil
}
