package worker

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"slices"
	"sync"
	"time"

	"github.com/ardprobe/ardprobe/crawler/fetch"
	"github.com/ardprobe/ardprobe/resolver"
	"github.com/ardprobe/ardprobe/results/evidence"
)

const (
	maxWitnesses = 8
	// quorum is how many witnesses are asked at once. Fewer could all be down by themselves.
	quorum = 3
	// checkTimeout is shorter than any outage that the second try of a domain would not outlast.
	checkTimeout = 4 * time.Second
	maxTimings   = 512
)

// network knows whether this machine can see the web. It asks again something that worked before, in
// a way that no cache can answer: a made-up name, and a new TLS connection to a witness.
type network struct {
	web       *fetch.Client
	resolvers []netip.AddrPort

	mu sync.Mutex
	// own are hosts that this worker has reached, and shared those that any has.
	own, shared []string
	lastAdded   time.Time
	politeness  fetch.Politeness
	// optedOut are the witnesses whose address has turned out to be excluded.
	optedOut map[string]bool
	// inFleet says that the run has other workers just now.
	inFleet bool
	// timings are those of the latest handshakes, and typical their last median.
	timings []time.Duration
	typical time.Duration
}

func (n *network) follow(politeness fetch.Politeness, witnesses []string, inFleet bool) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.politeness, n.shared, n.inFleet = politeness, witnesses, inFleet
}

// verified takes note of a TLS connection.
func (n *network) verified(host string, took time.Duration) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if len(n.timings) < maxTimings {
		n.timings = append(n.timings, took)
	}
	if len(n.own) == maxWitnesses && time.Since(n.lastAdded) < time.Second {
		return
	}
	site := evidence.Site(host)
	if !slices.ContainsFunc(n.own, func(known string) bool { return evidence.Site(known) == site }) {
		n.own, n.lastAdded = append(n.own[max(0, len(n.own)-maxWitnesses+1):], host), time.Now()
	}
}

// handshakeTime returns the median since it was last asked, or 0 if there are too few to tell.
func (n *network) handshakeTime() time.Duration {
	const enough = 8
	n.mu.Lock()
	defer n.mu.Unlock()
	if len(n.timings) < enough {
		return 0
	}
	slices.Sort(n.timings)
	n.typical, n.timings = n.timings[len(n.timings)/2], n.timings[:0]
	return n.typical
}

func (n *network) ownWitnesses() []string {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.Clone(n.own)
}

// proven reports whether this worker has ever verified a connection.
func (n *network) proven() bool { return len(n.ownWitnesses()) > 0 }

func (n *network) hasWitnesses() bool { return len(n.witnesses()) > 0 }

func (n *network) witnesses() []string {
	n.mu.Lock()
	all := slices.Compact(slices.Sorted(slices.Values(slices.Concat(n.own, n.shared))))
	n.mu.Unlock()
	all = slices.DeleteFunc(all, n.excluded)
	rand.Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
	return all
}

// audit returns why the denials that names has given since the last audit cannot be believed.
func (n *network) audit(ctx context.Context, names *resolver.Resolver) error {
	return names.Audit(ctx, resolver.Sites{Recent: slices.DeleteFunc(n.ownWitnesses(), n.excluded), Excluded: n.excluded})
}

func (n *network) excluded(host string) bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.optedOut[host] || n.politeness.Excluded.HasName(host)
}

// check returns what is down. With too few witnesses it goes by the resolver alone, unless their
// failure is of a kind that only our side explains.
func (n *network) check(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	var reaching sync.WaitGroup
	n.mu.Lock()
	timeout := max(checkTimeout, 8*n.typical)
	policy := &fetch.Policy{Resolver: resolver.New(n.resolvers, timeout), Timeout: timeout, Verified: n.verified}
	policy.SetPoliteness(n.politeness)
	inFleet := n.inFleet
	n.mu.Unlock()
	defer policy.Resolver.Close()
	defer reaching.Wait()
	defer cancel()

	if err := checkResolver(ctx, policy.Resolver); err != nil {
		return err
	}
	witnesses := n.witnesses()
	witnesses = witnesses[:min(len(witnesses), quorum)]
	failures := make(chan evidence.Reason, len(witnesses))
	failure := evidence.NoReason
	for _, host := range witnesses {
		reaching.Go(func() { failures <- n.reach(ctx, policy, host) })
		// One answer is enough, so the next is troubled only if this one is slow or fails.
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
	ours := failure == evidence.Unreachable || failure == evidence.CertUntrusted || failure == evidence.CertName
	// A worker that has never reached a site gets no benefit of the doubt while others do reach them.
	if proven := n.proven(); len(witnesses) == quorum || ours && proven || len(witnesses) > 0 && inFleet && !proven {
		return fmt.Errorf("sites that answered before do not (%s)", failure)
	}
	return context.Cause(ctx)
}

func (n *network) reach(ctx context.Context, policy *fetch.Policy, host string) evidence.Reason {
	session := n.web.Session(ctx, policy)
	defer session.Close()
	// As on a second try, a crowded address is waited for.
	session.Second = true
	failure := session.Reach(host)
	if failure == evidence.Excluded {
		n.mu.Lock()
		defer n.mu.Unlock()
		n.optedOut[host] = true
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
