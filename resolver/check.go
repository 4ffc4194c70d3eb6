package resolver

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	mathrand "math/rand/v2"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/miekg/dns"

	"github.com/ardprobe/ardprobe/internal/pace"
)

const (
	// checkTimeout is short, so that a missing network is reported within seconds.
	checkTimeout = 4 * time.Second
	// A false denial must be seen in this many checks of a server, or it may be a brief fault.
	checkLooks = 4
)

// ErrHidesRecords is wrapped by the error for a server that works, but not for every record type.
var ErrHidesRecords = errors.New("hides records")

// controls are questions that must have records. The first has the shorter answer, and some home routers
// refuse the second; a private root may lack the first.
var controls = []Question{{"a.root-servers.net", dns.TypeA}, {".", dns.TypeNS}}

// Open returns a resolver for a run. It uses those of the servers that work just now and show every
// record type, and believes a denial only beside a control. If there is none, the error says why.
func Open(ctx context.Context, addresses []netip.AddrPort, timeout time.Duration) (*Resolver, error) {
	return open(ctx, addresses, timeout, (*Resolver).checkAnswers, (*Resolver).checkTypes)
}

// Working returns the servers that can resolve names just now. If there is none, the error says why.
func Working(ctx context.Context, addresses []netip.AddrPort) ([]netip.AddrPort, error) {
	r, err := open(ctx, addresses, checkTimeout, (*Resolver).checkAnswers)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	return r.Servers(), nil
}

// open gives each check a resolver of one server.
func open(ctx context.Context, addresses []netip.AddrPort, timeout time.Duration, checks ...func(*Resolver, context.Context) error) (*Resolver, error) {
	r := New(addresses, timeout)
	faults := make([]error, len(addresses))
	var checking sync.WaitGroup
	for i, s := range r.servers {
		checking.Go(func() {
			solo := &Resolver{servers: []*server{s}, timeout: checkTimeout, governor: newGovernor()}
			for _, check := range checks {
				if err := check(solo, ctx); err != nil {
					faults[i] = fmt.Errorf("the resolver %s %w", s.address, err)
					s.close()
					return
				}
			}
			s.denied.Store(false)
		})
	}
	checking.Wait()
	r.servers = slices.DeleteFunc(r.servers, func(s *server) bool { return s.closed })
	if len(r.servers) == 0 {
		return nil, fmt.Errorf("%w: %w", ErrNoServer, errors.Join(faults...))
	}
	return r, nil
}

// checkAnswers sees that the server reaches the internet, and chooses its control.
func (r *Resolver) checkAnswers(ctx context.Context) error {
	s := r.servers[0]
	return pace.Retry(ctx, func(look int) (pause time.Duration, err error) {
		if look < checkLooks {
			pause = interval + mathrand.N(interval)
		}
		answers, err := r.Ask(ctx, append(slices.Clone(controls), Uncached())...)
		switch madeUp := answers[len(controls)]; {
		case err != nil:
			return 0, fmt.Errorf("cannot be asked: %w", err)
		case madeUp.Failure == Timeout:
			return 0, errors.New("does not answer")
		case !madeUp.Failure.Conclusive():
			return 0, errors.New("answers with errors")
		}
		control := slices.IndexFunc(answers[:len(controls)], func(a Answer) bool { return len(a.Records) > 0 })
		if control < 0 {
			return pause, errors.New("does not know the root servers")
		}
		// No denial waits on this audit, so it may go unanswered.
		if err := r.audit(ctx, s, auditTimeout); err != nil && !errors.Is(err, errAuditUnanswered) {
			return pause, err
		}
		s.control, s.controlWire = controls[control], pack(controls[control])
		return 0, nil
	})
}

// checkTypes finds a server that answers for some record type without looking. A server is rejected only
// if that happens twice, since a question can fail by accident.
func (r *Resolver) checkTypes(ctx context.Context) (err error) {
	suspects := []uint16{TypeSVCB, TypeHTTPS, TypeAAAA, TypeTXT, TypeSRV, TypePTR}
	for range 2 {
		if suspects, err = r.hiddenTypes(ctx, suspects); err != nil {
			return fmt.Errorf("cannot be asked: %w", err)
		} else if len(suspects) == 0 {
			return nil
		}
	}
	var names []string
	for _, hidden := range suspects {
		names = append(names, dns.TypeToString[hidden])
	}
	return fmt.Errorf("%w of type %s, so domains that have them would be counted wrongly", ErrHidesRecords, strings.Join(names, ", "))
}

// hiddenTypes needs no real record: whether a name exists does not depend on the type asked for.
func (r *Resolver) hiddenTypes(ctx context.Context, types []uint16) (hidden []uint16, err error) {
	madeUp := Uncached()
	questions := []Question{madeUp}
	for _, recordType := range types {
		questions = append(questions, Question{madeUp.Name, recordType}, Question{r.servers[0].control.Name, recordType})
	}
	answers, err := r.Ask(ctx, questions...)
	for i, recordType := range types {
		address, missing, existing := answers[0].Failure, answers[1+2*i].Failure, answers[2+2*i].Failure
		if address == NoSuchName && missing != NoSuchName || existing == NoSuchName {
			hidden = append(hidden, recordType)
		}
	}
	return hidden, err
}

const uncachedZone = "com"

// Uncached returns a question that only a server which reaches the internet can answer.
func Uncached() Question { return Question{MadeUpLabel() + "." + uncachedZone, dns.TypeA} }

// MadeUpLabel returns a label that nobody has published and no cache holds.
func MadeUpLabel() string { return "ardprobe-" + strings.ToLower(rand.Text()[:16]) }
