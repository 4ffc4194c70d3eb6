package store

import (
	"fmt"
	"sync"

	bolt "go.etcd.io/bbolt"

	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
)

// evidenceAhead is how much packed evidence one read takes in, since most batches hold a publisher
// and opening the file for each would cost more than the copy.
const evidenceAhead = 2 << 20

// Observation reads the evidence behind the row. Records of one batch must not do so concurrently.
func (r *Record) Observation() (*evidence.Observation, error) {
	b := r.batch
	encoded, err := b.evidenceAt(int(r.Ordinal % BatchSize))
	if err != nil {
		return nil, err
	}
	observation := new(evidence.Observation)
	if err := results.Decode(encoded, observation); err != nil {
		return nil, b.store.damaged(fmt.Errorf("the evidence for %s: %w", r.Domain, err))
	}
	return observation, nil
}

// Hosting is that of the record's Observation, and faster.
func (r *Record) Hosting() (hosting evidence.Hosting, err error) {
	encoded, err := r.batch.evidenceAt(int(r.Ordinal % BatchSize))
	if err != nil {
		return hosting, err
	}
	if hosting, err = results.DecodeHosting(encoded); err != nil {
		err = r.batch.store.damaged(fmt.Errorf("the evidence for %s: %w", r.Domain, err))
	}
	return hosting, err
}

func (b *storedBatch) evidenceAt(slot int) ([]byte, error) {
	if b.evidence == nil || b.evidence[slot] == nil {
		packed, err := b.evidenceOf(b.number)
		if err == nil && b.ownOnly && !b.chosen.Has(slot) {
			// A row that a refresh only judged again has its evidence in the base.
			err = b.store.view(func(tx *bolt.Tx) (err error) {
				packed, err = scope{run: b.run}.layers(tx, evidenceBucket, b.number)
				return err
			})
		}
		if err != nil {
			return nil, err
		}
		// What a refresh probed is in its own layer, which is usually far smaller than the base's.
		if b.chosen.Has(slot) && b.evidence == nil {
			packed.base = nil
		}
		evidence, err := packed.unpack(&b.chosen)
		if err != nil {
			return nil, b.store.damaged(err)
		}
		b.evidence = evidence
	}
	return b.evidence[slot], nil
}

// packedEvidence holds the evidence of a reading's batches from the first call for it.
type packedEvidence struct {
	mutex   sync.Mutex
	batches map[int]layers
}

func (r *reading) evidenceOf(batch int) (layers, error) {
	r.packed.mutex.Lock()
	defer r.packed.mutex.Unlock()
	if l, read := r.packed.batches[batch]; read {
		return l, nil
	}
	err := r.store.view(func(tx *bolt.Tx) error {
		for number, size := batch, 0; number < r.end && size < evidenceAhead; number++ {
			if _, read := r.packed.batches[number]; read {
				break
			}
			l, err := r.layers(tx, evidenceBucket, number)
			if err != nil {
				return err
			}
			r.packed.batches[number], size = l, size+l.size()
		}
		return nil
	})
	return r.packed.batches[batch], err
}
