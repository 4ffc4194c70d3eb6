package coordinator_test

import (
	"context"
	"fmt"
	"net/netip"
	"strings"
	"testing"

	"github.com/miekg/dns"

	"github.com/ardprobe/ardprobe/crawler"
	"github.com/ardprobe/ardprobe/internal/fleettest"
	"github.com/ardprobe/ardprobe/internal/simweb"
	"github.com/ardprobe/ardprobe/queue/coordinator"
	"github.com/ardprobe/ardprobe/resolver"
)

func asking(servers ...netip.AddrPort) func(*machine) {
	return func(m *machine) { m.Resolvers = servers }
}

func wildcardSites(count int) (cases []simweb.Case) {
	for i := range count {
		cases = append(cases, simweb.Case{Domain: fmt.Sprintf("wild%d.test", i), DNS: []string{"*.{d}. A 127.16.0.1"}, Want: simweb.Want{Status: "not_serving"}})
	}
	return cases
}

// cutOffBefore cuts the cache off once the rows of all other domains are stored, as the first of
// those with the prefix begins.
func (s *scene) cutOffBefore(prefix string, others int, cache *fleettest.Cache) (gate func(*machine), cut func()) {
	open := make(chan struct{})
	gate = func(m *machine) {
		m.Concurrency = 64
		m.Try = func(c *crawler.Crawler, ctx context.Context, visit *crawler.Visit) error {
			if strings.HasPrefix(visit.Domain, prefix) {
				select {
				case <-open:
				case <-ctx.Done():
				}
			}
			return c.TryRound(ctx, visit)
		}
	}
	return gate, func() {
		s.awaitRows(others)
		cache.CutOff.Store(true)
		close(open)
	}
}

// recovers expects a pause with no further row, and right rows once the cache is back.
func (s *scene) recovers(running *task, cache *fleettest.Cache, rows int) {
	s.Helper()
	fleettest.Await(s, "a pause that names the resolver", func() bool {
		record := s.record()
		return record.Statuses.Total() > rows || record.Live != nil && record.Live.Paused && strings.Contains(s.log.String(), cache.Address.String())
	})
	cache.CutOff.Store(false)
	s.finishes(running)
	fleettest.Mentions(s, s.log.String(), cache.Address.String())
}

func TestAResolverThatDeniesWhatItHasNotCachedIsAnOutage(t *testing.T) {
	t.Parallel()
	for name, denial := range map[string]int{"NXDOMAIN": dns.RcodeNameError, "empty answers": dns.RcodeSuccess} {
		t.Run(name, func(t *testing.T) {
			before := wildcardSites(1)
			s := newScene(t, fleettest.Sites{Size: 20, More: before})
			cache := fleettest.StartCache(t, s.web.Resolver(), denial)
			gate, cut := s.cutOffBefore("site", len(before), cache)
			running := s.start(coordinator.Options{Worker: s.worker("local", gate, asking(cache.Address))})
			cut()
			s.recovers(running, cache, len(before))
		})
	}
}

// There need be no pause: if the false resolver is slow, the other answers every question.
func TestOneFalseResolverAmongSeveralSpoilsNoRow(t *testing.T) {
	s := newScene(t, fleettest.Sites{Size: 20, More: wildcardSites(1)})
	cache := fleettest.StartCache(t, s.web.Resolver(), dns.RcodeNameError)
	gate, cut := s.cutOffBefore("site", 1, cache)
	running := s.start(coordinator.Options{Worker: s.worker("local", gate, asking(cache.Address, s.web.Resolver()))})
	cut()
	fleettest.Await(s, "a pause that names the resolver, or the last row", func() bool {
		return strings.Contains(s.log.String(), cache.Address.String()) || s.done() == len(s.web.Domains())
	})
	cache.CutOff.Store(false)
	s.finishes(running)
}

// The site answers, so nothing in its try looks like a failure.
func TestACachedSiteKeepsItsDNSRoute(t *testing.T) {
	s := newScene(t, fleettest.Sites{Size: 1, More: []simweb.Case{{
		Domain: "cached.test", DNS: []string{`_catalog._agents.{d}. TXT "https://{d}/catalog"`},
		Site: simweb.Host{HTTP: map[string]*simweb.Reply{"/catalog": {Body: "{manifest 2}"}}},
		Want: simweb.Want{Status: "serving", Found: []string{"dns"}},
	}}})
	cache := fleettest.StartCache(t, s.web.Resolver(), dns.RcodeNameError)
	neighbour := resolver.New([]netip.AddrPort{cache.Address}, patient.Timeout)
	defer neighbour.Close()
	_, err := neighbour.Ask(t.Context(), resolver.Question{Name: "cached.test", Type: resolver.TypeA})
	s.check(err)
	gate, cut := s.cutOffBefore("cached", 1, cache)
	running := s.start(coordinator.Options{Worker: s.worker("local", gate, asking(cache.Address))})
	cut()
	s.recovers(running, cache, 1)
}

func TestAStretchOfNamesThatDoNotExistIsNoOutage(t *testing.T) {
	s := newScene(t, fleettest.Sites{More: append(wildcardSites(2), deadSites(200, simweb.AddrNXDomain)...)})
	s.finishes(s.start(coordinator.Options{Worker: s.worker("local")}))
	if log := s.log.String(); strings.Contains(log, "paused") {
		t.Error(log)
	}
}
