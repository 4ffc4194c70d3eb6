package coordinator_test

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/ardprobe/ardprobe/crawler"
	"github.com/ardprobe/ardprobe/crawler/fetch"
	"github.com/ardprobe/ardprobe/crawler/health"
	"github.com/ardprobe/ardprobe/internal/fleettest"
	"github.com/ardprobe/ardprobe/internal/simweb"
	"github.com/ardprobe/ardprobe/queue/coordinator"
	"github.com/ardprobe/ardprobe/queue/wire"
	"github.com/ardprobe/ardprobe/results"
	"github.com/ardprobe/ardprobe/results/evidence"
	"github.com/ardprobe/ardprobe/results/store/storetest"
)

// halfHeld stops a worker of eight slots in mid-run, with domains yet to start.
var halfHeld = fleettest.Sites{Size: 40, Held: fleettest.From(20)}

// refusing makes a machine's connections fail with errno while broken is set.
func refusing(broken *atomic.Bool, errno syscall.Errno) func(*machine) {
	return func(m *machine) {
		dial := m.Dial
		m.Dial = func(ctx context.Context, to netip.AddrPort) (net.Conn, error) {
			if broken.Load() {
				return nil, errno
			}
			return dial(ctx, to)
		}
	}
}

func trustingNobody(m *machine) { m.Roots = x509.NewCertPool() }

func deadSites(count int, how simweb.Addr) (cases []simweb.Case) {
	for i := range count {
		cases = append(cases, simweb.Case{Domain: fmt.Sprintf("dead%d.test", i), Site: simweb.Host{Addr: how}, Want: simweb.Want{Status: "no_site"}})
	}
	return cases
}

func TestAnOutagePausesTheRunAndLeavesNoTrace(t *testing.T) {
	t.Parallel()
	for name, cut := range map[string]func(web *fleettest.Web, firewall *atomic.Bool, down bool){
		"resolver": func(web *fleettest.Web, _ *atomic.Bool, down bool) { web.SetDNSDown(down) },
		"network":  func(web *fleettest.Web, _ *atomic.Bool, down bool) { web.SetNetworkDown(down) },
		// Refusals would otherwise count as no_site.
		"firewall": func(_ *fleettest.Web, firewall *atomic.Bool, down bool) { firewall.Store(down) },
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t, halfHeld)
			var firewall atomic.Bool
			running := s.start(coordinator.Options{Worker: s.worker("local", refusing(&firewall, syscall.ECONNREFUSED))})
			s.web.AwaitHeld(t, 8)
			cut(s.web, &firewall, true)
			s.web.Release()
			s.log.Await(t, "paused")
			fleettest.Await(t, "the record to say so", func() bool {
				live := s.record().Live
				return live != nil && live.Paused
			})
			cut(s.web, &firewall, false)
			s.finishes(running)
			for record, err := range s.writer.Scan(t.Context(), s.record()) {
				s.check(err)
				if observation, err := record.Observation(); err != nil || len(observation.Tries) != 1 {
					t.Errorf("%s: the outage is in the evidence (%v)", record.Domain, err)
				}
			}
		})
	}
}

func TestALongOutageStopsTheRunResumably(t *testing.T) {
	s := newScene(t, halfHeld)
	running := s.start(coordinator.Options{Worker: s.worker("local", func(m *machine) { m.Patience = time.Second })})
	s.web.AwaitHeld(t, 8)
	s.awaitRows(20)
	s.web.SetNetworkDown(true)
	if err := running.wait(); !errors.Is(err, health.ErrNetwork) || s.done() != 20 {
		t.Fatalf("%d rows and %v, want the 20 from before the outage and a network error", s.done(), err)
	}
	s.web.SetNetworkDown(false)
	s.web.Release()
	s.finishes(s.start(coordinator.Options{Worker: s.worker("local")}))
}

func TestAStretchOfDeadDomainsIsNoOutage(t *testing.T) {
	s := newScene(t, fleettest.Sites{Size: 10, More: deadSites(120, simweb.AddrRefused)})
	s.finishes(s.start(coordinator.Options{Worker: s.worker("local")}))
}

func TestAShortListOfDeadDomainsIsTakenAtItsWord(t *testing.T) {
	s := newScene(t, fleettest.Sites{More: deadSites(19, simweb.AddrRefused)})
	s.finishes(s.start(coordinator.Options{Worker: s.worker("local")}))
}

func TestAPortalLeavesNoRows(t *testing.T) {
	t.Parallel()
	var always atomic.Bool
	always.Store(true)
	for name, portal := range map[string]struct {
		sites  fleettest.Sites
		change func(*machine)
		cause  string
	}{
		"opens TLS":         {fleettest.Sites{Size: 20}, trustingNobody, "SSL_CERT_FILE"},
		"blocks port 443":   {fleettest.Sites{Size: 110}, refusing(&always, syscall.ECONNREFUSED), "port 443"},
		"private addresses": {fleettest.Sites{Size: 20}, func(m *machine) { m.AllowNet = nil }, "private addresses"},
		// Most domains are deferred at first, which must not pass for the end of a short list.
		"one address for all": {fleettest.Sites{Size: 20, Crowded: fleettest.From(0)}, trustingNobody, "portal"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t, portal.sites)
			s.start(coordinator.Options{Worker: s.worker("local", portal.change), Limits: wire.Limits{PerAddress: 2}}).fails("verified TLS", portal.cause)
			if s.done() != 0 {
				t.Errorf("%d rows were kept", s.done())
			}
			s.finishes(s.start(coordinator.Options{Worker: s.worker("local")}))
		})
	}
}

func TestAWorkerOutOfFilesWaitsAndTakesNoMore(t *testing.T) {
	s := newScene(t, fleettest.Sites{Size: 40})
	var exhausted atomic.Bool
	exhausted.Store(true)
	var mu sync.Mutex
	tries, again := map[string]int{}, 0
	counting := func(m *machine) {
		m.Try = func(c *crawler.Crawler, ctx context.Context, visit *crawler.Visit) error {
			mu.Lock()
			if tries[visit.Domain]++; tries[visit.Domain] > 1 {
				again++
			}
			if again == 16 && exhausted.Swap(false) && len(tries) > 16 {
				t.Errorf("a worker of 8 slots began %d domains while it could open no file", len(tries))
			}
			mu.Unlock()
			return c.TryRound(ctx, visit)
		}
	}
	s.finishes(s.start(coordinator.Options{Worker: s.worker("local", refusing(&exhausted, syscall.EMFILE), counting)}))
}

func TestDomainsThatWaitForASecondTryHoldBoundedMemory(t *testing.T) {
	const size, each = 200, 1 << 20
	s := madeUpScene(t, size)
	body := make([]byte, each)
	var waiting, most atomic.Int32
	s.check(s.start(coordinator.Options{Worker: s.worker("local", func(m *machine) {
		m.Concurrency = 1
		m.Try = func(_ *crawler.Crawler, _ context.Context, visit *crawler.Visit) error {
			site := storetest.Plain(visit.Domain)
			if len(visit.Tries) == 0 {
				site.Tries[0].Home.Hops[0].Status = http.StatusServiceUnavailable
				visit.Bodies = evidence.Bodies{{}: body}
				most.Store(max(most.Load(), waiting.Add(1)))
			} else {
				waiting.Add(-1)
			}
			visit.Tries = append(visit.Tries, site.Tries[0])
			return nil
		}
	})}).wait())
	if most.Load() > size/2 {
		t.Errorf("%d MiB waited at once", most.Load())
	}
}

func TestDomainsThatKeepFailingAreNamedAndCostNoOthers(t *testing.T) {
	s := newScene(t, fleettest.Sites{Size: 40})
	var mu sync.Mutex
	seen := map[string]bool{}
	unstorable := func(m *machine) {
		m.Try = func(c *crawler.Crawler, ctx context.Context, visit *crawler.Visit) error {
			mu.Lock()
			first := !seen[visit.Domain]
			seen[visit.Domain] = true
			mu.Unlock()
			if first && visit.Domain == "site1.test" {
				return fetch.CrowdedError{Address: simweb.Network.Addr()}
			}
			err := c.TryRound(ctx, visit)
			visit.Release()
			return err
		}
	}
	// Without their bodies, the four publishers cannot be judged.
	s.start(coordinator.Options{Worker: s.worker("local", unstorable), Limits: wire.Limits{PerAddress: 25}}).
		fails("batch 0 lacks 4 of its rows", "site0.test", "lacks the body")
	if s.done() != 36 {
		t.Errorf("%d rows, want all 36 others", s.done())
	}
	s.finishes(s.start(coordinator.Options{Worker: s.worker("local")}))
}

func TestARunOfDeadHostsDoesNotEndAWorkerThatHasSeenTheWeb(t *testing.T) {
	t.Parallel()
	web := fleettest.StartWeb(t, fleettest.Sites{Size: 5, More: deadSites(25, simweb.AddrRefused)})
	names := strings.Fields(web.List())
	dead := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !strings.Contains(name, "dead") })
	first := beginOn(t, web, strings.NewReader(web.List()), patient)
	second := beginOn(t, web, strings.NewReader(strings.Join(dead, "\n")), patient)
	url := fleettest.StartNATS(t).ClientURL()
	first.join(url, first.worker("shared"))
	first.finishes(first.start(coordinator.Options{Queue: first.connect(url)}))
	second.check(second.start(coordinator.Options{Queue: second.connect(url)}).wait())
	if got := second.record().Statuses; got != (results.Tally{results.StatusNoSite: 25}) {
		t.Errorf("the second run counts %v", got)
	}
}
