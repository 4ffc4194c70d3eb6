package store

import (
	"fmt"
	"maps"
	"slices"

	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
	"github.com/ardprobe/ardprobe/results/quality"
)

// Looking is how far a run's second look has come.
type Looking struct {
	// Round is 0 for the sample.
	Round int `json:"round"`
}

// Revision is what a second look made of a row.
type Revision struct {
	Before, After *results.Row
	Observation   *evidence.Observation
}

// cachedBatches bounds the memory that the evidence of batches under revision takes.
const cachedBatches = 32

// Revise adds the tries of a later look to a domain's stored evidence, and holds the verdict on the whole
// for the next Commit. It returns nil for a look that is there already, so repeats are harmless.
func (j *Journal) Revise(result Result, look int) (*Revision, error) {
	var later evidence.Observation
	if err := results.Decode(result.Evidence, &later); err != nil || len(later.Tries) == 0 {
		return nil, fmt.Errorf("the result for domain number %d is malformed", result.Ordinal)
	}
	record, err := j.committed(result.Ordinal)
	if record == nil {
		return nil, err
	}
	o, err := record.Observation()
	if err != nil || slices.ContainsFunc(o.Tries, func(try evidence.Try) bool { return try.At == later.Tries[0].At }) {
		return nil, err
	}
	bodies, err := j.bodiesOf(o, &later, result.Bodies)
	if err != nil {
		return nil, err
	}
	for _, try := range later.Tries {
		try.SecondLook = look
		o.Tries = append(o.Tries, try)
	}
	row, err := quality.GradedRow(o, j.Run.Settings.Method, bodies)
	if err != nil {
		return nil, err
	}
	revised, err := EncodeResult(result.Ordinal, &row, o, bodies)
	if err != nil {
		return nil, err
	}
	j.Run.Statuses[record.Status]--
	j.hold(revised).revised = true
	return &Revision{&record.Row, &row, o}, nil
}

func (j *Journal) bodiesOf(stored, later *evidence.Observation, delivered []PackedBody) (evidence.Bodies, error) {
	bodies, err := j.writer.Bodies(stored.Digests())
	if err != nil {
		return nil, err
	}
	packed := packedBodies{}
	for _, body := range delivered {
		packed[body.SHA256] = body.Packed
	}
	more, err := j.writer.unpackBodies(packed, later.Digests())
	maps.Copy(bodies, more)
	return bodies, err
}

// committed returns nil unless the domain's latest row is in the file.
func (j *Journal) committed(ordinal uint32) (*Record, error) {
	batch := int(ordinal / BatchSize)
	if pending := j.pending[batch]; batch >= len(j.done) || pending != nil && pending.rows[ordinal%BatchSize] != nil {
		return nil, nil
	}
	records, cached := j.read[batch]
	if !cached {
		batches, err := scope{store: j.writer.Store, run: j.Run}.read(batch, batch+1)
		if err == nil {
			records, err = recordsOf(batches)
		}
		if err != nil {
			return nil, err
		}
		if len(j.read) == cachedBatches {
			clear(j.read)
		}
		j.read[batch] = records
	}
	if i := slices.IndexFunc(records, func(r Record) bool { return r.Ordinal == ordinal }); i >= 0 {
		return &records[i], nil
	}
	return nil, nil
}
