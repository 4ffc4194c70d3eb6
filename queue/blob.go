package queue

import (
	"bytes"
	"context"
	"errors"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

const (
	// blobTimeout allows for the largest blob on a slow link.
	blobTimeout  = 2 * time.Minute
	largestChunk = 128 << 10
)

// ErrNoBlob says that a blob was never put, or has expired.
var ErrNoBlob = jetstream.ErrObjectNotFound

func (q *Queue) withBlobs(ctx context.Context, use func(context.Context, jetstream.ObjectStore) error) error {
	blobs, err := q.conn.js.ObjectStore(ctx, q.bucket())
	if err == nil {
		ctx, cancel := context.WithTimeout(ctx, blobTimeout)
		defer cancel()
		err = use(ctx, blobs)
	}
	q.conn.noteIfPermanent(err)
	return err
}

// PutBlob stores data for some minutes, unless a blob of that name is there.
func (q *Queue) PutBlob(ctx context.Context, name string, data []byte) error {
	return q.withBlobs(ctx, func(ctx context.Context, blobs jetstream.ObjectStore) error {
		_, err := blobs.GetInfo(ctx, name)
		if errors.Is(err, ErrNoBlob) {
			chunk := min(largestChunk, q.conn.nats.MaxPayload()-headerRoom)
			meta := jetstream.ObjectMeta{Name: name, Opts: &jetstream.ObjectMetaOptions{ChunkSize: uint32(chunk)}}
			_, err = blobs.Put(ctx, meta, bytes.NewReader(data))
		}
		return err
	})
}

// Blob returns what PutBlob stored.
func (q *Queue) Blob(ctx context.Context, name string) (data []byte, err error) {
	err = q.withBlobs(ctx, func(ctx context.Context, blobs jetstream.ObjectStore) error {
		data, err = blobs.GetBytes(ctx, name)
		return err
	})
	return data, err
}

// DeleteBlob frees a blob's space. If it fails, the blob expires.
func (q *Queue) DeleteBlob(ctx context.Context, name string) {
	ctx, cancel := context.WithTimeout(ctx, apiTimeout)
	defer cancel()
	_ = q.withBlobs(ctx, func(ctx context.Context, blobs jetstream.ObjectStore) error { return blobs.Delete(ctx, name) })
}
