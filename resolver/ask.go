package resolver

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/miekg/dns"
)

const (
	// ednsSize avoids fragmentation on any common path.
	ednsSize    = 1232
	maxNameSize = 253
	// firstPatience doubles with each retransmission, up to a sixth of the timeout.
	firstPatience = time.Second
	fewestSends   = 6
	fewestErrors  = 3
	mostSends     = 30
	// A failure is believed once the chance that all its sends failed by accident is below mostDoubt.
	// Each send is taken to have at least leastTransientChance of that.
	mostDoubt, leastTransientChance = 1e-5, 0.02
)

// ErrOverloaded says that no answer could be trusted, which is no fact about the domain.
var ErrOverloaded = errors.New("the resolver is overloaded")

// query is a question on its way to an answer.
type query struct {
	Question
	answer  *Answer
	wire    []byte
	tickets []ticket
	done    bool

	sends  int
	server *server
	sentAt time.Time
	// due is when to send again. failed says that the last send was answered with an error.
	due    time.Time
	failed bool

	failedSend failedSend
	doubt      float64
	errors     int
	silence    time.Duration
}

// Ask sends the questions together, and returns an answer for each. An error is a fault on our side.
func (r *Resolver) Ask(ctx context.Context, questions ...Question) ([]Answer, error) {
	answers := make([]Answer, len(questions))
	x := exchange{Resolver: r, queries: make([]query, len(questions)), inbox: make(chan packet, 2*len(questions)), number: r.turn.Add(1)}
	defer x.release()
	for i, question := range questions {
		q := &x.queries[i]
		q.Question, q.answer, q.doubt = question, &answers[i], 1
		if q.wire = pack(question); q.wire == nil {
			q.answer.Failure, q.done = NoSuchName, true
		}
	}
	return answers, x.run(ctx)
}

// pack returns nil for a name that cannot exist.
func pack(q Question) []byte {
	if len(strings.TrimSuffix(q.Name, ".")) > maxNameSize {
		return nil
	}
	msg := dns.Msg{
		MsgHdr:   dns.MsgHdr{RecursionDesired: true},
		Question: []dns.Question{{Name: dns.Fqdn(q.Name), Qtype: q.Type, Qclass: dns.ClassINET}},
	}
	wire, _ := msg.SetEdns0(ednsSize, false).Pack()
	return wire
}

type exchange struct {
	*Resolver
	queries []query
	inbox   chan packet
	number  uint32
}

func (x *exchange) release() {
	for i := range x.queries {
		for _, t := range x.queries[i].tickets {
			t.release()
		}
	}
}

func (x *exchange) run(ctx context.Context) error {
	timer := time.NewTimer(x.timeout)
	defer timer.Stop()
	var armed time.Time
	for {
		// A reply that is already here must not be taken for lost.
		if len(x.inbox) == 0 {
			if err := x.sendDue(ctx); err != nil {
				return err
			}
		}
		next, open := x.nextDue()
		if !open {
			return nil
		}
		if next != armed {
			armed = next
			timer.Reset(time.Until(next))
		}
		select {
		case p := <-x.inbox:
			if err := x.receive(ctx, p); err != nil {
				return err
			}
		case <-timer.C:
			armed = time.Time{}
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

func (x *exchange) nextDue() (next time.Time, open bool) {
	for i := range x.queries {
		if q := &x.queries[i]; !q.done && (!open || q.due.Before(next)) {
			next, open = q.due, true
		}
	}
	return next, open
}

func (x *exchange) sendDue(ctx context.Context) error {
	now := time.Now()
	var due []int
	for i := range x.queries {
		q := &x.queries[i]
		if q.done || q.due.After(now) || q.sends > 0 && x.giveUp(q, now) {
			continue
		}
		if q.sends == mostSends {
			return ErrOverloaded
		}
		due = append(due, i)
	}
	if len(due) == 0 {
		return nil
	}
	if err := x.governor.wait(ctx, len(due), x.queries[due[0]].sends > 0); err != nil {
		return err
	}
	now = time.Now()
	for _, i := range due {
		if err := x.send(i, now); err != nil {
			return err
		}
	}
	return nil
}

// giveUp weighs a send that failed or was lost. It runs a while after the failure, by when the
// governor knows whether the server was overloaded.
func (x *exchange) giveUp(q *query, now time.Time) bool {
	if q.failed {
		q.failedSend, q.errors = failedSend{errored, q.sentAt}, q.errors+1
	} else {
		q.noteFate(q.server, true)
		q.failedSend, q.silence = failedSend{lost, q.sentAt}, q.silence+q.due.Sub(q.sentAt)
	}
	q.doubt *= max(leastTransientChance, x.governor.transientChance(q.failedSend.failureKind, now))
	q.done = q.doubt < mostDoubt && (q.errors >= fewestErrors || q.silence >= x.timeout)
	if q.done && q.answer.Failure == NoFailure {
		q.answer.Failure = Timeout
	}
	q.answer.Took = max(q.answer.Took, q.silence)
	return q.done
}

// noteFate tells the server of a first send only. Later ones would count a broken domain many times.
func (q *query) noteFate(s *server, failed bool) {
	if q.sends == 1 {
		s.note(failed)
	}
}

func (x *exchange) send(i int, now time.Time) error {
	q := &x.queries[i]
	q.server = x.pick(x.number+uint32(q.sends), now)
	at := slices.IndexFunc(q.tickets, func(t ticket) bool { return t.server == q.server })
	if at < 0 {
		t, err := q.server.register(x.number/uint32(len(x.servers)), delivery{x.inbox, i})
		if err != nil {
			return err
		}
		at, q.tickets = len(q.tickets), append(q.tickets, t)
	}
	q.tickets[at].send(q.wire)
	patience := min(firstPatience<<min(q.sends, 4), x.timeout/fewestSends+1)
	q.sends, q.sentAt, q.due, q.failed = q.sends+1, now, now.Add(patience), false
	return nil
}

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
	q.done = r.Failure != ServerFailure && r.Failure != Refused && r.Failure != Timeout
	r.Took = max(q.answer.Took, q.silence) + now.Sub(q.sentAt)
	*q.answer = r.Answer
	if q.done {
		x.governor.noteAnswer(q.failedSend, now)
	}
	if r.denial() && !x.auditing && !p.server.denied.Load() {
		p.server.denied.Store(true)
	}
	if !q.failed {
		q.noteFate(p.server, !q.done)
		q.failed, q.due = true, now.Add(interval+rand.N(interval))
	}
	return nil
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
