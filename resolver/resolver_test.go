package resolver_test

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/miekg/dns"

	"github.com/ardprobe/ardprobe/internal/fleettest"
	"github.com/ardprobe/ardprobe/internal/simweb"
	"github.com/ardprobe/ardprobe/internal/simweb/simtest"
	"github.com/ardprobe/ardprobe/resolver"
)

const patient = 12 * time.Second

func start(t *testing.T, options simweb.Options) *simweb.Web {
	options.Cases = []simweb.Case{
		{Domain: "a.test", Site: simweb.Host{Quirk: simweb.QuirkTruncate}, DNS: []string{`_catalog._agents.{d}. TXT "over" " TCP"`, "alias.{d}. CNAME {d}."}},
		{Domain: "broken.test", Site: simweb.Host{Addr: simweb.AddrServFail}},
	}
	return simtest.StartTest(t, options)
}

func newResolver(t *testing.T, timeout time.Duration, servers ...netip.AddrPort) *resolver.Resolver {
	r := resolver.New(servers, timeout)
	t.Cleanup(r.Close)
	return r
}

// open returns a resolver that sends controls.
func open(tb testing.TB, servers ...netip.AddrPort) *resolver.Resolver {
	r, err := resolver.Open(tb.Context(), servers, patient)
	fleettest.Check(tb, err)
	tb.Cleanup(r.Close)
	return r
}

func deadServer(t *testing.T) netip.AddrPort {
	web := start(t, simweb.Options{})
	web.SetDNSDown(true)
	return web.Resolver()
}

func address(name string) resolver.Question {
	return resolver.Question{Name: name, Type: resolver.TypeA}
}

// flood asks as a run does, five questions a domain, and returns how many answers were wrong.
// One domain in fifty is broken, and must be seen to be.
func flood(r *resolver.Resolver, domains, atOnce int) int64 {
	var next, wrong atomic.Int64
	var group sync.WaitGroup
	for range atOnce {
		group.Go(func() {
			for i := next.Add(1); i <= int64(domains); i = next.Add(1) {
				questions, want := slices.Repeat([]resolver.Question{address(fmt.Sprint(i, ".test"))}, 5), resolver.NoSuchName
				if i%50 == 0 {
					questions, want = slices.Repeat([]resolver.Question{address("broken.test")}, 5), resolver.ServerFailure
				}
				answers, err := r.Ask(context.Background(), questions...)
				if err != nil || slices.ContainsFunc(answers, func(a resolver.Answer) bool { return a.Failure != want }) {
					wrong.Add(1)
				}
			}
		})
	}
	group.Wait()
	return wrong.Load()
}

func TestAnswers(t *testing.T) {
	t.Parallel()
	web := start(t, simweb.Options{})
	answers, err := newResolver(t, patient, web.Resolver()).Ask(t.Context(),
		address("alias.a.test"), resolver.Question{Name: "_catalog._agents.a.test", Type: resolver.TypeTXT},
		address("gone.test"), address("broken.test"), address(strings.Repeat("a", 64)+".test"), address(strings.Repeat("a.", 130)+"test"))
	if err != nil {
		t.Fatal(err)
	}
	if got := answers[0].Addresses(); len(got) != 1 || !simweb.Network.Contains(got[0]) {
		t.Errorf("the alias leads to %v", got)
	}
	if got := answers[1].Records; len(got) != 1 || got[0].Text() != "over TCP" {
		t.Errorf("the truncated answer holds %v", got)
	}
	for i, want := range []resolver.Failure{resolver.NoSuchName, resolver.ServerFailure, resolver.NoSuchName, resolver.NoSuchName} {
		if got := answers[2+i].Failure; got != want {
			t.Errorf("answer %d has failure %d, want %d", 2+i, got, want)
		}
	}
}

func TestLossChangesNoAnswer(t *testing.T) {
	t.Parallel()
	web := start(t, simweb.Options{DNSLoss: 10})
	if wrong := flood(open(t, web.Resolver()), 300, 300); wrong > 0 {
		t.Errorf("%d domains got a wrong answer", wrong)
	}
}

func TestOverloadIsNotBelieved(t *testing.T) {
	t.Parallel()
	const domains = 1000
	web := start(t, simweb.Options{DNSRate: 1000})
	if wrong := flood(open(t, web.Resolver()), domains, 200); wrong > 0 {
		t.Errorf("%d domains got a wrong answer", wrong)
	}
	// A resolver that never slows down sends four times what it needs, and ours about twice.
	if sent := web.Traffic().DNSQueries; sent > 3*6*domains {
		t.Errorf("%d queries were sent for %d questions and controls", sent, 6*domains)
	}
}

func TestDeadFirstServer(t *testing.T) {
	t.Parallel()
	r := newResolver(t, patient, deadServer(t), start(t, simweb.Options{}).Resolver())
	if wrong := flood(r, 100, 50); wrong > 0 {
		t.Errorf("%d domains got a wrong answer", wrong)
	}
}

func TestSilenceIsATimeout(t *testing.T) {
	t.Parallel()
	const timeout = 300 * time.Millisecond
	answers, err := newResolver(t, timeout, deadServer(t)).Ask(t.Context(), address("a.test"))
	if err != nil || answers[0].Failure != resolver.Timeout || answers[0].Took < timeout {
		t.Errorf("got %+v, %v", answers, err)
	}
}

func TestSetRate(t *testing.T) {
	t.Parallel()
	web := start(t, simweb.Options{})
	r := newResolver(t, patient, web.Resolver())
	r.SetRate(0.001)
	ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
	defer cancel()
	if _, err := r.Ask(ctx, address("a.test"), address("b.test")); !errors.Is(err, context.DeadlineExceeded) || web.Traffic().DNSQueries > 1 {
		t.Errorf("got %v after %d queries", err, web.Traffic().DNSQueries)
	}
	r.SetRate(0)
	if wrong := flood(r, 20, 4); wrong > 0 {
		t.Errorf("with the cap lifted, %d domains got a wrong answer", wrong)
	}
}

func TestClosedResolverGivesNoAnswer(t *testing.T) {
	r := newResolver(t, patient, start(t, simweb.Options{}).Resolver())
	r.Close()
	if _, err := r.Ask(t.Context(), address("a.test")); err == nil {
		t.Error("got no error")
	}
}

func TestWorking(t *testing.T) {
	t.Parallel()
	dead, live := deadServer(t), start(t, simweb.Options{}).Resolver()
	var group sync.WaitGroup
	defer group.Wait()
	group.Go(func() {
		if got, err := resolver.Working(t.Context(), []netip.AddrPort{dead, live}); err != nil || !slices.Equal(got, []netip.AddrPort{live}) {
			t.Errorf("got %v, %v", got, err)
		}
	})
	if _, err := resolver.Working(t.Context(), []netip.AddrPort{dead}); err == nil || !strings.Contains(err.Error(), dead.String()+" does not answer") {
		t.Errorf("got %v", err)
	}
}

func TestAServerThatIsAlreadyCutOffDoesNotWork(t *testing.T) {
	t.Parallel()
	for _, denial := range []int{dns.RcodeNameError, dns.RcodeSuccess} {
		cache := fleettest.StartCache(t, start(t, simweb.Options{}).Resolver(), denial)
		for _, cutOff := range []bool{false, true} {
			cache.CutOff.Store(cutOff)
			if _, err := resolver.Working(t.Context(), []netip.AddrPort{cache.Address}); (err != nil) != cutOff {
				t.Errorf("response code %d, cut off %v: got %v", denial, cutOff, err)
			}
		}
	}
}

func TestAuditsAskOnlyAfterADenial(t *testing.T) {
	t.Parallel()
	web := start(t, simweb.Options{})
	r := newResolver(t, patient, web.Resolver())
	audits := func() bool {
		before := web.Traffic().DNSQueries
		fleettest.Check(t, r.Audit(t.Context()))
		return web.Traffic().DNSQueries > before
	}
	_, err := r.Ask(t.Context(), address("gone.test"))
	if first, second := audits(), audits(); err != nil || !first || second {
		t.Errorf("the first audit asked: %v; the second: %v (%v)", first, second, err)
	}
}

func TestParseServer(t *testing.T) {
	for text, want := range map[string]string{"192.0.2.1": "192.0.2.1:53", "::1": "[::1]:53", "[::1]:5353": "[::1]:5353", "dns.test": "", "192.0.2.1:0x": ""} {
		if got, err := resolver.ParseServer(text); (err != nil) != (want == "") || err == nil && got.String() != want {
			t.Errorf("%s gave %v, %v", text, got, err)
		}
	}
}

// BenchmarkBadServer shows how near the resolver stays to what a poor server can give.
func BenchmarkBadServer(b *testing.B) {
	for name, options := range map[string]simweb.Options{
		"rate=300": {DNSRate: 300}, "rate=1000": {DNSRate: 1000}, "rate=1000,rtt=50ms": {DNSRate: 1000, RTT: 50 * time.Millisecond},
		"loss=10": {DNSLoss: 10}, "loss=25": {DNSLoss: 25},
	} {
		b.Run(name, func(b *testing.B) {
			const domains = 3000
			options.Cases = []simweb.Case{{Domain: "broken.test", Site: simweb.Host{Addr: simweb.AddrServFail}}}
			web := simtest.StartTest(b, options)
			var wrong int64
			for b.Loop() {
				r := open(b, web.Resolver())
				wrong += flood(r, domains, 500)
				r.Close()
			}
			b.ReportMetric(float64(5*domains*b.N)/b.Elapsed().Seconds(), "answers/s")
			b.ReportMetric(float64(web.Traffic().DNSQueries)/float64(5*domains*b.N), "queries/answer")
			b.ReportMetric(float64(wrong), "wrong")
		})
	}
}

func TestMain(m *testing.M) {
	fleettest.RunTogether()
	m.Run()
}
