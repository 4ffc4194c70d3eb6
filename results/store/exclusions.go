package store

import (
	json "github.com/go-json-experiment/json/v1"
	bolt "go.etcd.io/bbolt"
)

var exclusionsKey = []byte("exclusions")

// Exclusions are the opt-outs that the store's runs were given. They are no part of any run's record,
// so no report, export or bundle holds them.
type Exclusions struct {
	// Text has one entry a line.
	Text string `json:"text"`
	// Unended are last lines that had no line break, and so may have been cut short.
	Unended []string `json:"unended,omitempty"`
}

// Exclusions returns what SaveExclusions stored last.
func (s *Store) Exclusions() (kept Exclusions, err error) {
	err = s.view(func(tx *bolt.Tx) error {
		packed := tx.Bucket(metaBucket).Get(exclusionsKey)
		if packed == nil {
			return nil
		}
		text, err := unpacker().DecodeAll(packed, nil)
		if err == nil {
			err = json.Unmarshal(text, &kept)
		}
		if err != nil {
			return s.damaged(err)
		}
		return nil
	})
	return kept, err
}

// SaveExclusions replaces the store's opt-outs. It may be called while a Journal is in use.
func (w *Writer) SaveExclusions(kept Exclusions) error {
	text, err := json.Marshal(kept)
	if err != nil {
		return err
	}
	return w.update(func(tx *bolt.Tx) error { return tx.Bucket(metaBucket).Put(exclusionsKey, compress(text)) })
}
