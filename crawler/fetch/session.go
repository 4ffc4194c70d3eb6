package fetch

import (
	"context"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/ardprobe/ardprobe/internal/pace"
	"github.com/ardprobe/ardprobe/resolver"
	"github.com/ardprobe/ardprobe/results/evidence"
)

const (
	maxRedirects = 10
	// slowInterval is just over a second, since servers count in whole seconds or milliseconds.
	slowInterval = 1020 * time.Millisecond
	// timeoutsPerSession bounds the time that one try may spend on the network.
	timeoutsPerSession = 10
	// maxOpenConnections bounds the idle connections of a session.
	maxOpenConnections = 3
	// Descriptors is the number of files that a session has open at most, but for moments.
	Descriptors = maxOpenConnections + 1
)

// Session makes the requests of one try at one domain, over one connection a host. It is not safe
// for concurrent use.
type Session struct {
	// Second marks a second try. It takes a host's addresses in another order, IPv6 among them, and
	// waits longer for a crowded one.
	Second bool
	// Avoid names hosts that asked not to be tried again soon.
	Avoid []string
	// Slow names the sites, by registrable domain, that get no more than one request a second.
	Slow []string
	// Admit, if set, is asked before each new connection. Its error ends the session.
	Admit func(netip.Addr) error
	// Certified, if set, is given the names in each certificate that has been verified for a host.
	Certified func(host string, names []string)

	ctx    context.Context
	client *Client
	policy *Policy
	driver *driver

	hosts  map[string]hostAddresses
	dead   map[origin]attempt
	open   []*connection
	robots map[origin]*Robots
	// robotsBytes is the size of the files in robots.
	robotsBytes int
	spent       time.Duration
	dialled     bool
	// hung are the addresses whose port 443 has kept us waiting in vain.
	hung []netip.Addr
	// slowAt is when the last request to a slow site ended.
	slowAt time.Time
	err    error

	cookies cookies
	// offers holds the origins that may have no HTTP/1.1.
	offers map[origin]offer
	// forIssuer marks a session that downloads a certificate. That is part of a handshake, so robots.txt
	// has no say, and it starts no such download itself.
	forIssuer bool
}

// Session starts a session, which the caller must close.
func (c *Client) Session(ctx context.Context, policy *Policy) *Session {
	return &Session{
		ctx: ctx, client: c, policy: policy,
		hosts: map[string]hostAddresses{}, dead: map[origin]attempt{}, robots: map[origin]*Robots{},
	}
}

// Close closes the session's connections.
func (s *Session) Close() {
	for _, c := range s.open {
		c.close()
	}
	s.open = nil
	if s.driver != nil {
		s.driver.release()
		s.driver = nil
	}
}

// Err returns the fault on our side that ended the session. If there is one, nothing that the
// session returned may be kept.
func (s *Session) Err() error {
	if s.err == nil {
		s.err = context.Cause(s.ctx)
	}
	return s.err
}

// Abandon ends the session for a fault on our side. Later requests fail without being sent.
func (s *Session) Abandon(err error) {
	if s.err == nil {
		s.err = err
	}
}

// Ask puts questions to the run's resolver, and returns an answer for each.
func (s *Session) Ask(questions ...resolver.Question) []resolver.Answer {
	var answers []resolver.Answer
	if s.Err() == nil && !s.outOfTime() {
		answers, s.err = s.policy.Resolver.Ask(s.ctx, questions...)
	}
	if s.err != nil || answers == nil {
		answers = slices.Repeat([]resolver.Answer{{Failure: resolver.Timeout}}, len(questions))
	}
	var slowest time.Duration
	for _, answer := range answers {
		slowest = max(slowest, answer.Took)
	}
	s.spent += min(slowest, s.policy.Timeout)
	return answers
}

func (s *Session) outOfTime() bool { return s.spent > (timeoutsPerSession-1)*s.policy.Timeout }

// Request is one thing to fetch.
type Request struct {
	// Method is GET if empty. JSON is the body of a POST.
	Method string
	URL    string
	JSON   []byte
	// Accept is */* if empty.
	Accept string
	// Origin, if set, is sent as that header, to learn a site's CORS policy.
	Origin string
	// Limit bounds the decoded body, and is at most MaxBody.
	Limit int
	// SkipMarkup stops reading, without a failure, once the body is seen to be HTML.
	SkipMarkup bool
	// ErrorBodies reads the body whatever the status, and not only with 200.
	ErrorBodies bool
	// Invited says that the host's own robots.txt names the URL, so that its rules do not apply.
	Invited bool
	// Read, if set, is given the answer that is no redirect. It must not use the session.
	Read func(*Response)
	// ReadRedirect, if set, is given each redirect, without its body.
	ReadRedirect func(*Response)

	forRobots bool
}

// wantsBody takes any success for robots.txt, whose rules bind us whatever the code.
func (r *Request) wantsBody(status int) bool {
	return status == http.StatusOK || r.ErrorBodies || r.forRobots && status < http.StatusMultipleChoices
}

// Response is a final answer. Its body is valid only until Request.Read returns.
type Response struct {
	URL    string
	Status int
	Header http.Header
	Body   []byte
	// Failure says why the body is not whole.
	Failure evidence.Reason
	// Redirect may be set by Request.Read, to go on to that URL as after a redirect.
	Redirect string
}

// Do fetches a URL, following redirects, and returns what happened.
func (s *Session) Do(request Request) evidence.Fetch {
	var record evidence.Fetch
	var previous *url.URL
	for {
		record.Hops = append(record.Hops, evidence.Hop{URL: Clip(request.URL)})
		hop := &record.Hops[len(record.Hops)-1]
		u := parseWebURL(request.URL)
		switch {
		case u == nil:
			record.Failure = evidence.BadURL
		case len(record.Hops) > maxRedirects+1:
			record.Failure = evidence.TooManyRedirects
		default:
			request.Invited = request.Invited && (previous == nil || sameResource(previous, u))
			record.Failure = s.permit(u, &request, hop)
			record.OptOut = record.Failure == evidence.RobotsDisallow && s.optedOut(u)
		}
		if record.Failure != evidence.NoReason {
			return record
		}
		var location string
		location, record.Failure = s.pacedExchange(u, &request, hop)
		if location == "" {
			return record
		}
		if request.Method == http.MethodPost && hop.Status < http.StatusTemporaryRedirect {
			request.Method, request.JSON = http.MethodGet, nil
		}
		previous, request.URL = u, evidence.Resolve(request.URL, location)
	}
}

func (s *Session) pacedExchange(u *url.URL, request *Request, hop *evidence.Hop) (location string, failure evidence.Reason) {
	if len(s.Slow) > 0 && slices.Contains(s.Slow, evidence.RegistrableDomain(originOf(u).host)) {
		_ = pace.Sleep(s.ctx, slowInterval-time.Since(s.slowAt))
		defer func() { s.slowAt = time.Now() }()
	}
	return s.exchange(u, request, hop)
}

// AddControl asks for a made-up path beside the URL at which a fetch ended, to learn whether the site
// gives the same answer for any path.
func AddControl(f *evidence.Fetch, get func(url string) evidence.Fetch) {
	extension := ".json"
	if strings.HasSuffix(f.Last().URL, ".txt") {
		extension = ".txt"
	}
	f.Control = new(get(evidence.Resolve(f.Last().URL, resolver.MadeUpLabel()+extension)))
}

func sameResource(a, b *url.URL) bool {
	return a.Hostname() == b.Hostname() && a.RequestURI() == b.RequestURI()
}

// permit returns why the URL may not be asked for, if there is a reason.
func (s *Session) permit(u *url.URL, request *Request, hop *evidence.Hop) evidence.Reason {
	host := originOf(u).host
	switch {
	case s.policy.ExcludesName(host):
		return evidence.Excluded
	case slices.Contains(s.Avoid, host):
		return evidence.RetryAfter
	}
	if s.policy.ObeyRobots && !request.forRobots && !request.Invited && !s.forIssuer {
		if reason := s.Robots(u).forbids(u, hop); reason != evidence.NoReason {
			return reason
		}
	}
	if s.Err() != nil || s.outOfTime() {
		return evidence.TimeLimit
	}
	return evidence.NoReason
}

// Reach makes a new TLS connection to a host, which no cache can fake, and returns why it failed.
func (s *Session) Reach(host string) evidence.Reason {
	if s.policy.ExcludesName(host) {
		return evidence.Excluded
	}
	return s.connect(origin{secure: true, host: host, port: httpsPort}).failure
}
