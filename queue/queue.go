package queue

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/ardprobe/ardprobe/internal/pace"
)

const (
	streamBytes = 64 << 20
	blobBytes   = 128 << 20
	// blobLife expires a blob whose sender died before sending the message that refers to it.
	blobLife = 10 * time.Minute
	// LeaseTime is how long a message may go without Extend before it is handed out again.
	LeaseTime = 15 * time.Second

	consumerName = "takers"
	replicas     = 3
	// A cluster that has just started, or lost its leader, needs a moment.
	createPatience  = 30 * time.Second
	replicaPatience = 8 * time.Second
	retryPause      = 200 * time.Millisecond

	// noLeader is the error during a leader election. It does not mean that the cluster is too small.
	noLeader = jetstream.ErrorCode(server.JSClusterNotAvailErr)
)

// Queue is the pair of streams of one run, and an object store for payloads too large for a message.
type Queue struct {
	Work, Results *Stream

	conn *Conn
	name string
}

// Queue returns a handle, whether the queue exists or not. The name must be letters and digits.
func (c *Conn) Queue(name string) *Queue {
	q := &Queue{conn: c, name: name}
	q.Work, q.Results = &Stream{queue: q, kind: "work"}, &Stream{queue: q, kind: "results"}
	return q
}

func (q *Queue) bucket() string { return "ardprobe-" + q.name }

// Create makes whatever part of the queue is missing, on three servers if the cluster has them.
func (q *Queue) Create(ctx context.Context) error {
	copies := 1
	if q.conn.nats.ConnectedClusterName() != "" {
		copies = replicas
	}
	var notice sync.Once
	start := time.Now()
	return pace.Retry(ctx, func(int) (time.Duration, error) {
		err := q.create(ctx, copies)
		apiErr, refused := errors.AsType[*jetstream.APIError](err)
		switch waited := time.Since(start); {
		case err == nil, q.conn.Err() != nil:
			return 0, q.conn.Err()
		case refused && apiErr.ErrorCode != noLeader && copies > 1 && waited > replicaPatience:
			q.conn.log.Warn().Str("cause", apiErr.Description).Msg("the cluster cannot keep three copies of the queue; keeping one")
			copies = 1
		case errors.Is(err, nats.ErrNoResponders) && copies == 1, errors.Is(err, jetstream.ErrJetStreamNotEnabled),
			errors.Is(err, jetstream.ErrJetStreamNotEnabledForAccount):
			return 0, errors.New("JetStream is not enabled on this NATS server or account")
		case waited > createPatience:
			return 0, fmt.Errorf("cannot create the queue: %w", err)
		case waited > replicaPatience && ctx.Err() == nil:
			notice.Do(func() {
				q.conn.log.Warn().Err(err).Msg("cannot create the queue yet; are most of the cluster's nodes up?")
			})
		}
		return retryPause, err
	})
}

func (q *Queue) create(ctx context.Context, copies int) error {
	ctx, cancel := context.WithTimeout(ctx, 2*apiTimeout)
	defer cancel()
	storage := jetstream.FileStorage
	if q.conn.embedded != nil {
		storage = jetstream.MemoryStorage
	}
	for _, s := range []*Stream{q.Work, q.Results} {
		_, err := q.conn.js.CreateStream(ctx, jetstream.StreamConfig{
			Name: s.name(), Subjects: []string{s.subject()}, Storage: storage, Replicas: copies,
			// A full stream must refuse new messages, not drop old ones.
			Retention: jetstream.WorkQueuePolicy, MaxBytes: streamBytes, Discard: jetstream.DiscardNew,
		})
		if err != nil && !errors.Is(err, jetstream.ErrStreamNameAlreadyInUse) {
			return err
		}
		_, err = q.conn.js.CreateOrUpdateConsumer(ctx, s.name(), jetstream.ConsumerConfig{
			Durable: consumerName, AckPolicy: jetstream.AckExplicitPolicy, AckWait: LeaseTime, MaxAckPending: -1, MaxWaiting: 8192,
		})
		if err != nil {
			return err
		}
	}
	_, err := q.conn.js.CreateObjectStore(ctx, jetstream.ObjectStoreConfig{
		Bucket: q.bucket(), Storage: storage, Replicas: copies, MaxBytes: blobBytes, TTL: blobLife,
	})
	if errors.Is(err, jetstream.ErrBucketExists) {
		return nil
	}
	return err
}

// ErrGone says that the cluster has lost some part of the queue, which Create makes again.
var ErrGone = errors.New("the queue is gone")

// Backlog asks the cluster what the two streams hold.
func (q *Queue) Backlog(ctx context.Context) (work, results Backlog, err error) {
	if work, err = q.Work.backlog(ctx); err == nil {
		results, err = q.Results.backlog(ctx)
	}
	if err == nil {
		err = q.withBlobs(ctx, func(context.Context, jetstream.ObjectStore) error { return nil })
	}
	if errors.Is(err, jetstream.ErrStreamNotFound) || errors.Is(err, jetstream.ErrConsumerNotFound) || errors.Is(err, jetstream.ErrBucketNotFound) {
		err = ErrGone
	}
	return work, results, err
}

// Delete removes the queue from the cluster.
func (q *Queue) Delete(ctx context.Context) error {
	return q.conn.retry(ctx, func() (failure error) {
		for _, name := range []string{q.Work.name(), q.Results.name(), "OBJ_" + q.bucket()} {
			ctx, cancel := context.WithTimeout(ctx, apiTimeout)
			err := q.conn.js.DeleteStream(ctx, name)
			cancel()
			if !errors.Is(err, jetstream.ErrStreamNotFound) {
				failure = cmp.Or(failure, err)
			}
		}
		return failure
	})
}
