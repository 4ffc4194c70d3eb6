package resolver

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"syscall"
	"time"

	"github.com/miekg/dns"

	"github.com/ardprobe/ardprobe/internal/pace"
)

// exchange asks in rounds. Each round sends the open questions to one server in one burst, followed by a
// control: a question that must have records. A denial, an error or silence says something about a
// domain only if the control beside it was answered.
type exchange struct {
	*Resolver
	// queries are those asked, and then the control.
	queries, asked []query
	control        *query
	inbox          chan packet
	number         uint32

	rounds, falseDenials int
	server               *server
	sentAt               time.Time
	// addressOnly says that a burst which began with a domain's address failed as a whole. Only the
	// address is repeated, and the rest get its result, so that a broken domain costs few queries.
	addressOnly bool
}

func (x *exchange) release() {
	for i := range x.queries {
		for _, t := range x.queries[i].tickets {
			t.release()
		}
	}
}

func (x *exchange) run(ctx context.Context) error {
	for ; slices.ContainsFunc(x.asked, func(q query) bool { return !q.done }); x.rounds++ {
		switch {
		case x.falseDenials == maxFalseDenials:
			x.server.caught.Store(true)
			return fmt.Errorf("the resolver %s %w", x.server.address, errDeniesAll)
		case x.rounds == maxSends:
			return errOverloaded
		}
		if err := x.send(ctx); err != nil {
			return err
		}
		if err := x.collect(ctx); err != nil {
			return err
		}
		waited := time.Since(x.sentAt)
		x.weighControl()
		x.weighAnswers()
		// This pause outlasts a brief run of false answers, and lets the governor see whether the server was overloaded.
		if slices.ContainsFunc(x.asked, func(q query) bool { return !q.done && q.replied }) {
			if err := pace.Sleep(ctx, interval+rand.N(interval)-waited); err != nil {
				return err
			}
		}
		x.weighFailures(waited)
	}
	return nil
}

func (x *exchange) send(ctx context.Context) error {
	x.server = x.pick(x.number+uint32(x.rounds), time.Now())
	due := func(i int) bool {
		if i == len(x.asked) {
			return x.server.controlWire != nil && !x.auditing
		}
		return !x.asked[i].done && (!x.addressOnly || i == 0)
	}
	count := 0
	for i := range x.queries {
		if due(i) {
			count++
		}
	}
	if err := x.governor.wait(ctx, count, x.rounds > 0); err != nil {
		return err
	}
	for i := range x.queries {
		x.queries[i].replied = false
	}
	if err := x.drain(ctx); err != nil {
		return err
	}
	x.sentAt = time.Now()
	x.control.Question, x.control.wire, x.control.done = x.server.control, x.server.controlWire, false
	for i := range x.queries {
		q := &x.queries[i]
		// A denial that came between two rounds has no control beside it. An error that took so long
		// counts for this round, or that of a slow domain might never count.
		q.replied = q.replied && q != x.control && q.answer.Failure.transient()
		if q.sent = due(i); !q.sent {
			continue
		}
		at := slices.IndexFunc(q.tickets, func(t ticket) bool { return t.server == x.server })
		if at < 0 {
			t, err := x.server.register(x.number/uint32(len(x.servers)), delivery{x.inbox, i})
			if err != nil {
				return err
			}
			at, q.tickets = len(q.tickets), append(q.tickets, t)
		}
		// Sending writes the ID into the packet, and the control's is shared.
		q.tickets[at].send(slices.Clone(q.wire))
	}
	return nil
}

// collect waits until all that was sent has a reply, or the round's patience ends.
func (x *exchange) collect(ctx context.Context) error {
	timer := time.NewTimer(min(firstPatience<<min(x.rounds, 4), x.timeout/fewestSends+1))
	defer timer.Stop()
	for x.awaitsReply() {
		select {
		case p := <-x.inbox:
			if err := x.receive(ctx, p); err != nil {
				return err
			}
		case <-timer.C:
			// A reply that is already here must not be taken for lost.
			return x.drain(ctx)
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return nil
}

func (x *exchange) awaitsReply() bool {
	return slices.ContainsFunc(x.asked, func(q query) bool { return !q.done }) &&
		slices.ContainsFunc(x.queries, func(q query) bool { return q.sent && !q.replied })
}

func (x *exchange) drain(ctx context.Context) error {
	for len(x.inbox) > 0 {
		if err := x.receive(ctx, <-x.inbox); err != nil {
			return err
		}
	}
	return nil
}

// receive believes records at once. Anything else waits for the round to end.
func (x *exchange) receive(ctx context.Context, p packet) error {
	q := &x.queries[p.query]
	r, ok := readReply(q.Question, p.data)
	if q.done || !ok {
		return nil
	}
	if r.truncated {
		var err error
		if r.Answer, err = x.overTCP(ctx, q, p.server); err != nil {
			return err
		}
	}
	now := time.Now()
	if r.denial() {
		if q == x.control {
			p.server.deniedFalselyAt.Store(&now)
		}
		if !x.auditing && !p.server.denied.Load() {
			p.server.denied.Store(true)
		}
	}
	if p.server != x.server && (r.denial() || q == x.control) {
		// One server's answer to the control proves nothing about another server.
		return nil
	}
	r.Took = max(q.answer.Took, q.silence) + now.Sub(x.sentAt)
	q.answer, q.replied = r.Answer, true
	if !r.Failure.transient() {
		q.done = !r.denial()
		x.governor.noteAnswer(q.failedSend, now)
		q.failedSend = failedSend{}
	}
	return nil
}

// controlled reports whether the round's control was answered, or the server has none.
func (x *exchange) controlled() bool {
	return !x.control.sent || x.control.replied && len(x.control.answer.Records) > 0
}

// weighControl tells the governor of a control that failed, for which no domain is to blame.
func (x *exchange) weighControl() {
	switch c := x.control; {
	case x.controlled():
	case !c.replied:
		if slices.ContainsFunc(x.asked, func(q query) bool { return !q.done }) {
			x.governor.noteServerFault(failedSend{lost, x.sentAt}, false, time.Now())
		}
	case c.answer.Failure.transient():
		x.governor.noteServerFault(failedSend{errored, x.sentAt}, c.answer.Failure == Refused, time.Now())
	default:
		x.falseDenials++
	}
}

// weighAnswers believes the round's denials if the server was giving records at the time.
func (x *exchange) weighAnswers() {
	credible := x.controlled() || slices.ContainsFunc(x.asked, func(q query) bool { return q.replied && len(q.answer.Records) > 0 })
	if at := x.server.deniedFalselyAt.Load(); at != nil && !x.auditing && x.sentAt.Sub(*at) < spellMargin {
		credible = false
	}
	for i := range x.asked {
		q := &x.asked[i]
		q.done = q.done || credible && q.replied && q.answer.denial()
		// Only a first send is a measure of the server's load. Later ones would count a broken domain many times.
		if q.sent && x.rounds == 0 {
			x.server.note(q.failed())
		}
	}
}

// failed reports whether the query got an error or no reply in this round.
func (q *query) failed() bool { return !q.done && (!q.replied || q.answer.Failure.transient()) }

// weighFailures believes an error, or silence, once it has come too often to be an accident.
func (x *exchange) weighFailures(waited time.Duration) {
	first := &x.asked[0]
	x.addressOnly = first.Type == TypeA && first.failed() &&
		(x.addressOnly || x.controlled() && !slices.ContainsFunc(x.asked, func(q query) bool { return !q.failed() }))
	for i := range x.asked {
		q := &x.asked[i]
		if !q.sent || !q.failed() {
			continue
		}
		q.failedSend = (failedSend{lost, x.sentAt})
		if q.replied {
			q.failedSend.failureKind = errored
		}
		if !x.controlled() {
			// Unless it has failed by itself before, the governor need not wait for a repeat to cure it.
			if q.errors == 0 && q.silence == 0 {
				x.governor.noteServerFault(q.failedSend, false, time.Now())
				q.failedSend = failedSend{}
			}
			continue
		}
		if q.replied {
			q.errors++
		} else {
			q.silence += waited
		}
		q.ownFaultChance *= max(leastTransientChance, x.governor.transientChance(q.failedSend.failureKind, time.Now()))
		q.done = q.ownFaultChance < maxOwnFaultChance && (q.errors >= fewestErrors || q.silence >= x.timeout)
		if q.done && !q.answer.Failure.transient() {
			q.answer.Failure = Timeout
		}
		q.answer.Took = max(q.answer.Took, q.silence)
	}
	if x.addressOnly && first.done {
		for i := range x.asked {
			if q := &x.asked[i]; q.failed() {
				q.answer, q.done = first.answer, true
			}
		}
		x.addressOnly = false
	}
}

func (x *exchange) overTCP(ctx context.Context, q *query, s *server) (Answer, error) {
	limited, cancel := context.WithTimeout(ctx, x.timeout/fewestErrors)
	defer cancel()
	conn, err := (&dns.Client{Net: "tcp"}).DialContext(limited, s.address.String())
	if err == nil {
		context.AfterFunc(limited, func() { _ = conn.Close() })
		_, err = conn.Write(q.wire)
	}
	var data []byte
	if err == nil {
		data, err = conn.ReadMsgHeader(nil)
	}
	if errors.Is(err, syscall.EMFILE) || errors.Is(err, syscall.ENFILE) {
		return Answer{}, err
	}
	if r, ok := readReply(q.Question, data); ok && !r.truncated {
		return r.Answer, nil
	}
	return Answer{Failure: Timeout}, context.Cause(ctx)
}
