package store

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"math/bits"
	"slices"
	"time"

	bolt "go.etcd.io/bbolt"

	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
	"github.com/ardprobe/ardprobe/results/quality"
)

// Result is the verdict on one domain and its evidence, ready to store.
type Result struct {
	_        struct{} `cbor:",toarray"`
	Ordinal  uint32
	Status   results.Status
	Row      []byte
	Evidence []byte
	Bodies   []PackedBody
	// Doubt and RetryAfter are those of results.SecondLookAt.
	Doubt      results.Doubt
	RetryAfter time.Duration
}

// PackedBody is a body as Pack returns it.
type PackedBody struct {
	_      struct{} `cbor:",toarray"`
	SHA256 evidence.Digest
	Packed []byte
}

// NewResult judges an observation, and encodes all that the store keeps of it.
func NewResult(ordinal uint32, o *evidence.Observation, method results.Method, bodies evidence.Bodies) (Result, error) {
	row, err := quality.GradedRow(o, method, bodies)
	if err != nil {
		return Result{}, err
	}
	return EncodeResult(ordinal, &row, o, bodies)
}

// EncodeResult is NewResult for an observation that is already judged.
func EncodeResult(ordinal uint32, row *results.Row, o *evidence.Observation, bodies evidence.Bodies) (result Result, err error) {
	result = Result{Ordinal: ordinal, Status: row.Status}
	result.Doubt, result.RetryAfter = results.SecondLookAt(row, o)
	for digest := range o.Digests() {
		if !slices.ContainsFunc(result.Bodies, func(b PackedBody) bool { return b.SHA256 == digest }) {
			result.Bodies = append(result.Bodies, PackedBody{SHA256: digest, Packed: compress(bodies[digest])})
		}
	}
	if result.Row, err = results.Encode(row); err != nil {
		return Result{}, err
	}
	result.Evidence, err = results.Encode(o)
	return result, err
}

// Size returns about how many bytes the result takes.
func (r *Result) Size() int {
	size := len(r.Row) + len(r.Evidence)
	for _, body := range r.Bodies {
		size += len(body.SHA256) + len(body.Packed)
	}
	return size
}

// Journal adds results to a run. The first result for a domain stands, so repeats are harmless.
// It is not safe for concurrent use, and is of no further use after Commit has failed.
type Journal struct {
	// Run may be changed by the caller; Commit stores it.
	Run *Run

	writer  *Writer
	done    []slotSet
	pending map[int]*pendingBatch
	bodies  map[evidence.Digest][]byte
	// read holds batches that Revise has read since the last commit.
	read map[int][]Record
}

type pendingBatch struct {
	rows, evidence block
	// revised says that some of the records replace stored ones.
	revised bool
}

// Journal reads which domains of the run have a row.
func (w *Writer) Journal(run *Run) (*Journal, error) {
	j := &Journal{
		Run: run, writer: w, done: make([]slotSet, run.Batches()),
		pending: map[int]*pendingBatch{}, bodies: map[evidence.Digest][]byte{}, read: map[int][]Record{},
	}
	if run.Base != 0 {
		if err := w.view(j.skipUnchosen); err != nil {
			return nil, err
		}
	}
	for from := []byte{}; from != nil; {
		if err := w.view(func(tx *bolt.Tx) (err error) { from, err = j.readMasks(tx, from); return err }); err != nil {
			return nil, err
		}
	}
	return j, nil
}

// skipUnchosen marks as done the domains that a refresh leaves alone.
func (j *Journal) skipUnchosen(tx *bolt.Tx) error {
	bucket, err := runBucket(tx, j.Run.key())
	for batch := 0; batch < len(j.done) && err == nil; batch++ {
		chosen := chosenIn(bucket, batch)
		for slot := range j.Run.batchSize(batch) {
			if !chosen.Has(slot) {
				j.done[batch].Set(slot)
			}
		}
	}
	return err
}

// masksPerRead bounds how much of the file is mapped into memory at once.
const masksPerRead = 2048

func (j *Journal) readMasks(tx *bolt.Tx, from []byte) (next []byte, err error) {
	bucket, err := runBucket(tx, j.Run.key())
	if err != nil {
		return nil, err
	}
	cursor := bucket.Bucket(rowsBucket).Cursor()
	k, piece := cursor.Seek(from)
	for n := 0; k != nil && n < masksPerRead; n++ {
		mask, err := maskOf(piece)
		if err != nil || len(k) <= len(key(0)) || binary.BigEndian.Uint64(k) >= uint64(len(j.done)) {
			return nil, j.writer.damaged(cmp.Or(err, errors.New("some rows belong to no batch")))
		}
		done := &j.done[j.Run.Order.Batch(int(binary.BigEndian.Uint64(k)))]
		for i := range done {
			done[i] |= mask[i]
		}
		k, piece = cursor.Next()
	}
	return bytes.Clone(k), nil
}

// Has reports whether the domain has a result.
func (j *Journal) Has(ordinal uint32) bool {
	return j.done[ordinal/BatchSize].Has(int(ordinal % BatchSize))
}

// Complete reports whether every domain of the batch has a result.
func (j *Journal) Complete(batch int) bool {
	count := 0
	for _, b := range j.done[batch] {
		count += bits.OnesCount8(b)
	}
	return count == j.Run.batchSize(batch)
}

// Missing returns the number of domains that have no result.
func (j *Journal) Missing() int { return j.Run.List.Size - j.Run.Statuses.Total() }

// Add holds a result for the next Commit.
func (j *Journal) Add(result Result) error {
	if int(result.Ordinal) >= j.Run.List.Size || result.Status >= results.StatusCount || len(result.Row) == 0 || len(result.Evidence) == 0 {
		return fmt.Errorf("the result for domain number %d is malformed", result.Ordinal)
	}
	if !j.Has(result.Ordinal) {
		j.hold(result)
	}
	return nil
}

func (j *Journal) hold(result Result) *pendingBatch {
	batch, slot := int(result.Ordinal/BatchSize), int(result.Ordinal%BatchSize)
	if j.pending[batch] == nil {
		j.pending[batch] = new(pendingBatch)
	}
	j.pending[batch].rows[slot], j.pending[batch].evidence[slot] = result.Row, result.Evidence
	for _, body := range result.Bodies {
		j.bodies[body.SHA256] = body.Packed
	}
	j.done[batch].Set(slot)
	j.Run.Statuses[result.Status]++
	return j.pending[batch]
}

// Commit makes the results added so far, and the run's record, durable. With the last result it
// marks the run finished, unless its second look goes on or it has yet to explore.
func (j *Journal) Commit() error {
	j.Run.Updated = time.Now().UTC().Truncate(time.Second)
	if j.Missing() == 0 && j.Run.Looking == nil {
		j.Run.Live = nil
		if !j.Run.Exploring {
			j.Run.Finished = j.Run.Updated
		}
	}
	if err := j.writer.update(j.write); err != nil {
		j.Run.Finished = time.Time{}
		return err
	}
	clear(j.pending)
	clear(j.bodies)
	clear(j.read)
	return nil
}

func (j *Journal) write(tx *bolt.Tx) error {
	bucket, err := runBucket(tx, j.Run.key())
	if err != nil {
		return err
	}
	rows, observations := bucket.Bucket(rowsBucket), bucket.Bucket(evidenceBucket)
	rows.FillPercent, observations.FillPercent = 1, 1
	for batch, pending := range j.pending {
		shuffled, merge := j.Run.Order.shuffledIndex(batch), j.Complete(batch) || pending.revised
		err := errors.Join(putPiece(rows, shuffled, &pending.rows, merge), putPiece(observations, shuffled, &pending.evidence, merge))
		if err != nil {
			return err
		}
	}
	bodies, used := tx.Bucket(bodiesBucket), bucket.Bucket(usedBucket)
	// bbolt inserts into a sorted slice, which is quadratic unless the keys come in order.
	for _, digest := range slices.SortedFunc(maps.Keys(j.bodies), func(a, b evidence.Digest) int { return bytes.Compare(a[:], b[:]) }) {
		if err := used.Put(digest[:], []byte{}); err != nil {
			return err
		}
		if bodies.Get(digest[:]) != nil {
			continue
		}
		if err := bodies.Put(digest[:], j.bodies[digest]); err != nil {
			return err
		}
	}
	return putRun(tx, j.Run)
}

// putPiece stores some of a batch's records. With merge it takes in the earlier pieces, apart from the
// records that it replaces, which compresses far better and leaves one block to read.
func putPiece(bucket *bolt.Bucket, shuffled uint64, piece *block, merge bool) error {
	var earlier [][]byte
	var stored block
	for k, packed := range pieces(bucket, shuffled) {
		if merge {
			if err := stored.unpack(packed); err != nil {
				return err
			}
		}
		earlier = append(earlier, bytes.Clone(k))
	}
	number := len(earlier)
	if merge {
		for _, k := range earlier {
			if err := bucket.Delete(k); err != nil {
				return err
			}
		}
		for slot, record := range stored {
			if piece[slot] == nil {
				piece[slot] = record
			}
		}
		number = 0
	}
	return bucket.Put(append(key(shuffled), byte(number)), piece.pack())
}
