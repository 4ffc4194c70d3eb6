package resolver

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/ardprobe/ardprobe/internal/pace"
)

const (
	// auditTimeout is short, since results wait. It doubles each time that an audit gets no answer.
	auditTimeout = 1500 * time.Millisecond
	// These types are unassigned, and too many for a cache to hold.
	firstOddType, oddTypes = 1024, 30000
	// An audit waits for as long as queriesPerAudit take, so that it uses a tenth of a low rate limit.
	queriesPerAudit, longestAuditWait = 20, 2 * time.Second
)

var errAuditUnanswered = errors.New("has stopped answering, so its latest denials cannot be checked")

// Audit returns an error if a server says that names do not exist without having looked, as some do
// when they are cut off, or if it stays silent. No denial since the last audit may then be believed.
// It asks only servers that have denied something since they last passed. Calls must not overlap.
func (r *Resolver) Audit(ctx context.Context) error {
	if slices.ContainsFunc(r.servers, func(s *server) bool { return s.denied.Load() }) {
		// Callers leave a fifth of a second between audits as it is.
		if err := pace.Sleep(ctx, min(r.governor.timeFor(queriesPerAudit), longestAuditWait)-time.Second/5); err != nil {
			return err
		}
	}
	var audits errgroup.Group
	for _, s := range r.servers {
		if s.caught.Swap(false) {
			audits.Go(func() error { return fmt.Errorf("the resolver %s %w", s.address, errDeniesAll) })
			continue
		}
		if !s.denied.Swap(false) {
			continue
		}
		audits.Go(func() error {
			err := r.audit(ctx, s, auditTimeout)
			for timeout := auditTimeout; errors.Is(err, errAuditUnanswered) && timeout < r.timeout; {
				timeout *= 2
				err = r.audit(ctx, s, timeout)
			}
			if err == nil {
				return nil
			}
			// A silent server denies nothing more, so the others can go on without it.
			if !errors.Is(err, errAuditUnanswered) {
				s.denied.Store(true)
			}
			return fmt.Errorf("the resolver %s %w", s.address, err)
		})
	}
	return audits.Wait()
}

// audit asks questions that are new, so that no cache holds them, and whose answers are known.
func (r *Resolver) audit(ctx context.Context, s *server, timeout time.Duration) error {
	// With a governor of its own, its quick repeats are not taken for overload.
	solo := &Resolver{servers: []*server{s}, timeout: timeout, governor: newGovernor(), auditing: true}
	questions := []Question{Uncached(), {".", firstOddType + rand.N[uint16](oddTypes)}}
	if err := r.governor.wait(ctx, len(questions), true); err != nil {
		return err
	}
	answers, err := solo.Ask(ctx, questions...)
	if err != nil {
		return fmt.Errorf("cannot be asked: %w", err)
	}
	madeUp, root := answers[0], answers[1]
	if root.Failure != Timeout {
		s.answersOddTypes.Store(true)
	}
	switch {
	case madeUp.denial() && madeUp.Failure != NoSuchName:
		return errors.New("gives empty answers for names that it has not looked up")
	case root.Failure == NoSuchName:
		return errors.New("denies names that it has not looked up, even the root")
	case madeUp.Failure == Timeout, root.Failure == Timeout && s.answersOddTypes.Load():
		return errAuditUnanswered
	}
	return nil
}
