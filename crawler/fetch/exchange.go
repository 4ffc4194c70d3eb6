package fetch

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"math"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/gocolly/colly/v2"

	"github.com/ardprobe/ardprobe/results/evidence"
)

// driver is a synchronous colly collector whose transport is the session that has borrowed it.
type driver struct {
	collector *colly.Collector
	current   *exchange
}

var drivers = sync.Pool{New: func() any {
	d := new(driver)
	d.collector = NewCollector(d)
	d.collector.AllowURLRevisit, d.collector.ParseHTTPErrorResponse = true, true
	return d
}}

// NewCollector returns a synchronous colly collector whose only way out is the transport. Unlike one
// from colly.NewCollector, it takes no settings from the environment.
func NewCollector(transport http.RoundTripper) *colly.Collector {
	c := new(colly.Collector)
	c.Init()
	c.SetClient(&http.Client{Transport: transport})
	return c
}

func (d *driver) release() {
	d.current = nil
	drivers.Put(d)
}

// exchange is one request and its answer.
type exchange struct {
	*Session
	request  *Request
	hop      *evidence.Hop
	sent     bool
	location string
	failure  evidence.Reason
}

// exchange asks for one URL. It returns where the answer redirects to, or why it failed.
func (s *Session) exchange(u *url.URL, request *Request, hop *evidence.Hop) (location string, failure evidence.Reason) {
	if s.driver == nil {
		s.driver = drivers.Get().(*driver)
	}
	x := &exchange{Session: s, request: request, hop: hop}
	s.driver.current = x
	header := http.Header{
		"User-Agent":      {s.policy.UserAgent},
		"Accept":          {cmp.Or(request.Accept, "*/*")},
		"Accept-Encoding": {"gzip"},
	}
	if request.Origin != "" {
		header.Set("Origin", request.Origin)
	}
	var body io.Reader
	if request.JSON != nil {
		header.Set("Content-Type", "application/json")
		body = bytes.NewReader(request.JSON)
	}
	if err := s.driver.collector.Request(cmp.Or(request.Method, http.MethodGet), u.String(), body, nil, header); err != nil && !x.sent {
		return "", evidence.BadURL
	}
	return x.location, x.failure
}

var errNoAnswer = errors.New("no answer")

// RoundTrip reads the body itself and hands colly none: colly would copy it, gunzip it without a
// bound and change its charset.
func (d *driver) RoundTrip(request *http.Request) (*http.Response, error) {
	x := d.current
	x.sent = true
	if !x.roundTrip(request) {
		return nil, errNoAnswer
	}
	return &http.Response{StatusCode: x.hop.Status, Header: http.Header{}, Body: http.NoBody, Uncompressed: true}, nil
}

func (x *exchange) roundTrip(request *http.Request) (answered bool) {
	x.cookies.addTo(request)
	response, clock := x.send(request)
	if response == nil {
		return false
	}
	x.cookies.keep(request.URL, response.Header)
	if !x.answer(response, clock) {
		x.drop(clock.conn)
	}
	_ = response.Body.Close()
	x.spent += clock.stop()
	return true
}

// send returns the response with its clock still running, or nil after noting the failure.
func (x *exchange) send(request *http.Request) (*http.Response, *clock) {
	for {
		o := originOf(request.URL)
		conn := x.connection(o)
		x.hop.SetCNAMEs(x.hosts[o.host].cnames)
		if conn == nil {
			return nil, nil
		}
		reused := conn.used
		clock := startClock(conn, x.policy.Timeout)
		response, err := conn.roundTrip(request, reused)
		x.hop.TLS = conn.handshake.evidence()
		if err == nil {
			return response, clock
		}
		x.spent += clock.stop()
		x.failure = conn.stream.reason(err)
		x.drop(conn)
		// A server may close an idle connection at any moment, without saying so.
		again := reused || conn.stream.framed.Load() && !conn.stream.http2 && x.widen(o, onlyHTTP2)
		if !again || x.failure == evidence.Timeout || x.Err() != nil {
			return nil, nil
		}
		if request.GetBody != nil {
			request.Body, _ = request.GetBody()
		}
	}
}

func (x *exchange) connection(o origin) *connection {
	if i := slices.IndexFunc(x.open, func(c *connection) bool { return c.origin == o }); i >= 0 {
		conn := x.open[i]
		if conn.reusable() && !x.policy.ExcludesAddress(conn.address) {
			x.hop.Address, x.failure = conn.address, evidence.NoReason
			return conn
		}
		x.drop(conn)
	}
	a := x.connect(o)
	x.hop.Address, x.hop.TLS, x.failure = a.address, a.handshake.evidence(), a.failure
	if a.conn != nil && a.handshake != nil && x.Certified != nil {
		x.Certified(o.host, a.handshake.names)
	}
	return a.conn
}

// answer records a response and reads its body. It reports whether the connection can be used again.
func (x *exchange) answer(response *http.Response, clock *clock) (reusable bool) {
	const maxContentType = 100
	contentType := response.Header.Get("Content-Type")
	x.hop.Status, x.hop.ContentType = response.StatusCode, Clip(contentType[:min(len(contentType), maxContentType)])
	x.hop.Challenge = challengeInHeader(response.Header)
	x.hop.RetryAfter = retryAfter(response.Header)
	x.hop.Platform = evidence.PlatformOf(response.Header)
	if response.StatusCode < http.StatusOK {
		x.hop.Status, x.failure = 0, evidence.BadResponse
		return false
	}
	x.location = redirectTarget(response)
	if x.location != "" {
		if x.request.ReadRedirect != nil {
			x.request.ReadRedirect(&Response{URL: x.hop.URL, Status: response.StatusCode, Header: response.Header})
		}
		return drain(response, clock)
	}
	final := &Response{URL: x.hop.URL, Status: response.StatusCode, Header: response.Header}
	x.readFinal(response, final, clock)
	return x.failure == evidence.NoReason && drain(response, clock) && !response.Close
}

// readFinal gives the body's memory back before anything more is waited for.
func (x *exchange) readFinal(response *http.Response, final *Response, clock *clock) {
	if x.request.wantsBody(response.StatusCode) && x.hop.Challenge == "" {
		body := bodyReader{memory: &x.client.memory, clock: clock, ctx: x.ctx, request: x.request}
		defer body.release()
		final.Body, final.Failure = body.read(response)
		if body.fault != nil {
			x.Abandon(body.fault)
		}
		x.failure, x.hop.Challenge = final.Failure, challengeInBody(final.Body, response.Header, final.URL)
		if body.coding.unasked() {
			x.hop.Encoding = string(body.coding)
		}
	}
	if x.request.Read != nil && x.hop.Challenge == "" {
		x.request.Read(final)
		x.location = final.Redirect
	}
}

func redirectTarget(response *http.Response) string {
	switch response.StatusCode {
	case http.StatusMovedPermanently, http.StatusFound, http.StatusSeeOther, http.StatusTemporaryRedirect, http.StatusPermanentRedirect:
		return response.Header.Get("Location")
	default:
		return ""
	}
}

// retryAfter reads either form of the header, in seconds.
func retryAfter(header http.Header) int {
	value := header.Get("Retry-After")
	if value == "" {
		return 0
	}
	if date, err := http.ParseTime(value); err == nil {
		// The date is by the site's clock, which need not agree with ours.
		now, err := http.ParseTime(header.Get("Date"))
		if err != nil {
			now = time.Now()
		}
		return int(max(0, min(math.Ceil(date.Sub(now).Seconds()), math.MaxInt32)))
	}
	// A number too large to parse comes back as the largest.
	seconds, _ := strconv.ParseUint(value, 10, 31)
	return int(seconds)
}
