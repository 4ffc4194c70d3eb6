package queue_test

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/rs/zerolog"

	"github.com/ardprobe/ardprobe/internal/fleettest"
	"github.com/ardprobe/ardprobe/queue"
)

var check = fleettest.Check

func connect(t *testing.T, s *server.Server) *queue.Queue {
	conn, err := queue.Connect(queue.Config{URLs: []string{s.ClientURL()}}, zerolog.Nop())
	check(t, err)
	t.Cleanup(conn.Close)
	return conn.Queue("test")
}

func takeOne(t *testing.T, s *queue.Stream) (taken *queue.Message) {
	fleettest.Await(t, "a message", func() bool {
		s.Take(t.Context(), 1, time.Second, func(m *queue.Message) bool { taken = m; return false })
		return taken != nil
	})
	return taken
}

func TestMessagesOfAnySizeArriveWhole(t *testing.T) {
	t.Parallel()
	const maxPayload = 256 << 10
	q := connect(t, fleettest.StartNATS(t, func(o *server.Options) { o.MaxPayload = maxPayload }))
	check(t, q.Create(t.Context()))
	for _, size := range []int{1, maxPayload - 1024, maxPayload - 1, maxPayload, 10 * maxPayload} {
		data := make([]byte, size)
		_, _ = rand.Read(data)
		check(t, q.Results.Send(t.Context(), data))
		message := takeOne(t, q.Results)
		if !bytes.Equal(message.Data, data) || message.Redelivered {
			t.Errorf("sent %d bytes, and took %d others", size, len(message.Data))
		}
		message.Done(t.Context())
	}
}

func TestAServerWithASmallPayloadLimitCarriesLargeMessages(t *testing.T) {
	t.Parallel()
	q := connect(t, fleettest.StartNATS(t, func(o *server.Options) { o.MaxPayload = 64 << 10 }))
	check(t, q.Create(t.Context()))
	ctx, cancel := context.WithTimeout(t.Context(), fleettest.Patience)
	defer cancel()
	check(t, q.Results.Send(ctx, make([]byte, 1<<20)))
	if size := len(takeOne(t, q.Results).Data); size != 1<<20 {
		t.Errorf("took %d bytes", size)
	}
}

func TestAFullStreamWaitsAndDropsNothing(t *testing.T) {
	t.Parallel()
	folder := filepath.Join(t.TempDir(), "queue")
	conn, err := queue.Embed(folder, zerolog.Nop())
	check(t, err)
	q := conn.Queue("test")
	check(t, q.Create(t.Context()))
	const tooMany = 100
	data := make([]byte, 1000<<10)
	for ; data[0] < tooMany && err == nil; data[0]++ {
		ctx, cancel := context.WithTimeout(t.Context(), 2*time.Second)
		err = q.Results.Send(ctx, data)
		cancel()
	}
	if !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("after %d MB: %v, want Send to wait", data[0], err)
	}
	first := takeOne(t, q.Results)
	if first.Data[0] != 0 {
		t.Errorf("the oldest message is number %d", first.Data[0])
	}
	first.Done(t.Context())
	check(t, q.Results.Send(t.Context(), data))

	conn.Close()
	if _, err := os.Stat(folder); err == nil {
		t.Error("the embedded server left its folder")
	}
}

func TestTheLossOfAnyPartIsNoticedAndRepaired(t *testing.T) {
	t.Parallel()
	s := fleettest.StartNATS(t)
	q, operator := connect(t, s), fleettest.NewOperator(t, s.ClientURL())
	check(t, q.Create(t.Context()))
	for _, stream := range operator.Streams(t) {
		check(t, operator.DeleteStream(t.Context(), stream))
		if _, _, err := q.Backlog(t.Context()); !errors.Is(err, queue.ErrGone) {
			t.Errorf("without %s: %v", stream, err)
		}
		check(t, q.Create(t.Context()))
	}
	check(t, q.Work.Send(t.Context(), []byte("work")))
	if work, results, err := q.Backlog(t.Context()); work != (queue.Backlog{Waiting: 1}) || results != (queue.Backlog{}) || err != nil {
		t.Errorf("backlogs %v and %v, %v", work, results, err)
	}
	check(t, q.Delete(t.Context()))
	operator.CheckEmpty(t)
}

func TestAServerWithoutJetStreamIsNamed(t *testing.T) {
	t.Parallel()
	err := connect(t, fleettest.StartNATS(t, func(o *server.Options) { o.JetStream = false })).Create(t.Context())
	if err == nil || !strings.Contains(err.Error(), "JetStream is not enabled") {
		t.Errorf("got %v", err)
	}
}

func TestABadURLIsRefusedWithoutItsSecret(t *testing.T) {
	t.Parallel()
	for _, urls := range []string{
		"nats://me:hunter%@127.0.0.1", "nats://me:hunter/2@127.0.0.1", "nats://hunter#2@127.0.0.1", "nats://hunter?2@127.0.0.1",
		"nats://me:hunter,2@127.0.0.1", "nats://hunter,2@127.0.0.1", "nats://me:hunter 2@127.0.0.1", "nats://hunter@",
	} {
		_, err := queue.Connect(queue.Config{URLs: strings.Split(urls, ",")}, zerolog.Nop())
		if err == nil || !strings.Contains(err.Error(), "is not of the form") || strings.Contains(err.Error(), "hunter") {
			t.Errorf("%s: %v", urls, err)
		}
	}
}

func TestTakeKeepsWithinTheServersLimitOnARequest(t *testing.T) {
	t.Parallel()
	q := connect(t, fleettest.StartNATS(t, func(o *server.Options) { o.JetStreamLimits.MaxRequestBatch = 2 }))
	check(t, q.Create(t.Context()))
	for range 9 {
		check(t, q.Work.Send(t.Context(), []byte("work")))
	}
	taken := 0
	q.Work.Take(t.Context(), 7, fleettest.Patience, func(*queue.Message) bool { taken++; return true })
	if taken != 7 {
		t.Errorf("took %d messages, want 7", taken)
	}
}

func TestAPermanentErrorEndsSendAndIsKept(t *testing.T) {
	t.Parallel()
	for cause, change := range map[string]func(*jetstream.StreamConfig){
		"message size exceeds": func(c *jetstream.StreamConfig) { c.MaxMsgSize = 100 },
		"sealed":               func(c *jetstream.StreamConfig) { c.Sealed = true },
	} {
		s := fleettest.StartNATS(t)
		conn, err := queue.Connect(queue.Config{URLs: []string{s.ClientURL()}}, zerolog.Nop())
		check(t, err)
		t.Cleanup(conn.Close)
		q, operator := conn.Queue("test"), fleettest.NewOperator(t, s.ClientURL())
		check(t, q.Create(t.Context()))
		stream, err := operator.Stream(t.Context(), "ardprobe-test-results")
		check(t, err)
		config := stream.CachedInfo().Config
		change(&config)
		_, err = operator.UpdateStream(t.Context(), config)
		check(t, err)

		ctx, cancel := context.WithTimeout(t.Context(), fleettest.Patience)
		fleettest.Mentions(t, fmt.Sprint(q.Results.Send(ctx, make([]byte, 1000))), "NATS refuses", cause)
		fleettest.Mentions(t, fmt.Sprint(conn.Err()), cause)
		cancel()
	}
}
