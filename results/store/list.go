package store

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"iter"
	"math"
	"strconv"
	"strings"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
)

// Entry is a domain at its place in a run's list.
type Entry struct {
	Ordinal uint32
	Name    string
	Rank    uint32
	// Lead is set in a wave, where Name is its target.
	Lead *evidence.Lead
}

// draftFlush is the number of batches written in one transaction.
const draftFlush = 2048

// Draft is the list of a run that has not begun. Whether it begins one depends on its digest, which
// is known only at its end, so a long list goes to the store as it is read. Readers do not see it,
// and the next draft replaces it.
type Draft struct {
	writer  *Writer
	sum     hash.Hash
	size    int
	lines   []byte
	packed  [][]byte
	flushed int
	bodies  evidence.Bodies
	// wave is zero unless this is the list of one.
	wave runKey

	// cells holds the other columns of the batch being filled, with cellLines line feeds so far.
	cells       []byte
	cellLines   int
	packedCells [][]byte
}

// Draft starts a list.
func (w *Writer) Draft() *Draft {
	return &Draft{writer: w, sum: sha256.New(), bodies: evidence.Bodies{}}
}

// Add appends a domain to the list.
func (d *Draft) Add(name string, rank uint32) error {
	return d.addLine(func(lines []byte) []byte { return results.AppendListLine(lines, name, rank) })
}

func (d *Draft) addLine(appendLine func([]byte) []byte) error {
	if int64(d.size) == math.MaxUint32 {
		return fmt.Errorf("a list may hold at most %d domains", d.size)
	}
	start := len(d.lines)
	d.lines = appendLine(d.lines)
	d.sum.Write(d.lines[start:])
	if d.size++; d.size%BatchSize == 0 {
		d.seal()
	}
	if len(d.packed) < draftFlush {
		return nil
	}
	return d.flush(func(*bolt.Tx, runKey) error { return nil })
}

// Keep stores a body with the run, once it begins.
func (d *Draft) Keep(body []byte) evidence.Digest {
	digest := sha256.Sum256(body)
	d.bodies[digest] = compress(body)
	return digest
}

// Size returns the number of domains added.
func (d *Draft) Size() int { return d.size }

// SHA256 returns the digest of the list so far.
func (d *Draft) SHA256() evidence.Digest { return evidence.Digest(d.sum.Sum(nil)) }

func (d *Draft) seal() {
	if len(d.lines) > 0 {
		d.packed, d.lines = append(d.packed, compress(d.lines)), d.lines[:0]
		d.sealCells()
	}
}

func (d *Draft) flush(then func(tx *bolt.Tx, id runKey) error) error {
	if err := d.writer.ensure(); err != nil {
		return err
	}
	err := d.writer.update(func(tx *bolt.Tx) error {
		runs := tx.Bucket(runsBucket)
		id := cmp.Or(d.wave, runKey{id: runs.Sequence() + 1})
		if d.flushed == 0 {
			if err := resetRun(runs, id); err != nil {
				return err
			}
		}
		list := runs.Bucket(id.bytes()).Bucket(listBucket)
		list.FillPercent = 1
		for i, batch := range d.packed {
			if err := list.Put(key(uint64(d.flushed+i)), batch); err != nil {
				return err
			}
		}
		if err := d.putCells(runs.Bucket(id.bytes())); err != nil {
			return err
		}
		return then(tx, id)
	})
	if err != nil {
		return err
	}
	d.flushed, d.packed, d.packedCells = d.flushed+len(d.packed), nil, nil
	return nil
}

func resetRun(runs *bolt.Bucket, id runKey) error {
	if err := dropRun(runs, id); err != nil {
		return err
	}
	run, err := runs.CreateBucket(id.bytes())
	for _, name := range [][]byte{listBucket, rowsBucket, evidenceBucket, usedBucket} {
		if err == nil {
			_, err = run.CreateBucket(name)
		}
	}
	return err
}

func dropRun(runs *bolt.Bucket, id runKey) error {
	if err := runs.DeleteBucket(id.bytes()); !errors.Is(err, bolterrors.ErrBucketNotFound) {
		return err
	}
	return nil
}

// Begin makes the draft the list of a new run. It fills in the record's ID, list size, digest and times.
func (d *Draft) Begin(record results.Run) (*Run, error) {
	if d.size == 0 {
		return nil, errors.New("the list holds no domain")
	}
	d.seal()
	run := newRun(record)
	run.List.Size, run.List.SHA256 = d.size, d.SHA256()
	run.Order = newOrder(run.Batches())
	return run, d.flush(func(tx *bolt.Tx, id runKey) error {
		run.ID, run.Wave = id.id, id.wave
		used := tx.Bucket(runsBucket).Bucket(id.bytes()).Bucket(usedBucket)
		for digest, packed := range d.bodies {
			if err := errors.Join(used.Put(digest[:], []byte{}), tx.Bucket(bodiesBucket).Put(digest[:], packed)); err != nil {
				return err
			}
		}
		return errors.Join(tx.Bucket(runsBucket).SetSequence(max(id.id, tx.Bucket(runsBucket).Sequence())), putRun(tx, run))
	})
}

// Discard frees what the draft has written.
func (d *Draft) Discard() error {
	if d.flushed == 0 {
		return nil
	}
	return d.writer.update(func(tx *bolt.Tx) error {
		runs := tx.Bucket(runsBucket)
		return dropRun(runs, runKey{id: runs.Sequence() + 1})
	})
}

// Entries yields a run's list in order. It reads no rows, so it is far faster than Scan.
func (s *Store) Entries(ctx context.Context, run *Run) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		for first := 0; first < run.Batches(); first += batchesPerRead {
			numbers := make([]int, min(batchesPerRead, run.Batches()-first))
			for i := range numbers {
				numbers[i] = first + i
			}
			batches, err := s.List(run, numbers)
			if err := cmp.Or(err, ctx.Err()); err != nil {
				yield(Entry{}, err)
				return
			}
			for _, batch := range batches {
				for _, entry := range batch {
					if !yield(entry, nil) {
						return
					}
				}
			}
		}
	}
}

// List returns the domains of each of the batches named.
func (s *Store) List(run *Run, batches []int) ([][]Entry, error) {
	packed := make([][]byte, len(batches))
	err := s.view(func(tx *bolt.Tx) error {
		bucket, err := runBucket(tx, run.listKey())
		if err != nil {
			return err
		}
		list := bucket.Bucket(listBucket)
		for i, batch := range batches {
			packed[i] = bytes.Clone(list.Get(key(uint64(batch))))
		}
		return nil
	})
	entries := make([][]Entry, len(batches))
	for i := 0; i < len(batches) && err == nil; i++ {
		entries[i], err = s.unpackList(run, batches[i], packed[i])
	}
	return entries, err
}

func (s *Store) unpackList(run *Run, batch int, packed []byte) ([]Entry, error) {
	lines, err := unpacker().DecodeAll(packed, nil)
	if err != nil {
		return nil, s.damaged(err)
	}
	entries := make([]Entry, 0, BatchSize)
	for line := range strings.Lines(string(lines)) {
		line = strings.TrimSuffix(line, "\n")
		name, digits, ranked := strings.Cut(line, ",")
		entry := Entry{Ordinal: uint32(batch*BatchSize + len(entries)), Name: name}
		if run.Wave > 0 {
			if entry.Lead, err = results.ParseLeadLine(line); err != nil {
				return nil, s.damaged(err)
			}
			entry.Name = entry.Lead.Target
		} else if ranked {
			rank, _ := strconv.ParseUint(digits, 10, 32)
			entry.Rank = uint32(rank)
		}
		entries = append(entries, entry)
	}
	if len(entries) != run.batchSize(batch) {
		return nil, s.damaged(fmt.Errorf("batch %d of run %d lacks part of its list", batch, run.ID))
	}
	return entries, nil
}

func (r *Run) batchSize(batch int) int { return min(BatchSize, r.List.Size-batch*BatchSize) }
