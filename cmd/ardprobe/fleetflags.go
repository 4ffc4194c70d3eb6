package main

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/rs/zerolog"
	"github.com/spf13/cobra"

	"github.com/ardprobe/ardprobe/queue"
)

// authVariable keeps a secret out of the process list.
const authVariable = "ARDPROBE_NATS_AUTH"

// natsFlags say how to reach a cluster.
type natsFlags struct{ queue.Config }

func (f *natsFlags) add(cmd *cobra.Command) {
	flags := cmd.Flags()
	// A slice flag's own error would repeat a secret.
	flags.StringArrayVar(&f.URLs, "nats", nil, "use the NATS cluster at `URL`; repeat for several servers. $"+authVariable+" may hold USER:PASSWORD or a token")
	flags.StringVar(&f.Credentials, "nats-creds", "", "log in to NATS with this credentials `FILE`")
	flags.StringVar(&f.NKey, "nats-nkey", "", "log in to NATS with this NKey seed `FILE`")
	flags.StringVar(&f.CA, "nats-ca", "", "trust the CA in this PEM `FILE` for NATS")
	flags.StringVar(&f.Certificate, "nats-cert", "", "show NATS the client certificate in this PEM `FILE`")
	flags.StringVar(&f.Key, "nats-key", "", "the PEM `FILE` with the key of --nats-cert")
	cmd.MarkFlagsRequiredTogether("nats-cert", "nats-key")
}

func (f *natsFlags) connect(log zerolog.Logger) (*queue.Conn, error) {
	f.URLs = strings.Split(strings.Join(f.URLs, ","), ",")
	f.Auth = strings.TrimSpace(os.Getenv(authVariable))
	conn, err := queue.Connect(f.Config, log)
	if errors.Is(err, queue.ErrUnreachable) {
		err = unfinished(err)
	}
	return conn, err
}

func addMetricsFlag(cmd *cobra.Command, address *string) {
	cmd.Flags().StringVar(address, "metrics", "", "serve Prometheus metrics at http://`ADDR`/metrics; with no host, as in :9090, on loopback")
}

// serveMetrics returns a nil registry if there is no address.
func serveMetrics(address string) (registry prometheus.Registerer, stop func(), err error) {
	if address == "" {
		return nil, func() {}, nil
	}
	listener, err := listenOnLoopbackUnlessNamed(address)
	if err != nil {
		return nil, nil, fmt.Errorf("--metrics: %w", err)
	}
	gathered := prometheus.NewRegistry()
	gathered.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(gathered, promhttp.HandlerOpts{}))
	server := &http.Server{Handler: mux, ReadTimeout: 10 * time.Second, WriteTimeout: 10 * time.Second}
	go func() { _ = server.Serve(listener) }()
	return gathered, func() { _ = server.Close() }, nil
}

func listenOnLoopbackUnlessNamed(address string) (net.Listener, error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	return net.Listen("tcp", net.JoinHostPort(cmp.Or(host, "127.0.0.1"), port))
}
