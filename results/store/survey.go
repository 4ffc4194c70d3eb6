package store

import (
	"bytes"
	"errors"

	bolt "go.etcd.io/bbolt"
)

// keysPerSurvey bounds how much of the file is mapped into memory at once.
const keysPerSurvey = 512

// survey looks for damage before a writer changes the file, so that no crawl goes into a store that
// cannot give its report. It visits every page that holds keys, and checks the sums of lists and rows.
// Evidence and bodies are most of the file, and their sums wait until they are read.
func (s *Store) survey() error {
	runs, err := s.Runs()
	if err != nil {
		return err
	}
	unread := func([]byte) error { return nil }
	var scratch []byte
	parts := []struct {
		name  []byte
		check func(value []byte) error
	}{
		{listBucket, func(packed []byte) (err error) {
			scratch, err = unpacker().DecodeAll(packed, scratch[:0])
			return err
		}},
		{rowsBucket, new(block).unpackPiece},
		{evidenceBucket, unread}, {usedBucket, unread}, {choicesBucket, unread},
	}
	for _, run := range runs {
		for _, part := range parts {
			if run.Base == 0 && bytes.Equal(part.name, choicesBucket) {
				continue
			}
			if err := s.surveyBucket(part.check, runsBucket, key(run.ID), part.name); err != nil {
				return err
			}
		}
	}
	return s.surveyBucket(unread, bodiesBucket)
}

func (s *Store) surveyBucket(check func(value []byte) error, path ...[]byte) (err error) {
	for from := []byte{}; from != nil && err == nil; {
		err = s.view(func(tx *bolt.Tx) error {
			bucket := tx.Cursor().Bucket()
			for _, name := range path {
				if bucket = bucket.Bucket(name); bucket == nil {
					return s.damaged(errors.New("a part of a run is missing"))
				}
			}
			cursor := bucket.Cursor()
			k, value := cursor.Seek(from)
			for n := 0; k != nil && n < keysPerSurvey; n++ {
				if bytes.Compare(k, from) < 0 {
					return s.damaged(errors.New("its keys are out of order"))
				}
				if err := check(value); err != nil {
					return s.damaged(err)
				}
				from = append(append(from[:0], k...), 0)
				k, value = cursor.Next()
			}
			if k == nil {
				from = nil
			}
			return nil
		})
	}
	return err
}
