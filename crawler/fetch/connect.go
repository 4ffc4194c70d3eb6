package fetch

import (
	"context"
	"errors"
	"net/netip"
	"slices"
	"time"

	"github.com/ardprobe/ardprobe/internal/pace"
	"github.com/ardprobe/ardprobe/results/evidence"
)

const (
	maxAddresses = 4
	// The next address is tried when one fails, or after this share of the timeout.
	staggersPerTimeout = 6
	// A domain that has not begun gives way at a crowded address. One that has waits longer, since
	// its work would be lost.
	firstPatience, laterPatience = 1, 5
)

// attempt is the result of dialling: a connection, the site's failure, or our own fault.
type attempt struct {
	address netip.Addr
	conn    *connection
	failure evidence.Reason
	fault   error
	// handshake is nil if none began, and refusal is its error.
	handshake *handshake
	refusal   error
	// took is how much of the timeout a failure used.
	took time.Duration
	// panicked carries a panic to the session's goroutine, where the caller can recover from it.
	panicked any
}

// connect opens a connection to an origin. One that failed is not dialled again in this session, nor is
// an address that hung, so a site that hangs costs one timeout.
func (s *Session) connect(o origin) attempt {
	if earlier, dead := s.dead[o]; dead {
		return earlier
	}
	addresses, failure := s.usableAddresses(o)
	a := attempt{failure: failure}
	if failure == evidence.NoReason && !slices.ContainsFunc(addresses, func(a netip.Addr) bool { return !slices.Contains(s.hung, a) }) {
		a = attempt{address: addresses[0], failure: evidence.Timeout}
	} else if failure == evidence.NoReason {
		if len(s.open) == maxOpenConnections {
			s.drop(s.open[0])
		}
		patience := firstPatience
		if s.dialled || s.Second {
			patience = laterPatience
		} else if s.policy.enoughWaiting() {
			patience = 0
		}
		s.dialled = true
		a = s.race(o, addresses, patience)
		// A handshake may be repeated once for a missing intermediate, and once for a server without HTTP/1.1.
		for range 2 {
			if refusesHTTP1(a.refusal) && s.widen(o, onlyHTTP2) || s.completeChain(o.host, &a) {
				s.spent += a.took
				a = s.race(o, addresses, laterPatience)
			} else {
				break
			}
		}
	}
	if a.conn != nil {
		s.open = append(s.open, a.conn)
		return a
	}
	if a.fault != nil {
		s.Abandon(a.fault)
	}
	if a.failure == evidence.Timeout && o.port == httpsPort {
		s.hung = append(s.hung, addresses...)
	}
	s.spent += a.took
	s.dead[o] = a
	return a
}

func (s *Session) drop(c *connection) {
	c.close()
	s.open = slices.DeleteFunc(s.open, func(open *connection) bool { return open == c })
}

func (s *Session) usableAddresses(o origin) ([]netip.Addr, evidence.Reason) {
	known := s.addressesOf(o.host)
	if known.failure != evidence.NoReason {
		return nil, known.failure
	}
	if slices.ContainsFunc(known.addresses, s.policy.ExcludesAddress) {
		return nil, evidence.Excluded
	}
	usable := slices.DeleteFunc(slices.Clone(known.addresses), func(a netip.Addr) bool { return !s.client.mayDial(a) && !s.policy.allowsLoopback(o) })
	if len(usable) == 0 {
		return nil, evidence.ForbiddenAddress
	}
	return usable[:min(len(usable), maxAddresses)], evidence.NoReason
}

// race tries the addresses, a little apart and all within one timeout, and takes the first that
// completes its handshake.
func (s *Session) race(o origin, addresses []netip.Addr, patience int) attempt {
	if s.Admit != nil {
		if err := s.Admit(addresses[0]); err != nil {
			return attempt{failure: evidence.TimeLimit, fault: err}
		}
	}
	if err := s.awaitAddress(s.ctx, addresses[0], patience); err != nil {
		return attempt{failure: evidence.TimeLimit, fault: err}
	}
	deadline := time.Now().Add(s.policy.Timeout)
	if len(addresses) == 1 {
		return s.dial(s.ctx, o, addresses[0], deadline)
	}
	ctx, cancel := context.WithCancel(s.ctx)
	attempts := make(chan attempt, len(addresses))
	started, ended := 0, 0
	defer func() {
		for cancel(); ended < started; ended++ {
			if loser := <-attempts; loser.conn != nil {
				loser.conn.close()
			}
		}
	}()
	var best attempt
	var took time.Duration
	for ended < len(addresses) {
		var stagger <-chan time.Time
		if started < len(addresses) {
			go func(i int) { attempts <- s.pacedDial(ctx, o, addresses[i], deadline, i == 0) }(started)
			started++
			stagger = time.After(s.policy.Timeout / staggersPerTimeout)
		}
		select {
		case <-stagger:
		case a := <-attempts:
			ended++
			took = max(took, a.took)
			switch {
			case a.panicked != nil:
				panic(a.panicked)
			case a.conn != nil:
				return a
			case ended == 1 || a.weight() > best.weight():
				best = a
			}
		}
	}
	best.took = took
	return best
}

// weight orders failures by how much they say. A host counts as refusing only if all its addresses
// do, leaving aside IPv6 on a machine that has none.
func (a attempt) weight() int {
	switch {
	case a.fault != nil:
		return 4
	case lacksIssuer(a.refusal), refusesHTTP1(a.refusal):
		return 3
	case a.failure == evidence.Unreachable && a.address.Is6():
		return 0
	case a.failure == evidence.Refused:
		return 1
	default:
		return 2
	}
}

func (s *Session) awaitAddress(ctx context.Context, address netip.Addr, patience int) error {
	wait, err := s.client.addresses.reserve(address, s.policy.addressInterval(), patience)
	if err != nil {
		return err
	}
	s.policy.waiting.Add(1)
	defer s.policy.waiting.Add(-1)
	return pace.Sleep(ctx, wait)
}

func (s *Session) pacedDial(ctx context.Context, o origin, address netip.Addr, deadline time.Time, awaited bool) (a attempt) {
	defer func() { a.panicked = recover() }()
	if !awaited {
		left := time.Until(deadline)
		if err := s.awaitAddress(ctx, address, laterPatience); err != nil {
			return attempt{failure: evidence.TimeLimit, fault: err}
		}
		deadline = time.Now().Add(left)
	}
	return s.dial(ctx, o, address, deadline)
}

func (s *Session) dial(ctx context.Context, o origin, address netip.Addr, deadline time.Time) (a attempt) {
	start := time.Now()
	defer func() { a.took = s.policy.Timeout - max(0, time.Until(deadline)) }()
	limited, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	dial := s.client.dial
	if s.policy.allowsLoopback(o) {
		// Through a proxy, this would be the proxy's own machine.
		dial = dialDirect
	}
	raw, err := dial(limited, netip.AddrPortFrom(address, o.port))
	if err != nil {
		a = attempt{address: address, failure: reasonOf(err, evidence.Unreachable)}
		if errors.Is(err, ErrProxy) || isAny(err, exhaustionErrors) || address.Is4() && errors.Is(err, errNoLocalAddress) {
			a.fault = err
		}
		return a
	}
	stream := raw
	var shown *handshake
	if o.secure {
		if stream, shown, err = s.handshake(limited, raw, o); err != nil {
			_ = raw.Close()
			return attempt{address: address, failure: handshakeReason(err), handshake: shown, refusal: err}
		}
		if o.port == httpsPort && s.policy.Verified != nil {
			s.policy.Verified(o.host, time.Since(start))
		}
	}
	conn, err := newConnection(s.ctx, o, address, raw, stream, shown)
	if err != nil {
		// HTTP/2 begins by writing, so the server can make this fail.
		return attempt{address: address, failure: reasonOf(err, evidence.Reset), handshake: shown}
	}
	conn.timeLeft = time.Until(deadline)
	return attempt{address: address, conn: conn, handshake: shown}
}
