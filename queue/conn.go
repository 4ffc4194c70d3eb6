// Package queue moves bytes between processes over NATS JetStream, embedded or external. It knows
// nothing of ARD.
package queue

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/rs/zerolog"

	"github.com/ardprobe/ardprobe/internal/pace"
)

const (
	subjectPrefix = "ardprobe."
	// apiTimeout is short, so that a request lost with a node is soon made again. It is the default
	// for a request whose context has no deadline.
	apiTimeout = 4 * time.Second
)

// Conn is a connection to NATS. It reconnects for ever, and is safe for concurrent use.
type Conn struct {
	nats    *nats.Conn
	js      jetstream.JetStream
	log     zerolog.Logger
	refusal atomic.Pointer[error]
	// embedded and its folder are set if the server runs in this process.
	embedded *server.Server
	folder   string
}

// Config says how to reach a NATS cluster.
type Config struct {
	URLs []string
	// Auth is USER:PASSWORD or a token, which a URL may hold instead.
	Auth string
	// Credentials names a JWT credentials file, and NKey a seed file.
	Credentials, NKey string
	// CA, Certificate and Key name PEM files.
	CA, Certificate, Key string
	// Patient waits for a cluster that is not up yet.
	Patient bool
}

// ErrUnreachable is wrapped by the error for a cluster that does not answer.
var ErrUnreachable = errors.New("cannot reach NATS")

// Connect connects to a cluster. Neither its error nor its log lines hold a secret.
func Connect(config Config, log zerolog.Logger) (*Conn, error) {
	hosts, err := config.hosts()
	if err != nil {
		return nil, err
	}
	options, err := config.options()
	if err != nil {
		return nil, err
	}
	options = append(options,
		nats.DisconnectErrHandler(func(_ *nats.Conn, err error) {
			if err != nil {
				log.Warn().Err(err).Msg("lost the connection to NATS; reconnecting")
			}
		}),
		nats.ReconnectHandler(func(nc *nats.Conn) { log.Info().Str("server", nc.ConnectedAddr()).Msg("connected to NATS") }),
	)
	c := &Conn{log: log}
	err = c.connect(strings.Join(config.URLs, ","), options...)
	if config.Patient && errors.Is(err, nats.ErrNoServers) {
		log.Warn().Str("servers", hosts).Msg("NATS does not answer yet; waiting for it")
		err = c.connect(strings.Join(config.URLs, ","), append(options, nats.RetryOnFailedConnect(true))...)
	}
	if err != nil {
		return nil, fmt.Errorf("%w at %s: %w", ErrUnreachable, hosts, err)
	}
	return c, nil
}

// hosts returns the servers without their secrets. It checks each URL first, because the NATS
// client's own error for a bad one would print its password.
func (c Config) hosts() (string, error) {
	hosts := make([]string, len(c.URLs))
	for i, text := range c.URLs {
		// A comma in a secret cuts its URL in two, and the first part would be looked up as a host.
		cut := i > 0 && !strings.Contains(c.URLs[i-1], "@") && strings.Contains(text, "@") && !strings.Contains(text, "://")
		if text = strings.TrimSpace(text); !strings.Contains(text, "://") {
			text = "nats://" + text
		}
		u, err := url.Parse(text)
		if cut || err != nil || u.Host == "" || strings.Contains(u.Path+u.RawQuery+u.Fragment, "@") {
			return "", fmt.Errorf("NATS URL number %d is not of the form nats://[USER:PASSWORD@]HOST[:PORT]; percent-encode any of , / ? # in a secret", i+1)
		}
		hosts[i] = u.Host
	}
	return strings.Join(hosts, ", "), nil
}

func (c Config) options() (options []nats.Option, err error) {
	for _, path := range []string{c.Credentials, c.NKey, c.CA, c.Certificate, c.Key} {
		if _, err := os.Stat(path); path != "" && err != nil {
			return nil, err
		}
	}
	if user, password, ok := strings.Cut(c.Auth, ":"); ok {
		options = append(options, nats.UserInfo(user, password))
	} else if c.Auth != "" {
		options = append(options, nats.Token(c.Auth))
	}
	if c.Credentials != "" {
		options = append(options, nats.UserCredentials(c.Credentials))
	}
	if c.CA != "" {
		options = append(options, nats.RootCAs(c.CA))
	}
	if c.Certificate != "" {
		options = append(options, nats.ClientCert(c.Certificate, c.Key))
	}
	if c.NKey != "" {
		option, err := nats.NkeyOptionFromSeed(c.NKey)
		return append(options, option), err
	}
	return options, nil
}

// Embed starts a server in this process that listens nowhere. It keeps its messages in memory, since
// they need not outlive the process, and replaces whatever an earlier one left in the folder.
func Embed(folder string, log zerolog.Logger) (*Conn, error) {
	c := &Conn{log: log, folder: folder}
	c.removeFolder()
	var err error
	c.embedded, err = server.NewServer(&server.Options{
		DontListen: true, NoSigs: true, NoLog: true,
		JetStream: true, StoreDir: folder, JetStreamMaxMemory: 2*streamBytes + blobBytes, JetStreamMaxStore: 1,
	})
	if err != nil {
		return nil, err
	}
	c.embedded.Start()
	if !c.embedded.JetStreamEnabled() {
		err = fmt.Errorf("cannot write in %s", folder)
	} else {
		err = c.connect("", nats.InProcessServer(c.embedded))
	}
	if err != nil {
		c.Close()
		return nil, fmt.Errorf("cannot start the embedded queue: %w", err)
	}
	return c, nil
}

// removeFolder deletes only what the server makes.
func (c *Conn) removeFolder() {
	_ = os.RemoveAll(c.folder + string(os.PathSeparator) + server.JetStreamStoreDir)
	_ = os.Remove(c.folder)
}

func (c *Conn) connect(urls string, options ...nats.Option) (err error) {
	c.nats, err = nats.Connect(urls, append(options,
		nats.Name("ardprobe"), nats.MaxReconnects(-1), nats.ReconnectWait(time.Second/2), nats.PingInterval(5*time.Second),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) {
			c.noteIfPermanent(err)
			c.log.Warn().Err(err).Msg("NATS reports an error")
		}),
	)...)
	if err == nil {
		c.js, err = jetstream.New(c.nats, jetstream.WithDefaultTimeout(apiTimeout))
	}
	return err
}

// Close sends what is buffered, and stops an embedded server.
func (c *Conn) Close() {
	if c.nats != nil {
		_ = c.nats.FlushTimeout(time.Second)
		c.nats.Close()
	}
	if c.embedded != nil {
		c.embedded.Shutdown()
		c.embedded.WaitForShutdown()
		c.removeFolder()
	}
}

// Err returns the permanent error that the connection has met, if any: the server has closed it, or has
// refused something that it would refuse again. NATS reports some refusals apart from the request that
// caused them, so whoever uses a connection must poll Err, and stop when it is not nil.
func (c *Conn) Err() error {
	if refusal := c.refusal.Load(); refusal != nil {
		return fmt.Errorf("NATS refuses what the queue needs; check the account's permissions and limits: %w", *refusal)
	}
	if c.nats.IsClosed() {
		return errors.Join(nats.ErrConnectionClosed, c.nats.LastError())
	}
	return nil
}

// permanentErrors are those that waiting does not cure. A full stream is not among them.
var permanentErrors = []error{
	nats.ErrPermissionViolation, nats.ErrMaxSubscriptionsExceeded, nats.ErrMaxPayload, jetstream.ErrBadRequest,
	apiError(server.JSStreamMessageExceedsMaximumErr), apiError(server.JSStreamSealedErr), apiError(server.JSAccountResourcesExceededErr),
}

func apiError(code server.ErrorIdentifier) error {
	return &jetstream.APIError{ErrorCode: jetstream.ErrorCode(code)}
}

// noteIfPermanent keeps the first permanent error for Err.
func (c *Conn) noteIfPermanent(err error) {
	if slices.ContainsFunc(permanentErrors, func(permanent error) bool { return errors.Is(err, permanent) }) {
		c.refusal.CompareAndSwap(nil, &err)
	}
}

// retry repeats a request until it succeeds, the connection meets a permanent error, or the context ends.
func (c *Conn) retry(ctx context.Context, request func() error) error {
	return pace.Retry(ctx, func(int) (time.Duration, error) {
		err := request()
		c.noteIfPermanent(err)
		if err != nil && c.Err() != nil {
			return 0, c.Err()
		}
		return retryPause, err
	})
}

// Announce broadcasts to the current listeners. NATS does not store it, so callers repeat it.
func (c *Conn) Announce(topic string, data []byte) {
	if c.nats.IsConnected() {
		c.noteIfPermanent(c.nats.Publish(subjectPrefix+topic, data))
	}
}

// Listen calls hear with each announcement, one at a time, until stop is called.
func (c *Conn) Listen(topic string, hear func(data []byte)) (stop func(), err error) {
	subscription, err := c.nats.Subscribe(subjectPrefix+topic, func(msg *nats.Msg) { hear(msg.Data) })
	if err != nil {
		return nil, err
	}
	return func() { _ = subscription.Unsubscribe() }, nil
}
