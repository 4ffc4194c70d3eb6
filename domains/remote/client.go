package remote

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"time"

	json "github.com/go-json-experiment/json/v1"

	"github.com/ardprobe/ardprobe/crawler/fetch"
	"github.com/ardprobe/ardprobe/internal/pace"
	"github.com/ardprobe/ardprobe/resolver"
	"github.com/ardprobe/ardprobe/results/evidence"
)

const (
	maxDownload = 16 << 30
	maxAnswer   = 32 << 20
	// maxPages bounds one listing, at 100 items a page.
	maxPages = 10_000

	// A registry may take far longer over a page than a site over a file. The first wait for a page is
	// this many timeouts, and it doubles once if a page runs out of it.
	timeoutsPerPage = 3

	attempts     = 4
	firstPause   = time.Second
	longestPause = time.Minute
)

// client makes the requests for one list.
type client struct {
	ctx     context.Context
	web     *Web
	policy  *fetch.Policy
	session *fetch.Session
	paging  bool
}

func (w *Web) newClient(ctx context.Context) *client {
	policy := &fetch.Policy{Resolver: resolver.New(w.Resolvers, w.Timeout), UserAgent: w.UserAgent, Timeout: w.Timeout}
	policy.SetPoliteness(w.Politeness)
	return &client{ctx: ctx, web: w, policy: policy, session: w.Client.Session(ctx, policy)}
}

// parallel returns a client for another goroutine, under the same pacing. Close only its session.
func (c *client) parallel(ctx context.Context) *client {
	return &client{ctx: ctx, web: c.web, policy: c.policy, session: c.web.Client.Session(ctx, c.policy)}
}

// expectSlowPages is called before a listing is read.
func (c *client) expectSlowPages() { c.paging, c.policy.Timeout = true, timeoutsPerPage*c.web.Timeout }

func (c *client) close() {
	c.session.Close()
	c.policy.Resolver.Close()
}

// statusError is an answer other than 200. It leaves out the body, which could repeat a secret.
type statusError struct {
	status     int
	retryAfter time.Duration
}

func (e *statusError) Error() string {
	text := fmt.Sprintf("the server answered %d %s", e.status, http.StatusText(e.status))
	if e.retryAfter > 0 {
		text += fmt.Sprintf(", and asks for a pause of %s", e.retryAfter)
	}
	return text
}

func hasStatus(err error, statuses ...int) bool {
	answer, ok := errors.AsType[*statusError](err)
	return ok && slices.Contains(statuses, answer.status)
}

// transient reports whether a failure is worth another attempt, and the wait that the server asked for.
func transient(err error) (wait time.Duration, ok bool) {
	if answer, ok := errors.AsType[*statusError](err); ok {
		return answer.retryAfter, answer.status == http.StatusTooManyRequests ||
			answer.status >= http.StatusInternalServerError && answer.status != http.StatusNotImplemented
	}
	failure, ok := errors.AsType[*fetch.StreamError](err)
	return 0, ok && failure.Reason.Transient()
}

// explain tells a failure of the network or the service from a mistake of the user's.
func explain(err error) error {
	failure, onNetwork := errors.AsType[*fetch.StreamError](err)
	_, isTransient := transient(err)
	switch {
	case onNetwork && failure.Reason == evidence.ForbiddenAddress:
		return fmt.Errorf("%w: %w", err, ErrPrivateAddress)
	case onNetwork && failure.Reason == evidence.BadURL:
		return fmt.Errorf("%w: the URL is too long, or redirects to one that is not https", err)
	case onNetwork && failure.Reason == evidence.TooLarge:
		return fmt.Errorf("%w: the limit is %d MiB for an API's answer, and %d GiB for a download", err, maxAnswer>>20, maxDownload>>30)
	case onNetwork && failure.Reason == evidence.Timeout:
		return fmt.Errorf("%w: %w", ErrTimeout, err)
	case onNetwork || isTransient:
		return fmt.Errorf("%w: %w", ErrUnavailable, err)
	default:
		return err
	}
}

// ask hands use an answer with status 200, and tries again after a transient failure.
func (c *client) ask(request fetch.StreamRequest, use func(*fetch.Stream) error) error {
	return pace.Retry(c.ctx, func(attempt int) (time.Duration, error) {
		stream, err := c.session.Stream(request)
		switch {
		case err != nil && !errors.As(err, new(*fetch.StreamError)):
			return 0, fmt.Errorf("%w: %w", ErrUnavailable, err)
		case err != nil:
		case stream.Status == http.StatusOK:
			err = use(stream)
		default:
			err = &statusError{stream.Status, stream.RetryAfter}
			_ = stream.Close()
		}
		if failure, ok := errors.AsType[*fetch.StreamError](err); ok && failure.Reason == evidence.Timeout && c.paging {
			c.policy.Timeout = 2 * timeoutsPerPage * c.web.Timeout
		}
		if wait, ok := transient(err); ok && attempt < attempts && wait <= longestPause {
			return max(wait, cmp.Or(c.web.firstPause, firstPause)<<(attempt-1)), err
		}
		return 0, explain(err)
	})
}

func (c *client) download(u *url.URL) (body io.ReadCloser, err error) {
	err = c.ask(fetch.StreamRequest{URL: u, Limit: maxDownload}, func(stream *fetch.Stream) error {
		body = stream
		return nil
	})
	return body, err
}

// call makes a GET, or a POST if there is a body, and decodes the answer.
func call[Answer any](c *client, u *url.URL, body []byte) (answer Answer, err error) {
	err = c.ask(fetch.StreamRequest{URL: u, JSON: body, Limit: maxAnswer}, func(stream *fetch.Stream) error {
		defer stream.Close()
		text, err := io.ReadAll(stream)
		if err != nil {
			return err
		}
		if err = json.Unmarshal(text, &answer); err == nil {
			return nil
		}
		if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
			return unexpected(fmt.Sprintf("%s is a JSON %s", cmp.Or(mismatch.Field, "the answer"), mismatch.Value))
		}
		return unexpected("it is not JSON")
	})
	return answer, err
}

func unexpected(what string) error { return errors.New("the answer has an unexpected shape: " + what) }

// laterPageError is the failure of a page after the first. The earlier pages are still of use.
type laterPageError struct {
	page int
	err  error
}

func (e *laterPageError) Error() string { return fmt.Sprintf("page %d failed: %v", e.page, e.err) }
func (e *laterPageError) Unwrap() error { return e.err }

// keepsEarlierPages reports whether what was read before the error is to be used.
func (c *client) keepsEarlierPages(err error) bool {
	return c.ctx.Err() == nil && errors.As(err, new(*laterPageError))
}

// eachPage calls page with each token that it returned, until it returns none. A listing that does
// not end is an error, since a part of it would pass for the whole.
func eachPage(limit int, page func(token string) (next string, err error)) error {
	// Hashes keep long tokens from filling memory.
	seen := map[[sha256.Size]byte]bool{}
	for token := ""; len(seen) < limit; {
		seen[sha256.Sum256([]byte(token))] = true
		next, err := page(token)
		if err != nil && len(seen) > 1 {
			return &laterPageError{len(seen), err}
		}
		if err != nil || next == "" {
			return err
		}
		if token = next; seen[sha256.Sum256([]byte(token))] {
			return errors.New("the pages go round in a circle")
		}
	}
	return fmt.Errorf("there are more pages than the limit of %d", limit)
}

// withQuery adds parameters, and leaves those that the user gave as they were typed.
func withQuery(u *url.URL, parameters url.Values) *url.URL {
	added := *u
	if added.RawQuery != "" && len(parameters) > 0 {
		added.RawQuery += "&"
	}
	added.RawQuery += parameters.Encode()
	return &added
}
