package queue

import (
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
// or away, so it fails only when the context ends.
func (s *Stream) Send(ctx context.Context, data []byte) error {
	id := rand.Text()
	for s.send(ctx, id, data) != nil {
		if err := pace.Sleep(ctx, retryPause); err != nil {
			return err
		}
	}
	return nil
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

// Done removes the message from its stream. If the word is lost, the message comes again.
func (m *Message) Done(ctx context.Context) {
	_ = m.msg.Ack()
	if blob := m.msg.Headers().Get(blobHeader); blob != "" {
		m.queue.DeleteBlob(ctx, blob)
	}
}

func (s *Stream) takers(ctx context.Context) (jetstream.Consumer, error) {
	if known := s.consumer.Load(); known != nil {
		return *known, nil
	}
	consumer, err := s.lookUp(ctx)
	if err == nil {
		s.consumer.Store(&consumer)
	}
	return consumer, err
}

func (s *Stream) lookUp(ctx context.Context) (jetstream.Consumer, error) {
	ctx, cancel := context.WithTimeout(ctx, apiTimeout)
	defer cancel()
	return s.queue.conn.js.Consumer(ctx, s.name(), consumerName)
}

// Take gives take each message as it arrives, until it has had count of them, wait has passed, or it
// returns false. A stream that is away gives nothing, as an empty one does.
func (s *Stream) Take(ctx context.Context, count int, wait time.Duration, take func(*Message) bool) {
	until := time.Now().Add(wait)
	if err := s.take(ctx, count, wait, take); err != nil {
		_ = pace.Sleep(ctx, time.Until(until))
	}
}

func (s *Stream) take(ctx context.Context, count int, wait time.Duration, take func(*Message) bool) error {
	consumer, err := s.takers(ctx)
	if err != nil {
		return err
	}
	// The request is not cancelled with the context, or a message on its way would wait out its lease.
	batch, err := consumer.Fetch(count, jetstream.FetchMaxWait(wait))
	if err != nil {
		return err
	}
	for msg := range batch.Messages() {
		m := &Message{Data: msg.Data(), queue: s.queue, msg: msg}
		if metadata, err := msg.Metadata(); err == nil {
			m.Redelivered = metadata.NumDelivered > 1
		}
		if blob := msg.Headers().Get(blobHeader); blob != "" {
			if m.Data, err = s.queue.Blob(ctx, blob); errors.Is(err, ErrNoBlob) {
				_ = msg.Ack()
			}
			if err != nil {
				continue
			}
		}
		if !take(m) {
			return nil
		}
	}
	return batch.Error()
}

// Backlog counts a stream's messages.
type Backlog struct{ Waiting, Leased int }

func (s *Stream) backlog(ctx context.Context) (Backlog, error) {
	consumer, err := s.lookUp(ctx)
	if err != nil {
		return Backlog{}, err
	}
	info := consumer.CachedInfo()
	return Backlog{Waiting: int(info.NumPending), Leased: info.NumAckPending}, nil
}

// Purge drops every message.
func (s *Stream) Purge(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, apiTimeout)
	defer cancel()
	stream, err := s.queue.conn.js.Stream(ctx, s.name())
	if err != nil {
		return err
	}
	return stream.Purge(ctx)
}
