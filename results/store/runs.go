package store

import (
	cryptorand "crypto/rand"
	"fmt"
	"strings"
	"time"

	json "github.com/go-json-experiment/json/v1"
	bolt "go.etcd.io/bbolt"

	"github.com/ardprobe/ardprobe/results"
)

// Run is a run's record, with what it takes to carry the run on.
type Run struct {
	results.Run
	Order Order `json:"order"`
	// Base is the run whose list and rows a refresh is laid over, and 0 for any other run.
	Base uint64 `json:"base,omitempty"`
	// Queue names the run's streams.
	Queue string `json:"queue"`
	// CanaryHosts are hosts that have answered, and can show whether the network is up.
	CanaryHosts []string `json:"witnesses,omitempty"`
	// ReportDue says that the command which makes the run has yet to write its report files.
	ReportDue bool `json:"report_due,omitempty"`
	// Looking is set from the first doubt until the second look is over. The run cannot finish before that.
	Looking *Looking `json:"looking,omitempty"`
	// Live is nil once the run has stopped cleanly.
	Live *Live `json:"live,omitempty"`
	// Waves have records of their own.
	Waves History `json:"-"`
}

func newRun(record results.Run) *Run {
	record.Started = time.Now().UTC().Truncate(time.Second)
	record.Updated = record.Started
	return &Run{Run: record, Queue: strings.ToLower(cryptorand.Text()[:16])}
}

// Probed reports whether every domain of the list has its last row. The run may still have waves to come.
func (r *Run) Probed() bool {
	return !r.Partial() || r.Exploring && r.Statuses.Total() == r.List.Size && r.Looking == nil
}

// Batches returns the number of batches in the run's list.
func (r *Run) Batches() int { return (r.List.Size + BatchSize - 1) / BatchSize }

// Runs returns every run, oldest first.
func (s *Store) Runs() (runs History, err error) {
	err = s.view(func(tx *bolt.Tx) error {
		return tx.Bucket(recordsBucket).ForEach(func(_, packed []byte) error {
			var run Run
			record, err := unpacker().DecodeAll(packed, nil)
			if err == nil {
				err = json.Unmarshal(record, &run)
			}
			switch owner := runs.Latest(); {
			case err != nil:
				return s.damaged(err)
			case run.Wave == 0:
				runs = append(runs, run)
			case owner == nil || owner.ID != run.ID:
				return s.damaged(errStrayWave)
			default:
				owner.addWave(run)
			}
			return nil
		})
	})
	return runs, err
}

// Run returns the run with that ID, or the latest if id is 0.
func (s *Store) Run(id uint64) (*Run, error) {
	runs, err := s.Runs()
	if err != nil {
		return nil, err
	}
	if run := runs.Where(func(r *Run) bool { return id == 0 || r.ID == id }).Latest(); run != nil {
		return run, nil
	}
	if id == 0 {
		return nil, fmt.Errorf("%s holds no run: start one with 'ardprobe run'", s.path)
	}
	return nil, s.noRun(id)
}

func (s *Store) noRun(id uint64) error {
	return fmt.Errorf("%s holds no run %d: 'ardprobe status' lists its runs", s.path, id)
}

// Save stores a change to the run's record.
func (w *Writer) Save(run *Run) error {
	return w.update(func(tx *bolt.Tx) error { return putRun(tx, run) })
}

// Finish ends a run whose last wave is done.
func (w *Writer) Finish(run *Run) error {
	finished := *run
	finished.Updated = time.Now().UTC().Truncate(time.Second)
	finished.Finished, finished.Exploring, finished.Live = finished.Updated, false, nil
	err := w.Save(&finished)
	if err == nil {
		*run = finished
	}
	return err
}

func putRun(tx *bolt.Tx, run *Run) error {
	record, err := json.Marshal(run)
	if err != nil {
		return err
	}
	return tx.Bucket(recordsBucket).Put(run.key().bytes(), compress(record))
}

func runBucket(tx *bolt.Tx, run runKey) (*bolt.Bucket, error) {
	bucket := tx.Bucket(runsBucket).Bucket(run.bytes())
	if bucket == nil {
		return nil, fmt.Errorf("run %d is no longer in the store", run.id)
	}
	return bucket, nil
}
