package resolver

import (
	"context"
	"errors"
	"strings"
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
	maxSends      = 30
	// A failure is believed once the chance that all its sends failed by accident is below maxOwnFaultChance.
	// Each send is taken to have at least leastTransientChance of that.
	maxOwnFaultChance, leastTransientChance = 1e-5, 0.02
	// A server is taken to deny falsely for spellMargin after it last did, since it may answer the
	// questions of a burst in any order. After maxFalseDenials for one burst, it is given up.
	spellMargin     = 50 * time.Millisecond
	maxFalseDenials = 8
)

// errOverloaded says that no answer could be trusted, which is no fact about the domain.
var errOverloaded = errors.New("the resolver is overloaded")

var errDeniesAll = errors.New("denies a name that exists")

// query is a question on its way to an answer.
type query struct {
	Question
	answer  Answer
	wire    []byte
	tickets []ticket
	// done says that the answer is believed.
	done bool
	// sent and replied are about the present round.
	sent, replied bool

	failedSend     failedSend
	ownFaultChance float64
	errors         int
	silence        time.Duration
}

// Ask sends the questions together, and returns an answer for each. An error is a fault on our side.
func (r *Resolver) Ask(ctx context.Context, questions ...Question) ([]Answer, error) {
	x := exchange{Resolver: r, queries: make([]query, len(questions)+1), inbox: make(chan packet, 2*len(questions)+2), number: r.turn.Add(1)}
	defer x.release()
	x.asked, x.control = x.queries[:len(questions)], &x.queries[len(questions)]
	for i, question := range questions {
		q := &x.asked[i]
		q.Question, q.ownFaultChance = question, 1
		if q.wire = pack(question); q.wire == nil {
			q.answer.Failure, q.done = NoSuchName, true
		}
	}
	err := x.run(ctx)
	answers := make([]Answer, len(questions))
	for i := range answers {
		answers[i] = x.asked[i].answer
	}
	return answers, err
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
