package fetch

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"maps"
	"net/http"
	"net/url"
	"time"

	"github.com/ardprobe/ardprobe/results/evidence"
)

// bytesPerTimeout is the slowest that a stream may arrive, so that a drip cannot hold it for ever.
const bytesPerTimeout = 64 << 10

// StreamRequest asks for something that the user named, and that may be too large to hold.
type StreamRequest struct {
	// URL may hold a user and password, which go to that URL's origin only.
	URL *url.URL
	// JSON, if set, makes the request a POST.
	JSON []byte
	// Limit bounds the body.
	Limit int64
	// AcceptGzip lets the server compress the body, which the caller must then unpack.
	AcceptGzip bool
}

// Stream is a final answer, whatever its status. Close it before the session is used again.
type Stream struct {
	Status     int
	RetryAfter time.Duration

	session  *Session
	conn     *connection
	response *http.Response
	limit    int64
	taken    int64
	// The next owed bytes must come within patience. Time that the reader spends does not count.
	owed     int
	patience time.Duration
	whole    bool
}

// StreamError says why a stream could not be opened or read. It names no path or query, which may
// be secret.
type StreamError struct {
	Host   string
	Reason evidence.Reason
}

func (e *StreamError) Error() string { return e.Host + ": " + e.Reason.String() }

// Stream makes a request under the same guard as Do, but hands over the body unread. It does not
// consult robots.txt, follows no redirect from https to http, and is a new try each time: earlier
// failures and the session's time limit do not count.
func (s *Session) Stream(request StreamRequest) (*Stream, error) {
	clear(s.dead)
	maps.DeleteFunc(s.hosts, func(_ string, known hostAddresses) bool { return known.failure != evidence.NoReason })
	public := *request.URL
	public.User = nil
	first, host := originOf(&public), public.Hostname()
	for hops, target := 0, public.String(); ; hops++ {
		s.spent = 0
		u := parseWebURL(target)
		switch {
		case u == nil || first.secure && u.Scheme != "https":
			return nil, &StreamError{host, evidence.BadURL}
		case hops > maxRedirects:
			return nil, &StreamError{host, evidence.TooManyRedirects}
		case s.policy.ExcludesName(originOf(u).host):
			return nil, &StreamError{u.Hostname(), evidence.Excluded}
		}
		host = u.Hostname()
		if originOf(u) == first {
			u.User = request.URL.User
		}
		stream, failure := s.openStream(u, &request)
		if stream == nil {
			return nil, cmp.Or[error](s.Err(), &StreamError{host, failure})
		}
		location := redirectTarget(stream.response)
		if location == "" {
			return stream, nil
		}
		_ = stream.Close()
		if stream.Status < http.StatusTemporaryRedirect {
			request.JSON = nil
		}
		target = evidence.Resolve(target, location)
	}
}

func (s *Session) openStream(u *url.URL, request *StreamRequest) (*Stream, evidence.Reason) {
	x := &exchange{Session: s, hop: new(evidence.Hop)}
	response, clock := x.send(request.over(u, s.policy.UserAgent)) //nolint:bodyclose // Stream.Close does.
	if response == nil {
		return nil, x.failure
	}
	clock.stop()
	return &Stream{
		Status: response.StatusCode, RetryAfter: time.Duration(retryAfter(response.Header)) * time.Second,
		session: s, conn: clock.conn, response: response, limit: request.Limit,
	}, evidence.NoReason
}

func (r *StreamRequest) over(u *url.URL, userAgent string) *http.Request {
	request := &http.Request{Method: http.MethodGet, URL: u, Header: http.Header{
		"User-Agent": {userAgent}, "Accept": {"*/*"}, "Accept-Encoding": {"identity"},
	}}
	if r.AcceptGzip {
		request.Header.Set("Accept-Encoding", "gzip, identity")
	}
	if u.User != nil {
		password, _ := u.User.Password()
		request.SetBasicAuth(u.User.Username(), password)
	}
	if r.JSON != nil {
		request.Method, request.ContentLength = http.MethodPost, int64(len(r.JSON))
		request.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(r.JSON)), nil }
		request.Body, _ = request.GetBody()
		request.Header.Set("Content-Type", "application/json")
	}
	return request
}

// Read gives io.EOF only at the end of a whole body.
func (b *Stream) Read(p []byte) (int, error) {
	if b.whole {
		return 0, io.EOF
	}
	if b.response.ContentLength > b.limit {
		return 0, &StreamError{b.conn.origin.host, evidence.TooLarge}
	}
	if b.owed <= 0 {
		b.owed, b.patience = bytesPerTimeout, b.session.policy.Timeout
	}
	deadline := time.Now().Add(b.patience)
	_ = b.conn.raw.SetReadDeadline(deadline)
	n, err := b.response.Body.Read(p)
	_ = b.conn.raw.SetReadDeadline(time.Time{})
	b.owed, b.patience, b.taken = b.owed-n, time.Until(deadline), b.taken+int64(n)
	var failure evidence.Reason
	switch {
	case b.taken > b.limit:
		failure = evidence.TooLarge
	case err == nil, errors.Is(err, io.EOF):
		b.whole = err != nil
		return n, err
	default:
		failure = b.conn.stream.reason(err)
	}
	return 0, cmp.Or[error](b.session.Err(), &StreamError{b.conn.origin.host, failure})
}

// Close keeps the connection for the session's next request if the body was read to its end.
func (b *Stream) Close() error {
	if !b.whole || b.response.Close {
		b.session.drop(b.conn)
	}
	return b.response.Body.Close()
}
