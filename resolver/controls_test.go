package resolver_test

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/miekg/dns"

	"github.com/ardprobe/ardprobe/internal/fleettest"
	"github.com/ardprobe/ardprobe/internal/simweb"
	"github.com/ardprobe/ardprobe/resolver"
)

// faulty opens a resolver whose server gives the response code to as many queries as spell says, after
// it has answered as many as sound says.
func faulty(t *testing.T, rcode int) (r *resolver.Resolver, sound, spell *atomic.Int32) {
	sound, spell = new(atomic.Int32), new(atomic.Int32)
	return open(t, fleettest.StartForwarder(t, start(t, simweb.Options{}).Resolver(), func(reply *dns.Msg) bool {
		if sound.Add(-1) < 0 && spell.Add(-1) >= 0 {
			reply.Answer, reply.Rcode = nil, rcode
		}
		return true
	})), sound, spell
}

func TestASpellOfFalseAnswersChangesNone(t *testing.T) {
	t.Parallel()
	for _, rcode := range []int{dns.RcodeNameError, dns.RcodeSuccess, dns.RcodeServerFailure, dns.RcodeRefused} {
		// The spell begins before the burst, or within it. The longer one outlasts three repeats.
		for before, length := range []int32{16, 3} {
			t.Run(dns.RcodeToString[rcode], func(t *testing.T) {
				t.Parallel()
				r, sound, spell := faulty(t, rcode)
				sound.Store(int32(before))
				spell.Store(length)
				answers, err := r.Ask(t.Context(), address("a.test"), address("alias.a.test"), address("gone.test"))
				if err != nil || len(answers[0].Records) == 0 || len(answers[1].Records) == 0 || answers[2].Failure != resolver.NoSuchName {
					t.Errorf("got %+v, %v", answers, err)
				}
				fleettest.Check(t, r.Audit(t.Context()))
			})
		}
	}
}

func TestLastingFalseDenialsAreOurFault(t *testing.T) {
	t.Parallel()
	r, _, spell := faulty(t, dns.RcodeNameError)
	spell.Store(1000)
	if answers, err := r.Ask(t.Context(), address("a.test")); err == nil {
		t.Errorf("got %+v", answers)
	}
	spell.Store(0)
	if first, second := r.Audit(t.Context()), r.Audit(t.Context()); first == nil || second != nil {
		t.Errorf("the first audit gave %v, and the second %v", first, second)
	}
}

func TestAnAuditNamesTheFalseServerAmongSeveral(t *testing.T) {
	t.Parallel()
	sound := start(t, simweb.Options{}).Resolver()
	cache := fleettest.StartCache(t, sound, dns.RcodeNameError)
	r := open(t, sound, cache.Address)
	cache.CutOff.Store(true)
	fleettest.Await(t, "a false denial", func() bool {
		answers, err := r.Ask(t.Context(), address("a.test"))
		return err == nil && answers[0].Failure == resolver.NoSuchName
	})
	fleettest.Mentions(t, fmt.Sprint(r.Audit(t.Context())), cache.Address.String())
}

// audited opens a resolver that has just denied a name. From then on, its replies pass through edit.
func audited(t *testing.T, timeout time.Duration, edit func(reply *dns.Msg) bool) *resolver.Resolver {
	var denied atomic.Bool
	server := fleettest.StartForwarder(t, start(t, simweb.Options{}).Resolver(), func(reply *dns.Msg) bool { return !denied.Load() || edit(reply) })
	r, err := resolver.Open(t.Context(), []netip.AddrPort{server}, timeout)
	fleettest.Check(t, err)
	t.Cleanup(r.Close)
	_, err = r.WithTimeout(patient).Ask(t.Context(), address("gone.test"))
	fleettest.Check(t, err)
	denied.Store(true)
	return r
}

func TestAnUnansweredAuditIsRepeated(t *testing.T) {
	t.Parallel()
	var lost uint16
	r := audited(t, patient, func(reply *dns.Msg) bool {
		reply.Rcode = dns.RcodeNameError
		question := reply.Question[0]
		if question.Name == "." && lost == 0 {
			lost = question.Qtype
		}
		return question.Qtype != lost
	})
	if err := r.Audit(t.Context()); err == nil || !strings.Contains(err.Error(), "even the root") {
		t.Errorf("got %v", err)
	}
}

func TestASilentServerFailsOneAudit(t *testing.T) {
	t.Parallel()
	r := audited(t, time.Second, func(*dns.Msg) bool { return false })
	if first, second := r.Audit(t.Context()), r.Audit(t.Context()); first == nil || second != nil {
		t.Errorf("the first audit gave %v, and the second %v", first, second)
	}
}

func TestAServerThatDropsOddTypesPassesAudits(t *testing.T) {
	t.Parallel()
	r := open(t, fleettest.StartForwarder(t, start(t, simweb.Options{}).Resolver(), func(reply *dns.Msg) bool {
		return reply.Question[0].Qtype < 1024
	}))
	_, err := r.Ask(t.Context(), address("gone.test"))
	fleettest.Check(t, errors.Join(err, r.Audit(t.Context())))
}

func TestASpellAtTheStartAccusesNobody(t *testing.T) {
	t.Parallel()
	queries := 0
	open(t, fleettest.StartForwarder(t, start(t, simweb.Options{}).Resolver(), func(reply *dns.Msg) bool {
		if queries++; queries <= 4 {
			reply.Answer, reply.Rcode = nil, dns.RcodeNameError
		}
		return true
	}))
}

func TestABrokenDomainCostsFewQueries(t *testing.T) {
	t.Parallel()
	web := start(t, simweb.Options{})
	r := open(t, web.Resolver())
	before := web.Traffic().DNSQueries
	binding := resolver.Question{Name: "_index._agents.broken.test", Type: resolver.TypeSVCB}
	answers, err := r.Ask(t.Context(), address("broken.test"), binding, binding, binding, binding, binding)
	if err != nil || slices.ContainsFunc(answers, func(a resolver.Answer) bool { return a.Failure != resolver.ServerFailure }) {
		t.Errorf("got %+v, %v", answers, err)
	}
	// The burst, and the address twice more, each with a control.
	if sent := web.Traffic().DNSQueries - before; sent != 7+2+2 {
		t.Errorf("%d queries were sent", sent)
	}
}

func TestAServerThatHidesATypeIsNotUsed(t *testing.T) {
	t.Parallel()
	sound := start(t, simweb.Options{}).Resolver()
	for _, name := range []string{"SVCB", "HTTPS", "AAAA", "TXT", "SRV", "PTR"} {
		for _, rcode := range []int{dns.RcodeSuccess, dns.RcodeNameError} {
			blind := fleettest.StartForwarder(t, sound, func(reply *dns.Msg) bool {
				if reply.Question[0].Qtype == dns.StringToType[name] {
					reply.Answer, reply.Rcode = nil, rcode
				}
				return true
			})
			_, err := resolver.Open(t.Context(), []netip.AddrPort{blind}, patient)
			if !errors.Is(err, resolver.ErrHidesRecords) || !strings.Contains(err.Error(), "of type "+name+", so") {
				t.Errorf("%s, response code %d: got %v", name, rcode, err)
			}
			if got := open(t, blind, sound).Servers(); !slices.Equal(got, []netip.AddrPort{sound}) {
				t.Errorf("%s, response code %d: uses %v", name, rcode, got)
			}
		}
	}
}
