package health

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/ardprobe/ardprobe/internal/pace"
	"github.com/ardprobe/ardprobe/results/evidence"
)

const (
	reviewEvery = 100 * time.Millisecond
	auditEvery  = 200 * time.Millisecond
	// A failure waits this long for other domains to show that the network is up, before we check.
	failurePatience = time.Second
	// quietPatience is how long tries may go on with no sign of a network before we check.
	quietPatience = 3 * time.Second
	// sleepGap between two ticks means that the machine slept, or the process was stopped.
	sleepGap = 5 * time.Second
	// With no verified connection to this many hosts, or to all of a list that has fewestHosts, the
	// fault is taken to be ours.
	portalHosts, fewestHosts = 100, 20
)

var errSlept = errors.New("this machine was asleep")

// networkChecker is what the quarantine needs of Controls.
type networkChecker interface {
	Check(context.Context) error
	audit(context.Context) error
	Proven() bool
}

// activity is what the process is doing.
type activity struct {
	// busy says that tries are in flight, and listEnded that none is and no more are expected.
	busy, listEnded bool
}

// quarantine holds each try until the network is seen to have worked after it, and ends its epoch if
// it has not. Every try waits for an audit of the resolver, since a false denial looks like no failure.
type quarantine struct {
	ctx      context.Context
	end      context.CancelCauseFunc
	controls networkChecker
	activity func() activity

	mu   sync.Mutex
	held []heldTry
	// These are the starts of the latest successes: a try or check that verified a connection, a check
	// (which no cache can have answered), and an audit.
	webProof, dnsProof, audited time.Time
	// awakeAt is by the wall clock, since the monotonic one may stand still during sleep.
	awakeAt time.Time
	// unproven counts the failures of the hosts dialled before any connection was verified.
	unproven map[evidence.Reason]int
}

type heldTry struct {
	failureSummary
	endedAt  time.Time
	released chan struct{}
}

func newQuarantine(ctx context.Context, end context.CancelCauseFunc, controls networkChecker, now func() activity) *quarantine {
	q := &quarantine{
		ctx: ctx, end: end, controls: controls, activity: now,
		webProof: time.Now(), awakeAt: time.Now().Round(0), unproven: map[evidence.Reason]int{},
	}
	go q.repeat(reviewEvery, q.review)
	go q.repeat(auditEvery, q.audit)
	go q.repeat(time.Second, q.noticeSleep)
	return q
}

func (q *quarantine) repeat(every time.Duration, step func() error) {
	for pace.Sleep(q.ctx, every) == nil {
		if err := step(); err != nil {
			q.end(err)
		}
	}
}

// hold waits until a round of tries, which began at start, can be believed. An error
// means that it cannot, or that ctx has ended.
func (q *quarantine) hold(ctx context.Context, failures failureSummary, first bool, start time.Time) error {
	try := heldTry{failures, time.Now(), make(chan struct{})}
	q.mu.Lock()
	if try.answered && start.After(q.webProof) {
		q.webProof = start
	}
	if try.dialFailure != evidence.NoReason && first {
		q.unproven[try.dialFailure]++
	}
	q.held = append(q.held, try)
	q.mu.Unlock()
	select {
	case <-try.released:
		return nil
	case <-q.ctx.Done():
		return context.Cause(q.ctx)
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (q *quarantine) noticeSleep() error {
	q.mu.Lock()
	defer q.mu.Unlock()
	if time.Since(q.awakeAt) > sleepGap && (len(q.held) > 0 || q.activity().busy) {
		return errSlept
	}
	q.awakeAt = time.Now().Round(0)
	return nil
}

// audit also runs with nothing held, or a short spell of false denials could pass unseen while slow tries go on.
func (q *quarantine) audit() error {
	start := time.Now()
	if err := q.controls.audit(q.ctx); err != nil {
		return err
	}
	return q.release(func() { q.audited = start })
}

// review checks the network if failures are waiting for a sign of it, or tries show none.
func (q *quarantine) review() error {
	now, proven := q.activity(), q.controls.Proven()
	if !proven {
		// If another worker's site can be reached, this worker merely got a stretch of dead sites.
		if err := q.checkForPortal(now.listEnded); err != nil && (q.controls.Check(q.ctx) != nil || !q.controls.Proven()) {
			return err
		}
	}
	q.mu.Lock()
	oldest := slices.IndexFunc(q.held, func(try heldTry) bool { return !q.cleared(try) })
	overdue := oldest >= 0 && (now.listEnded || proven && (!now.busy || time.Since(q.held[oldest].endedAt) > failurePatience))
	quiet := now.busy && time.Since(q.webProof) > quietPatience
	q.mu.Unlock()
	if !overdue && !quiet {
		return nil
	}
	start := time.Now()
	if err := q.controls.Check(q.ctx); err != nil {
		return err
	}
	return q.release(func() {
		// Without any verified connection, failures are believed only if the list is too short to judge the network by.
		q.webProof = start
		if proven || now.listEnded {
			q.dnsProof = start
			clear(q.unproven)
		}
	})
}

// cleared reports whether the network has been seen to work since the try, if it met a failure.
func (q *quarantine) cleared(try heldTry) bool {
	return !try.failed || q.dnsProof.After(try.endedAt) || !try.dnsFailed && q.webProof.After(try.endedAt) && q.controls.Proven()
}

// release takes note of a success, and lets go of the tries that can now be believed.
func (q *quarantine) release(note func()) error {
	if err := q.noticeSleep(); err != nil {
		return err
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	note()
	q.held = slices.DeleteFunc(q.held, func(try heldTry) bool {
		believed := q.audited.After(try.endedAt) && q.cleared(try) && q.ctx.Err() == nil
		if believed {
			close(try.released)
		}
		return believed
	})
	return nil
}

// checkForPortal returns an error if every site looks dead, as they do behind a login portal.
func (q *quarantine) checkForPortal(listEnded bool) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	dialled, commonest := 0, evidence.NoReason
	for reason, count := range q.unproven {
		dialled += count
		if count > q.unproven[commonest] {
			commonest = reason
		}
	}
	if dialled < portalHosts && (!listEnded || dialled < fewestHosts) {
		return nil
	}
	return fmt.Errorf("%w: none of the first %d hosts gave a verified TLS connection (most: %s), so none of their rows was kept.\nLikely cause: %w",
		ErrNetwork, dialled, commonest, likelyCause(commonest))
}

// The likely causes of a network in which no site can be reached that a setting may cure.
var (
	ErrPrivateAddresses = errors.New("a login portal whose resolver gives private addresses")
	ErrFirewall         = errors.New("a login portal, a firewall that blocks port 443, or a proxy that refuses us")
)

func likelyCause(failure evidence.Reason) error {
	switch failure {
	case evidence.CertUntrusted, evidence.IssuerUnreachable, evidence.CertName, evidence.TLSFailed:
		return errors.New("a login portal or a firewall that opens TLS, or no root certificates on this machine (SSL_CERT_FILE names a file of them)")
	case evidence.CertExpired:
		return errors.New("this machine's clock is wrong")
	case evidence.ForbiddenAddress:
		return ErrPrivateAddresses
	default:
		return ErrFirewall
	}
}
