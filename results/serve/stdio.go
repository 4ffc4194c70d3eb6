package serve

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/ardprobe/ardprobe/results/store"
)

const (
	// stdioTimeout is long because a client starts the process itself, and asks before the index is built.
	stdioTimeout = 100 * time.Second
	// stdioSource is the source of search results when the server has no URL.
	stdioSource = "urn:air:ardprobe.localhost:registry:ardprobe"
)

// Stdio answers MCP messages, one a line, until the input or the context ends.
func Stdio(ctx context.Context, in io.Reader, out io.Writer, s *store.Store, options Options) error {
	srv := start(ctx, s, options)
	defer srv.close()
	source := stdioSource
	if options.URL != nil {
		source = options.URL.String()
	}
	transport := drainingTransport{&mcp.IOTransport{Reader: io.NopCloser(in), Writer: unclosed{out}, MaxLineLength: maxRequestBody}}
	if err := srv.mcpServer(stdioTimeout).Run(context.WithValue(ctx, sourceKey{}, source), transport); err != nil && ctx.Err() == nil {
		return fmt.Errorf("the MCP session, of one JSON-RPC message a line, failed: %w", err)
	}
	return nil
}

type unclosed struct{ io.Writer }

func (unclosed) Close() error { return nil }

// drainingTransport holds back the end of the input until the requests before it are answered. The
// SDK would drop them, so requests from a pipe or a file would get no answer.
type drainingTransport struct{ mcp.Transport }

func (t drainingTransport) Connect(ctx context.Context) (mcp.Connection, error) {
	inner, err := t.Transport.Connect(ctx)
	return &drainingConnection{Connection: inner, answered: make(chan struct{}, 1)}, err
}

type drainingConnection struct {
	mcp.Connection
	// pending holds the ID of each request that awaits its answer.
	pending  sync.Map
	answered chan struct{}
}

func (c *drainingConnection) Read(ctx context.Context) (jsonrpc.Message, error) {
	message, err := c.Connection.Read(ctx)
	// A subscription is answered only when it ends.
	if request, ok := message.(*jsonrpc.Request); ok && request.IsCall() && request.Method != "subscriptions/listen" {
		c.pending.Store(request.ID, true)
	}
	if errors.Is(err, io.EOF) {
		c.drain(ctx)
	}
	return message, err
}

func (c *drainingConnection) drain(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, stdioTimeout)
	defer cancel()
	for id := range c.pending.Range {
		for _, waits := c.pending.Load(id); waits && ctx.Err() == nil; _, waits = c.pending.Load(id) {
			select {
			case <-c.answered:
			case <-ctx.Done():
			}
		}
	}
}

func (c *drainingConnection) Write(ctx context.Context, message jsonrpc.Message) error {
	err := c.Connection.Write(ctx, message)
	if response, ok := message.(*jsonrpc.Response); ok {
		c.pending.Delete(response.ID)
		select {
		case c.answered <- struct{}{}:
		default:
		}
	}
	return err
}
