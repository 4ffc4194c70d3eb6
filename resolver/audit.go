package resolver

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/miekg/dns"
	"golang.org/x/sync/errgroup"
)

const (
	// auditTimeout is short, since results wait. A server that makes up its denials is never slow.
	auditTimeout = 1500 * time.Millisecond
	// One site may drop its wildcard at any time, so it takes fewestWildcards to accuse a server.
	fewestWildcards, mostWildcards = 2, 4
	// These types are unassigned, and too many for a cache to hold.
	firstOddType, oddTypes = 1024, 30000
)

// Sites are hosts that are known to exist.
type Sites struct {
	// Recent are a few that have just answered.
	Recent []string
	// Excluded reports whether a host has opted out since, and may be nil if there are none.
	Excluded func(host string) bool
}

// habits are what audits have learned of a server.
type habits struct {
	// givesSOA says that it has backed a denial with the zone's SOA record.
	givesSOA bool
	// wildcards are hosts under which every name has an address. tried are the latest candidates.
	wildcards, tried []string
}

// Audit returns an error if a server says that names do not exist without having looked, as some do
// when they are cut off. No denial since the last audit may then be believed. It asks only servers that
// have denied something since they last passed, and silence is no finding. Calls must not overlap.
func (r *Resolver) Audit(ctx context.Context, sites Sites) error {
	var audits errgroup.Group
	for _, s := range r.servers {
		if !s.denied.Swap(false) {
			continue
		}
		audits.Go(func() error {
			if err := r.audit(ctx, s, sites); err != nil {
				s.denied.Store(true)
				return fmt.Errorf("the resolver %s %w", s.address, err)
			}
			return nil
		})
	}
	return audits.Wait()
}

// auditor puts questions to one server.
type auditor struct {
	*habits
	ctx  context.Context
	run  *Resolver
	solo *Resolver
}

// audit asks questions that are new, so that no cache holds them, and whose answers are known.
func (r *Resolver) audit(ctx context.Context, s *server, sites Sites) error {
	// With a governor of its own, its hasty repeats do not pass for overload.
	solo := &Resolver{servers: []*server{s}, timeout: auditTimeout, governor: newGovernor(), auditing: true}
	a := auditor{&s.habits, ctx, r, solo}
	answers, err := a.ask(Uncached())
	if err != nil || !answers[0].denial() {
		return err
	}
	if err := a.checkDenial(answers[0]); err != nil {
		return err
	}
	if err := a.checkWildcards(sites); err != nil {
		return err
	}
	return a.learnWildcards(sites.Recent)
}

func (a auditor) ask(questions ...Question) (answers []Answer, err error) {
	if err = a.run.governor.wait(a.ctx, len(questions), true); err == nil {
		answers, err = a.solo.Ask(a.ctx, questions...)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot be asked: %w", err)
	}
	return answers, nil
}

// checkDenial judges the answer to Uncached. A true one is NXDOMAIN, with the SOA record of com.
func (a auditor) checkDenial(answer Answer) error {
	switch {
	case answer.Failure != NoSuchName:
		return errors.New("gives empty answers for names that it has not looked up")
	case answer.zone == uncachedZone+".":
		a.givesSOA = true
		return nil
	case a.givesSOA:
		return a.checkForSOA()
	}
	// This server strips that record. The root exists, whatever type is asked of it.
	answers, err := a.ask(Question{".", firstOddType + rand.N[uint16](oddTypes)})
	if err == nil && answers[0].Failure == NoSuchName {
		return errors.New("denies names that it has not looked up, even the root")
	}
	return err
}

// checkForSOA asks again, because some caches leave the record out of a denial that they hold, and a
// lost reply has us ask for a name that they hold.
func (a auditor) checkForSOA() error {
	answers, err := a.ask(Uncached(), Uncached(), Uncached(), Uncached())
	if err != nil || slices.ContainsFunc(answers, func(answer Answer) bool { return answer.zone == uncachedZone+"." }) ||
		!slices.ContainsFunc(answers, Answer.denial) {
		return err
	}
	return errors.New("denies names without the SOA record that it gave before")
}

// checkWildcards asks for the one thing that cannot be made up: the address of a new name.
func (a auditor) checkWildcards(sites Sites) error {
	if len(a.wildcards) > 0 {
		a.wildcards = slices.DeleteFunc(a.wildcards, sites.Excluded)
	}
	if len(a.wildcards) < fewestWildcards {
		return nil
	}
	one := rand.N(len(a.wildcards))
	answers, err := a.askBelow(a.wildcards[one : one+1])
	if err != nil || !answers[0].denial() {
		return err
	}
	if answers, err = a.askBelow(a.wildcards); err != nil {
		return err
	}
	if !slices.ContainsFunc(answers, func(answer Answer) bool { return !answer.denial() }) {
		return errors.New("denies names that exist")
	}
	a.wildcards = slices.Delete(a.wildcards, one, one+1)
	return nil
}

// learnWildcards keeps the newest, so that no site is asked for long.
func (a auditor) learnWildcards(hosts []string) error {
	untried := slices.DeleteFunc(slices.Clone(hosts), func(host string) bool {
		return slices.Contains(a.tried, host) || slices.Contains(a.wildcards, host)
	})
	if a.tried = hosts; len(untried) == 0 {
		return nil
	}
	answers, err := a.askBelow(untried)
	for i, answer := range answers {
		if len(answer.Records) > 0 {
			a.wildcards = append(a.wildcards[max(0, len(a.wildcards)-mostWildcards+1):], untried[i])
		}
	}
	return err
}

func (a auditor) askBelow(hosts []string) ([]Answer, error) {
	questions := make([]Question, len(hosts))
	for i, host := range hosts {
		questions[i] = Question{MadeUpLabel() + "." + host, dns.TypeA}
	}
	return a.ask(questions...)
}
