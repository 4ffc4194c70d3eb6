package fleettest

import (
	"testing"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// StartNATS starts a server with JetStream on loopback, which stops when the test ends.
func StartNATS(tb testing.TB, changes ...func(*server.Options)) *server.Server {
	tb.Helper()
	options := &server.Options{Host: "127.0.0.1", Port: server.RANDOM_PORT, NoSigs: true, NoLog: true, JetStream: true, StoreDir: tb.TempDir()}
	for _, change := range changes {
		change(options)
	}
	s, err := server.NewServer(options)
	Check(tb, err)
	s.Start()
	tb.Cleanup(func() {
		s.Shutdown()
		s.WaitForShutdown()
	})
	if !s.ReadyForConnections(Patience) {
		tb.Fatal("the NATS server did not start")
	}
	return s
}

// Operator looks at a cluster as the person who runs it would.
type Operator struct{ jetstream.JetStream }

// NewOperator connects until the test ends.
func NewOperator(tb testing.TB, urls string) Operator {
	tb.Helper()
	conn, err := nats.Connect(urls, nats.RetryOnFailedConnect(true), nats.MaxReconnects(-1))
	Check(tb, err)
	tb.Cleanup(conn.Close)
	js, err := jetstream.New(conn)
	Check(tb, err)
	return Operator{js}
}

// Streams waits until the cluster answers, and returns the names of all its streams.
func (o Operator) Streams(tb testing.TB) (names []string) {
	tb.Helper()
	Await(tb, "the list of streams", func() bool {
		names = nil
		lister := o.StreamNames(tb.Context())
		for name := range lister.Name() {
			names = append(names, name)
		}
		return lister.Err() == nil
	})
	return names
}

// CheckEmpty fails the test if the cluster holds any stream.
func (o Operator) CheckEmpty(tb testing.TB) {
	tb.Helper()
	if left := o.Streams(tb); len(left) > 0 {
		tb.Errorf("left in the cluster: %v", left)
	}
}
