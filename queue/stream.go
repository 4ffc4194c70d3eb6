package queue

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/ardprobe/ardprobe/internal/pace"
)

const (
	blobHeader = "Ardprobe-Blob"
	// headerRoom is left in a message for its headers.
	headerRoom = 1024
)

// Stream hands each message to one taker, at least once. It is safe for concurrent use.
type Stream struct {
	queue    *Queue
	kind     string
	consumer atomic.Pointer[jetstream.Consumer]
}

func (s *Stream) name() string    { return s.queue.bucket() + "-" + s.kind }
func (s *Stream) subject() string { return subjectPrefix + s.queue.name + "." + s.kind }

// Send returns once the stream holds the data, whatever its size. It waits while the stream is full
// or unreachable, and fails when the context ends or on a permanent error, which Conn.Err then gives too.
func (s *Stream) Send(ctx context.Context, data []byte) error {
	id := rand.Text()
	return s.queue.conn.retry(ctx, func() error { return s.send(ctx, id, data) })
}

func (s *Stream) send(ctx context.Context, id string, data []byte) error {
	msg := &nats.Msg{Subject: s.subject(), Header: nats.Header{}, Data: data}
	if int64(len(data)+headerRoom) > s.queue.conn.nats.MaxPayload() {
		if err := s.queue.PutBlob(ctx, id, data); err != nil {
			return err
		}
		msg.Data = nil
		msg.Header.Set(blobHeader, id)
	}
	ctx, cancel := context.WithTimeout(ctx, apiTimeout)
	defer cancel()
	_, err := s.queue.conn.js.PublishMsg(ctx, msg, jetstream.WithMsgID(id))
	return err
}

// Message is on lease to its taker until Done.
type Message struct {
	Data []byte
	// Redelivered says that an earlier taker let its lease run out.
	Redelivered bool

	queue *Queue
	msg   jetstream.Msg
}

// Extend renews the lease.
func (m *Message) Extend() { _ = m.msg.InProgress() }

// Done removes the message from its stream. If the acknowledgement is lost, the message is redelivered.
func (m *Message) Done(ctx context.Context) {
	_ = m.msg.Ack()
	if blob := m.msg.Headers().Get(blobHeader); blob != "" {
		m.queue.DeleteBlob(ctx, blob)
	}
}

// Take gives take each message as it arrives, until it has had count of them, wait has passed, or it
// returns false. An unreachable stream gives nothing, as an empty one does; Conn.Err gives a permanent error.
func (s *Stream) Take(ctx context.Context, count int, wait time.Duration, take func(*Message) bool) {
	until := time.Now().Add(wait)
	for ; count > 0 && wait > 0; wait = time.Until(until) {
		var err error
		if count, err = s.fetch(ctx, count, wait, take); err != nil {
			s.queue.conn.noteIfPermanent(err)
			// The consumer's limits may have changed, so the next call looks it up again.
			s.consumer.Store(nil)
			_ = pace.Sleep(ctx, time.Until(until))
			return
		}
	}
}

// fetch makes one pull request within the server's limits, and returns how many messages are still wanted.
func (s *Stream) fetch(ctx context.Context, count int, wait time.Duration, take func(*Message) bool) (left int, err error) {
	consumer := s.consumer.Load()
	if consumer == nil {
		consumer = new(jetstream.Consumer)
		if *consumer, err = s.queue.conn.js.Consumer(ctx, s.name(), consumerName); err != nil {
			return 0, err
		}
		s.consumer.Store(consumer)
	}
	limits := (*consumer).CachedInfo().Config
	// The request is not cancelled with the context, or a message on its way would wait out its lease.
	batch, err := (*consumer).Fetch(min(count, cmp.Or(limits.MaxRequestBatch, count)), jetstream.FetchMaxWait(min(wait, cmp.Or(limits.MaxRequestExpires, wait))))
	if err != nil {
		return 0, err
	}
	for msg := range batch.Messages() {
		m := &Message{Data: msg.Data(), queue: s.queue, msg: msg}
		if metadata, err := msg.Metadata(); err == nil {
			m.Redelivered = metadata.NumDelivered > 1
		}
		if blob := msg.Headers().Get(blobHeader); blob != "" {
			if m.Data, err = s.queue.Blob(ctx, blob); errors.Is(err, errNoBlob) {
				_ = msg.Ack()
			}
			if err != nil {
				continue
			}
		}
		count--
		if !take(m) {
			return 0, nil
		}
	}
	return count, batch.Error()
}

// Backlog counts a stream's messages.
type Backlog struct{ Waiting, Leased int }

func (s *Stream) backlog(ctx context.Context) (Backlog, error) {
	consumer, err := s.queue.conn.js.Consumer(ctx, s.name(), consumerName)
	if err != nil {
		return Backlog{}, err
	}
	info := consumer.CachedInfo()
	return Backlog{Waiting: int(info.NumPending), Leased: info.NumAckPending}, nil
}

// Purge drops every message.
func (s *Stream) Purge(ctx context.Context) error {
	stream, err := s.queue.conn.js.Stream(ctx, s.name())
	if err != nil {
		return err
	}
	return stream.Purge(ctx)
}

const (
	// blobTimeout allows for the largest blob on a slow link.
	blobTimeout  = 2 * time.Minute
	largestChunk = 128 << 10
)

// errNoBlob says that a blob was never put, or has expired.
var errNoBlob = jetstream.ErrObjectNotFound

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
		if errors.Is(err, errNoBlob) {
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
