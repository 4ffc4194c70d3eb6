package health

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ardprobe/ardprobe/crawler/fetch"
	"github.com/ardprobe/ardprobe/crawler/robots"
	"github.com/ardprobe/ardprobe/resolver"
	"github.com/ardprobe/ardprobe/results/evidence"
)

const (
	// quorum is how many canaries are asked at once. Fewer could all be down by themselves.
	quorum = 3
	// checkTimeout is short, so that a check notices any outage long enough to spoil both tries of a domain.
	checkTimeout = 4 * time.Second
)

// Controls are requests that must succeed if this machine can see the web, and that no cache can answer:
// for a made-up name, and for a new TLS connection to a canary, which is a host that answered before.
type Controls struct {
	web       *fetch.Client
	resolvers []netip.AddrPort
	names     *resolver.Resolver
	// auditing keeps an ended epoch's audit from overlapping the next one's.
	auditing sync.Mutex

	mu sync.Mutex
	// own are the canaries that this process has reached, and shared those that any worker has.
	own, shared []string
	lastAdded   time.Time
	// runs holds the politeness of each run under way. Controls obey them all.
	runs map[*fetch.Policy]fetch.Politeness
	// optedOut are the canaries whose address has turned out to be excluded.
	optedOut map[string]bool
	// inFleet says that other workers are at work too.
	inFleet bool
	// timings are those of the latest handshakes, and typical their last median.
	timings          []time.Duration
	typical, fastest time.Duration
	// slowHandshake is called for each that a try meets.
	slowHandshake func()
}

func newControls(web *fetch.Client, resolvers []netip.AddrPort, names *resolver.Resolver) *Controls {
	return &Controls{web: web, resolvers: resolvers, names: names, runs: map[*fetch.Policy]fetch.Politeness{}, optedOut: map[string]bool{}}
}

// SetRun holds the controls, and the resolver that all runs share, to a run's politeness until RemoveRun.
func (c *Controls) SetRun(run *fetch.Policy, politeness fetch.Politeness) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.runs[run] = politeness
	c.names.SetRate(fetch.Strictest(maps.Values(c.runs)).DNSRate)
}

// RemoveRun forgets a run that has ended.
func (c *Controls) RemoveRun(run *fetch.Policy) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.runs, run)
	c.names.SetRate(fetch.Strictest(maps.Values(c.runs)).DNSRate)
}

// audit returns why the resolver's denials since the last audit cannot be believed.
func (c *Controls) audit(ctx context.Context) error {
	c.auditing.Lock()
	defer c.auditing.Unlock()
	return c.names.Audit(ctx)
}

// policy is for one control. It obeys every run, and names us as one of them does.
func (c *Controls) policy() (policy *fetch.Policy, inFleet bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	timeout := max(checkTimeout, 8*c.typical)
	policy = &fetch.Policy{Resolver: c.names.WithTimeout(timeout), Timeout: timeout, Verified: c.noteHandshake}
	policy.SetPoliteness(fetch.Strictest(maps.Values(c.runs)))
	for run := range c.runs {
		policy.UserAgent = run.UserAgent
	}
	return policy, c.inFleet
}

// connect is the control for our link: a new TLS connection to a canary, in good time.
func (c *Controls) connect(ctx context.Context) controlResult {
	canaries := c.canaries()
	if len(canaries) == 0 {
		return controlResult{}
	}
	var slow atomic.Bool
	policy, _ := c.policy()
	policy.Verified = func(_ string, took time.Duration) { slow.Store(c.isSlow(took)) }
	failure := c.reach(ctx, policy, canaries[0])
	switch {
	case failure == evidence.NoReason && slow.Load():
		return controlResult{outcome: late}
	case failure == evidence.NoReason:
		return controlResult{outcome: passed}
	case isConnectionFailure(failure):
		return controlResult{outcome: failed}
	default:
		return controlResult{}
	}
}

// askRobots is the control for a provider. It returns the answer to a request for a canary's robots.txt.
func (c *Controls) askRobots(ctx context.Context, host string) evidence.Hop {
	policy, _ := c.policy()
	session := c.web.Session(ctx, policy)
	defer session.Close()
	f := session.Do(fetch.Request{URL: "https://" + host + "/robots.txt", Limit: robots.MaxBytes})
	return f.Hops[0]
}

// Check returns what is down. With too few canaries it goes by the resolver alone, unless their
// failure is of a kind that only our side explains.
func (c *Controls) Check(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	var reaching sync.WaitGroup
	policy, inFleet := c.policy()
	timeout := policy.Timeout
	// The resolver in use may be holding queries back, which would look like silence.
	policy.Resolver = resolver.New(c.resolvers, timeout)
	defer policy.Resolver.Close()
	defer reaching.Wait()
	defer cancel()

	if err := checkResolver(ctx, policy.Resolver); err != nil {
		return err
	}
	canaries := c.canaries()
	canaries = canaries[:min(len(canaries), quorum)]
	failures := make(chan evidence.Reason, len(canaries))
	failure := evidence.NoReason
	for _, host := range canaries {
		reaching.Go(func() { failures <- c.reach(ctx, policy, host) })
		// One answer is enough, so the next is asked only if this one is slow or fails.
		select {
		case failure = <-failures:
			if failure == evidence.NoReason {
				return nil
			}
		case <-time.After(timeout / 4):
		}
	}
	go func() { reaching.Wait(); close(failures) }()
	for failure = range failures {
		if failure == evidence.NoReason {
			return nil
		}
	}
	ours := failure == evidence.Unreachable || failure == evidence.CertUntrusted || failure == evidence.IssuerUnreachable || failure == evidence.CertName
	// A worker that has never reached a site gets no benefit of the doubt while others do reach them.
	if proven := c.Proven(); len(canaries) == quorum || ours && proven || len(canaries) > 0 && inFleet && !proven {
		return fmt.Errorf("sites that answered before do not (%s)", failure)
	}
	return context.Cause(ctx)
}

func (c *Controls) reach(ctx context.Context, policy *fetch.Policy, host string) evidence.Reason {
	session := c.web.Session(ctx, policy)
	defer session.Close()
	// As on a second try, a crowded address is waited for.
	session.Second = true
	failure := session.Reach(host)
	if failure == evidence.Excluded {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.optedOut[host] = true
	}
	return failure
}

func checkResolver(ctx context.Context, names *resolver.Resolver) error {
	// An overloaded resolver fails some questions, and is not down for that.
	for range quorum {
		answers, err := names.Ask(ctx, resolver.Uncached())
		switch {
		case err != nil:
			return fmt.Errorf("the resolver cannot be asked: %w", err)
		case answers[0].Failure.Conclusive():
			return nil
		case answers[0].Failure == resolver.Timeout:
			return errors.New("the resolver does not answer")
		}
	}
	return errors.New("the resolver answers with errors")
}
