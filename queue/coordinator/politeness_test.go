package coordinator_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ardprobe/ardprobe/crawler"
	"github.com/ardprobe/ardprobe/crawler/fetch"
	"github.com/ardprobe/ardprobe/internal/fleettest"
	"github.com/ardprobe/ardprobe/internal/simweb"
	"github.com/ardprobe/ardprobe/queue/coordinator"
	"github.com/ardprobe/ardprobe/queue/wire"
	"github.com/ardprobe/ardprobe/resolver"
	"github.com/ardprobe/ardprobe/results/evidence"
	"github.com/ardprobe/ardprobe/results/store"
)

// meter checks an upper bound on a rate, which a slow machine can only make easier to keep.
type meter struct {
	mu          sync.Mutex
	count       int
	first, last time.Time
}

func (m *meter) tick() {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.count, m.last = m.count+1, time.Now(); m.count == 1 {
		m.first = m.last
	}
}

// check allows a second and a half for the moment at which the first worker has the limit to itself.
func (m *meter) check(t *testing.T, limit float64) {
	t.Helper()
	m.mu.Lock()
	defer m.mu.Unlock()
	if took := m.last.Sub(m.first).Seconds(); m.count == 0 || float64(m.count) > limit*(took+1.5) {
		t.Errorf("%d in %.1f s, with a limit of %g a second", m.count, took, limit)
	}
}

// startFleet starts the run on three workers.
func (s *scene) startFleet(limits wire.Limits, change func(*machine)) *task {
	url := fleettest.StartNATS(s).ClientURL()
	for _, name := range []string{"a", "b", "c"} {
		s.join(url, s.worker(name, change))
	}
	return s.start(coordinator.Options{Queue: s.connect(url), Limits: limits})
}

func TestRatesHoldForTheFleetAsAWhole(t *testing.T) {
	t.Parallel()
	const limit = 100
	for name, limits := range map[string]wire.Limits{"domains": {Domains: limit}, "DNS": {DNS: limit}} {
		t.Run(name, func(t *testing.T) {
			s := madeUpScene(t, 3*store.BatchSize)
			var events meter
			s.check(s.startFleet(limits, func(m *machine) {
				madeUp(m)
				makeUp := m.Try
				m.Try = func(c *crawler.Crawler, ctx context.Context, visit *crawler.Visit) error {
					if _, err := c.Policy.Resolver.Ask(ctx, resolver.Question{Name: visit.Domain, Type: resolver.TypeA}); err != nil {
						return err
					}
					events.tick()
					return makeUp(c, ctx, visit)
				}
			}).wait())
			events.check(t, limit)
		})
	}
}

func TestPerAddressHoldsForTheFleetAsAWhole(t *testing.T) {
	const limit = 18
	// Each takes four connections, so that feeding domains at the limit is not enough to keep it.
	var crowd []simweb.Case
	for i := range 45 {
		site := simweb.Host{Addr: simweb.AddrCrowd, Quirk: simweb.QuirkClose}
		crowd = append(crowd, simweb.Case{Domain: fmt.Sprintf("parked%d.test", i), Site: site, Want: simweb.Want{Status: "not_serving"}})
	}
	s := newScene(t, fleettest.Sites{More: crowd})
	var connections meter
	s.finishes(s.startFleet(wire.Limits{PerAddress: limit}, func(m *machine) {
		m.Dial = func(ctx context.Context, to netip.AddrPort) (net.Conn, error) {
			connections.tick()
			return s.web.Dial(ctx, to)
		}
	}))
	connections.check(t, limit)
}

func TestACrowdedAddressHoldsUpNobody(t *testing.T) {
	const crowd, others = 300, 20
	s := newScene(t, fleettest.Sites{Size: crowd + others, Crowded: func(i int) bool { return i%16 != 0 }})
	// At this rate the crowd would take longer than the test may.
	running := s.start(coordinator.Options{Worker: s.worker("local"), Limits: wire.Limits{PerAddress: 1}})
	fleettest.Await(t, "the rows of the others", func() bool {
		count := 0
		for _, row := range s.rows() {
			if !s.web.Crowded(int(row.Ordinal)) {
				count++
			}
		}
		return count == others
	})
	if s.done() > others+crowd/2 {
		t.Errorf("the others were done only with %d rows", s.done())
	}
	running.stop()
	running.fails("stopped")
}

func TestDomainsThatWaitForAnAddressLeaveSlotsFree(t *testing.T) {
	s := newScene(t, fleettest.Sites{Size: 60, Crowded: fleettest.From(0)})
	var deferred atomic.Int32
	// Eight slots could all wait here for under a second each, and none would ever give way.
	s.finishes(s.start(coordinator.Options{Limits: wire.Limits{PerAddress: 8}, Worker: s.worker("local", func(m *machine) {
		m.Try = func(c *crawler.Crawler, ctx context.Context, visit *crawler.Visit) error {
			err := c.TryRound(ctx, visit)
			if errors.As(err, new(fetch.CrowdedError)) {
				deferred.Add(1)
			}
			return err
		}
	})}))
	if deferred.Load() == 0 {
		t.Error("no domain gave way")
	}
}

// exclude returns exclusions, and a way to change their file.
func (s *scene) exclude(text string) (*coordinator.Exclusions, func(string)) {
	path := filepath.Join(s.TempDir(), "opt-outs.txt")
	write := func(text string) { s.check(os.WriteFile(path, []byte(text), 0o666)) }
	write(text)
	exclusions, err := coordinator.OpenExclusions(path)
	s.check(err)
	return exclusions, write
}

func TestARunResumesAfterItsCanariesOptOut(t *testing.T) {
	s := newScene(t, fleettest.Sites{Size: 6, Crowded: func(i int) bool { return i < 5 }})
	running := s.start(coordinator.Options{Worker: s.worker("local", func(m *machine) {
		m.Concurrency = 1
		m.Try = func(c *crawler.Crawler, ctx context.Context, visit *crawler.Visit) error {
			if visit.Domain == s.web.Name(5) {
				<-ctx.Done()
			}
			return c.TryRound(ctx, visit)
		}
	})})
	fleettest.Await(t, "five canaries", func() bool { return len(s.record().CanaryHosts) == 5 && s.done() == 5 })
	running.stop()
	running.fails("stopped")
	exclusions, _ := s.exclude("127.19.0.0/16\n")
	s.finishes(s.start(coordinator.Options{Worker: s.worker("local"), Exclusions: exclusions}))
}

func TestAnOptOutTakesEffectInMidRun(t *testing.T) {
	optedOut := simweb.Want{Status: "opted_out"}
	sites := halfHeld
	sites.More = []simweb.Case{
		{Domain: "shop.late.test", Want: optedOut},
		{Domain: "ranged.test", Site: simweb.Host{Addr: simweb.AddrCrowd}, Want: optedOut},
		{Domain: "forwards.test", Hosts: map[string]*simweb.Host{"late.test": {}}, Site: simweb.Host{
			HTTP: map[string]*simweb.Reply{evidence.ARDPath: {Redirect: "https://late.test/ard.json"}},
		}, Want: simweb.Want{Status: "unknown", Reasons: map[string]string{"ard_json": "excluded"}}},
	}
	s := newScene(t, sites)
	exclusions, write := s.exclude("")
	url := fleettest.StartNATS(t).ClientURL()
	running := s.start(coordinator.Options{Queue: s.connect(url), Exclusions: exclusions})
	crawlers := make(chan *crawler.Crawler, 1)
	s.join(url, s.worker("remote", func(m *machine) {
		var once sync.Once
		m.Try = func(c *crawler.Crawler, ctx context.Context, visit *crawler.Visit) error {
			once.Do(func() { crawlers <- c })
			return c.TryRound(ctx, visit)
		}
	}))
	s.web.AwaitHeld(t, 8)
	policy := (<-crawlers).Policy

	write("late.test\n127.19.0.0/16\n")
	fleettest.Await(t, "the worker to hear of it", func() bool { return policy.ExcludesName("late.test") })
	write("10.0.0.0/99\n")
	s.log.Await(t, "the earlier ones stay in force")
	s.web.Release()
	s.finishes(running)
	for _, host := range []string{"late.test", "shop.late.test", "ranged.test"} {
		if requests := s.web.Traffic().RequestsByHost[host]; requests > 0 {
			t.Errorf("%s got %d requests", host, requests)
		}
	}
}
